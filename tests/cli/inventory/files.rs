use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::objects::*;

fn demo(format: &str) -> String {
    Sandbox::new().run(&format!("snapshot --demo -o {format}")).ok().stdout
}

#[test]
fn however_it_was_saved_a_snapshot_gives_the_same_answer() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("nodes --demo -o json").ok().stdout;
    let (list, yaml): (Value, _) = (serde_json::from_str(&demo("json")).unwrap(), demo("yaml"));
    let items = list["items"].as_array().unwrap();
    let raw = |kind: &str| {
        let mut untyped: Vec<Value> = items.iter().filter(|item| item["kind"] == kind).cloned().collect();
        for item in &mut untyped {
            item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
        }
        json!({"apiVersion": "v1", "kind": format!("{kind}List"), "items": untyped}).to_string()
    };
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let each = |separator: &str| items.iter().map(Value::to_string).collect::<Vec<_>>().join(separator);
    for (form, bytes) in [
        ("indented", format!("{list:#}").into_bytes()),
        ("with a BOM and CRLF", format!("\u{feff}{list:#}").replace('\n', "\r\n").into_bytes()),
        ("JSON from PowerShell", utf16(&list.to_string())),
        ("YAML from PowerShell", utf16(&yaml.replace('\n', "\r\n"))),
        ("YAML with comments and empty documents", format!("# saved\n---\n---\n{yaml}---\n").into_bytes()),
        ("an array", list["items"].to_string().into_bytes()),
        ("a stream", each("\n").into_bytes()),
        ("documents", each("\n---\n").into_bytes()),
        ("raw lists", (raw("Node") + &raw("Pod")).into_bytes()),
        ("twice", format!("{list}{list}").into_bytes()),
        (
            "with nulls",
            list.to_string().replace(r#""spec":{"#, r#""spec":{"taints":null,"volumes":null,"#).into_bytes(),
        ),
    ] {
        sandbox.write("saved", &bytes);
        assert_eq!(sandbox.run("nodes --snapshot saved -o json").ok().stdout, expected, "{form}");
        assert_eq!(sandbox.run_with_input("nodes --snapshot - -o json", &bytes).ok().stdout, expected, "{form}, piped");
    }
    sandbox.write("folder/nodes.json", raw("Node"));
    sandbox.write("folder/pods.json", raw("Pod"));
    assert_eq!(sandbox.run("nodes --snapshot folder -o json").ok().stdout, expected);
}

#[test]
fn a_pipe_too_large_for_memory_is_read_once_for_each_owner() {
    let padded = demo("json") + &" ".repeat(3 << 20);
    for pipe in ["-", "/dev/stdin"] {
        let arguments = format!("find-controller web-7c9f6d5b8-45381 -n demo -o name --snapshot {pipe}");
        assert_eq!(Sandbox::new().run_with_input(&arguments, &padded).ok().stdout, "deployment/web\n");
    }
}

#[test]
fn a_broken_file_is_named_with_the_cause() {
    let (json, yaml) = (demo("json"), demo("yaml"));
    for (text, expected) in [
        (json[..json.len() / 2].to_owned(), "saved is cut off at line"),
        (yaml.replace("kind: List\n", ""), "saved, document 1 has no kind"),
        ("NAME   STATUS\na      Ready\n".into(), "saved, document 1 is plain text or a table"),
        (
            json.replace("\"1930m\"", "\"2 cores\""),
            "saved: cannot read node/system-1: status.allocatable.cpu: \"2 cores\"",
        ),
        (json.replace("version\":\"1\"", "version\":\"2\""), "upgrade kubectl-nodeagent"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("saved", text);
        assert_eq!(sandbox.run("nodes --snapshot saved").exits(2).says(expected).stdout, "");
    }
}

#[test]
fn what_was_never_saved_does_not_read_as_zero() {
    let sandbox = Sandbox::new();
    let list: Value = serde_json::from_str(&demo("json")).unwrap();
    let of_kind = |kind: &str| -> Vec<Value> {
        list["items"].as_array().unwrap().iter().filter(|item| item["kind"] == kind).cloned().collect()
    };
    for (kind, missing) in [("Node", "pods"), ("Pod", "nodes")] {
        sandbox.write_list("c.json", &of_kind(kind));
        sandbox.run("snapshot --snapshot c.json copy.json").ok();
        for file in ["c.json", "copy.json"] {
            let run = sandbox.run(&format!("nodes --snapshot {file} -o json")).ok();
            assert_eq!((run.items().len(), &run.items()[0]["free"]), (12, &json!({})), "{file}");
            run.says(&format!("the snapshot holds no {missing}"));
        }
    }
    let cordoned = sandbox.run("nodes --snapshot c.json --field-selector spec.unschedulable=true -o name").ok();
    assert_eq!(cordoned.stdout, "");
    sandbox.run("workloads --snapshot c.json -A").ok().says("holds no such workloads");
    sandbox.run("containers --snapshot c.json -A").ok().says("ReplicaSet objects cannot be listed");
    sandbox.run("find-controller --snapshot c.json -n demo web-7c9f6d5b8-45381").ok().says("missing from the snapshot");
    sandbox.write_list("c.json", &of_kind("ReplicaSet"));
    sandbox.run("workloads --snapshot c.json -A").ok().says("replicaset/web-7c9f6d5b8");
}

#[test]
fn a_copy_covers_the_namespaces_that_its_sources_did() {
    let sandbox = Sandbox::new();
    for arguments in ["--demo -n demo a.json", "--demo -n other b.json", "--snapshot a.json --snapshot b.json c.json"] {
        sandbox.run(&format!("snapshot {arguments}")).ok();
    }
    assert_eq!(sandbox.run("containers --snapshot c.json -n demo").ok().says("web").stderr, "");
    sandbox.run("containers --snapshot c.json -A").ok().says("only the namespace demo, other");
    sandbox.run("snapshot --snapshot a.json -n other d.json").exits(2).says("only the namespace demo");
}

#[test]
fn the_later_copy_counts_even_where_only_the_earlier_is_selected() {
    let sandbox = Sandbox::new();
    let web = workload("Deployment", "web", pod_template("web", "1", "1Mi"));
    let objects = [node("a", "1", "1Gi"), pod("job", "a", "1", "1Mi"), web];
    let labelled = |age: &str| objects.clone().map(|object| object.with(json!({"metadata": {"labels": {"age": age}}})));
    sandbox.write_list("old.json", &labelled("old"));
    sandbox.write_list("new.json", &labelled("new"));
    for command in ["nodes", "containers -A", "workloads -A"] {
        for (age, count) in [("old", 0), ("new", 1)] {
            let run = sandbox.run(&format!("{command} --snapshot old.json --snapshot new.json -l age={age} -o json"));
            assert_eq!(run.ok().items().len(), count, "{command} {age}");
        }
    }
}
