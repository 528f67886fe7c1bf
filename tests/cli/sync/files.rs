//! Instance lists as people save them.

use serde_json::json;

use super::machines::*;
use crate::support::{Run, Sandbox};

const CSV: &str = "name,internalIP,instanceType,zone,spot\na,10.0.0.1,r650,1,true\nb,10.0.0.2,r750,2,false\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_list("cluster.json", &[new_node(1), new_node(2)]);
    sandbox
}

fn plan(list: impl AsRef<[u8]>) -> Run {
    let sandbox = sandbox();
    sandbox.write("list", list);
    sandbox.run("sync-nodes --snapshot cluster.json --instances list")
}

fn as_windows_saves(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let units = || marked.encode_utf16();
    [marked.clone().into(), units().flat_map(u16::to_le_bytes).collect(), units().flat_map(u16::to_be_bytes).collect()]
}

#[test]
fn a_plain_list_gives_one_plan_however_it_was_saved() {
    let clean = plan(CSV).ok().says("2 to update").stdout;
    let yaml = "- {name: a, ip: 10.0.0.1, type: r650, zone: 1, spot: yes}\n- {name: b, ip: [10.0.0.2], type: r750, zone: '2', spot: false}\n";
    for list in [
        CSV.replace(',', ";"),
        CSV.replace(',', "\t"),
        CSV.replace(',', " , "),
        CSV.replace('\n', ",,\n"),
        CSV.replace('\n', "\r"),
        CSV.replace('\n', "\n\n,,,,\n# a note\n"),
        CSV.trim_end().into(),
        CSV.replace("true", "TRUE").replace("internalIP,instanceType", "\"Internal IP\",INSTANCE_TYPE"),
        format!("sep=,\nMachines: Amsterdam,,\n\n{CSV}"),
        format!("{CSV}{CSV}"),
        yaml.into(),
        format!("# machines\n---\nversion: 1\ninstances:\n{yaml}---\n"),
        yaml.replace("- ", "---\n"),
    ] {
        assert_eq!(plan(&list).ok().never_says("Warning").stdout, clean, "{list}");
    }
    for list in [CSV, yaml].into_iter().flat_map(as_windows_saves) {
        assert_eq!(plan(list).ok().stdout, clean);
    }
}

#[test]
fn a_clouds_listing_gives_one_plan_however_jq_unwrapped_it() {
    let (on_aws, on_alibaba) = ([aws(1, "running"), aws(2, "running")], [aliyun(1), aliyun(2)]);
    for (whole, items) in [
        (reservations(&on_aws), on_aws),
        (json!({"Instances": {"Instance": on_alibaba}}), on_alibaba),
        (json!({"items": [gcloud(1), gcloud(2)]}), [gcloud(1), gcloud(2)]),
        (json!({"value": [az(1), az(2)]}), [az(1), az(2)]),
    ] {
        let clean = plan(whole.to_string()).ok().says("2 to update").stdout;
        let [first, second] = &items;
        let texts = [json!(items), json!([[first], [second]])].map(|value| value.to_string()).into_iter();
        let texts = texts.chain([format!("{first}\n{second}\n"), format!("{whole}{whole}")]);
        for list in texts.map(String::into_bytes).chain(as_windows_saves(&format!("{whole:#}"))) {
            assert_eq!(plan(list).ok().stdout, clean);
        }
    }
}

#[test]
fn files_folders_and_standard_input_add_up() {
    let sandbox = sandbox();
    sandbox.write("all/a.json", running([1]));
    sandbox.write("all/b.CSV", "ip\n10.0.0.2\n");
    sandbox.write("all/notes.txt", "not a list");
    for instances in ["all", "all/b.CSV --instances -"] {
        let command = format!("sync-nodes --snapshot cluster.json --instances {instances}");
        sandbox.run_with_input(&command, running([1])).ok().says("2 nodes: 2 to update.");
    }
}

#[test]
fn a_bad_list_is_refused_with_its_place_and_cause() {
    let scale_set =
        json!([{"id": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/a"}]);
    for (list, message) in [
        (&running([1])[..90], "list is cut off at line 1"),
        (&CSV[..CSV.len() - 10], "list, line 3: 3 cells under 5 headings"),
        ("ip,zone\n10.0.0.1,a,b\n", "line 2: 3 cells under 2 headings"),
        ("NAME   INTERNAL_IP\na      10.0.0.1\n", "list: this is plain text or a table"),
        ("name,zone\na,b\n", "with a providerID or internalIP column"),
        ("title\r\nip,zone\r\n\r\n10.0.0.1,a\r\n10.0.0.300,a\r\n", "list, line 5: ip cannot be \"10.0.0.300\""),
        ("ip,zone\n10.0.0.1,rack 1\n", "line 2: zone cannot be \"rack 1\""),
        ("ip,notes\n10.0.0.1,\"new\n10.0.0.2,old\n", "line 2: a quote is never closed"),
        (&format!("```csv\n{CSV}```\n"), "line 5: 1 cell under 5 headings"),
        (&format!("// saved today\n{}", running([1])), "list: this is plain text"),
        ("ip,state\n10.0.0.1,running.\n", "line 2: state cannot be \"running.\""),
        ("ip,zone\n,a\n", "line 2: no providerID and no internalIP"),
        ("ip,privateIP\n10.0.0.1,10.0.0.2\n", "mean the same"),
        ("ip,state\n10.0.0.1,gone?\n", "write running, stopped or terminated"),
        ("name,internal_ip,status\na,10.0.0.1,TERMINATED\n", "gcloud says that of a stopped machine"),
        ("providerID,zone\nm://1,a\nm://1,b\n", "line 3: line 2 says something else"),
        ("- ip: 10.0.0.1\n- {ip: 10.0.0.2, type: 1.10}\n", "list, item 2: type is not text"),
        ("version: 2\ninstances: []\n", "this release reads version 1"),
        (r#"{"Reservations": [{"Instances": [{}]}]}"#, "an instance lacks an InstanceId"),
        (r#"{"Code": "Forbidden.RAM"}"#, "this is not a list of instances"),
        (&scale_set.to_string(), "lacks the id of a virtual machine"),
        (&new_node(1).to_string(), "saved nodes go to --snapshot"),
    ] {
        plan(list).exits(2).says(message).says("hint: ");
    }
}

#[test]
fn a_stray_quote_swallows_no_row() {
    for rows in ["10.0.0.1,\"a\n10.0.0.2,\"b\"\n", "# old,\"a\n10.0.0.2,b\n"] {
        plan(format!("ip,name\n{rows}")).exits(2).says("line 2: a quote is never closed");
    }
}

#[test]
fn notes_hide_no_row_and_a_name_stays_text() {
    plan("ticket,ip\n#12,10.0.0.1\n\"two\nlines\",10.0.0.2\n").ok().says("2 to update");
    plan("name,ip\n\u{1b}[32ma,10.0.0.1\n").ok().says(r"(\u{1b}[32ma, found by IP)");
}

#[test]
fn a_misspelt_column_and_a_first_page_are_pointed_out() {
    plan("ip,zoen\n10.0.0.1,a\n").ok().says("ignoring \"zoen\"");
    let instances = json!({"Instance": [aliyun(1)]});
    for page in [
        json!({"Instances": instances, "TotalCount": 2, "PageNumber": 1}),
        json!({"Instances": instances, "NextToken": "a"}),
        json!({"items": [gcloud(1)], "nextPageToken": "a"}),
    ] {
        plan(page.to_string()).ok().says("1 to update").says("list is only a part of a longer listing");
    }
}
