use insta::assert_snapshot;
use serde_json::json;

use crate::support::Sandbox;
use crate::support::objects::*;

#[test]
fn each_format_prints_the_same_rows() {
    let sandbox = Sandbox::new();
    let two = "nodes --demo batch-1 system-1";
    for (flags, expected) in [
        ("-o name", "node/batch-1\nnode/system-1\n"),
        ("-o name --sort-by .allocatable.cpu", "node/system-1\nnode/batch-1\n"),
        ("-o name --sort-by={.metadata.name} --reverse", "node/system-1\nnode/batch-1\n"),
        ("-o 'jsonpath={.items[*].requests.cpu}'", "6560 660"),
        ("-o custom-columns=N:.name,GPU:.requests.gpu", "N          GPU\nbatch-1    <none>\nsystem-1   <none>\n"),
        ("-o custom-columns=N:.instanceFamily --no-headers", "m6i\nt3\n"),
    ] {
        assert_eq!(sandbox.run(&format!("{two} {flags}")).ok().stdout, expected, "{flags}");
    }
    let yaml: serde_json::Value = serde_saphyr::from_str(&sandbox.run(&format!("{two} -o yaml")).ok().stdout).unwrap();
    assert_eq!(yaml, sandbox.run(&format!("{two} -o json")).ok().json());
    sandbox.run(&format!("{two} -L eks.amazonaws.com/nodegroup")).ok().says("NODEGROUP\n").says("   system\n");
    sandbox.run(&format!("{two} -o wide")).ok().says("m6i.24xlarge").says("on-demand").says("192.0.2.12").says("10250");
}

#[test]
fn text_from_the_cluster_stays_text() {
    let sandbox = Sandbox::new();
    let labels = json!({"metadata": {"labels": {"note": "=1+1,\"x\"\u{1b}[2J"}}});
    sandbox.write_list("c.json", &[node("a", "1", "1Gi").with(labels), pod("p", "a", "2", "1Mi")]);
    let table = sandbox.run("nodes --snapshot c.json -o csv -L note").ok().stdout;
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let row: std::collections::BTreeMap<String, String> = reader.deserialize().next().unwrap().unwrap();
    assert_eq!([&row["name"], &row["free.cpu"], &row["note"]], ["a", "-1000", r#"'=1+1,"x"\u{1b}[2J"#]);
    sandbox.run("nodes --snapshot c.json -L note").ok().says(r"\u{1b}[2J").says("█████ 200%");
}

#[test]
fn nothing_to_list_is_said_beside_the_data() {
    let sandbox = Sandbox::new();
    assert_snapshot!(sandbox.run("containers --demo -n other"), @"
    --- stderr
    No resources found in other namespace.
    --- exit 0
    ");
    assert!(sandbox.run("workloads --demo -l app=none -o json").ok().items().is_empty());
}

#[test]
fn a_mistaken_flag_says_what_to_write() {
    for (arguments, expected) in [
        ("nodes -o xml", "write wide, json, yaml, csv"),
        ("nodes -o 'jsonpath={.items'", "never closed"),
        ("nodes -o custom-columns=NAME", "NAME:.name"),
        ("nodes --sort-by .cpu", ".requests"),
        ("nodes --sort-by .requests", "as in .requests.cpu"),
        ("nodes --resources gpu", "the nodes have cpu, memory, pods"),
        ("nodes nowhere", "node \"nowhere\" was not found"),
        ("containers --field-selector phase", "write field=value"),
        ("containers --field-selector status.podIP=x", "cannot be selected by status.podIP"),
        ("workloads --kind pod", "the kinds are deployments"),
    ] {
        Sandbox::new().run(&format!("{arguments} --demo")).exits(2).says(expected);
    }
}

#[test]
fn containers_are_filtered_every_way() {
    for (flags, count) in [
        ("", 61),
        ("-l app=web", 8),
        ("--node general-1", 8),
        ("--container dns", 2),
        ("--pod web-7c9f6d5b8-45381", 1),
        ("--field-selector spec.nodeName!=general-1,status.phase=Running", 53),
        ("-n other -A", 61),
    ] {
        assert_eq!(
            Sandbox::new().run(&format!("containers --demo -o json {flags}")).ok().items().len(),
            count,
            "{flags}"
        );
    }
}
