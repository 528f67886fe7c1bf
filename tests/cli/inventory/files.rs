use serde_json::{Value, json};

use crate::support::Sandbox;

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
        let mut own: Vec<Value> = items.iter().filter(|item| item["kind"] == kind).cloned().collect();
        own.iter_mut()
            .for_each(|item| item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion"));
        json!({"apiVersion": "v1", "kind": format!("{kind}List"), "items": own}).to_string()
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
    for (kind, missing) in [("Node", "pods"), ("Pod", "nodes")] {
        let own: Vec<Value> =
            list["items"].as_array().unwrap().iter().filter(|item| item["kind"] == kind).cloned().collect();
        sandbox.write_list("c.json", &own);
        let run = sandbox.run("nodes --snapshot c.json -o json").ok().says(&format!("the snapshot holds no {missing}"));
        assert_eq!((run.items().len(), &run.items()[0]["free"]), (12, &json!({})));
    }
}
