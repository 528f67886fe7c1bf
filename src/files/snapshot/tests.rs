use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::files::{documents, window};
use crate::fixtures::seeded;

fn streamed(text: impl Into<Vec<u8>>) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    let walked = walk_file(&Reader::in_memory("f", text), &mut |found| {
        objects.push(found.whole()?);
        Ok(())
    });
    walked.map(|_| distinct(objects)).map_err(|error| format!("{error:#}"))
}

fn held_whole(text: &str) -> Result<Vec<Value>, String> {
    documents::objects(text, "f").map(distinct).map_err(|error| format!("{error:#}"))
}

fn distinct(mut objects: Vec<Value>) -> Vec<Value> {
    objects.sort_by_cached_key(Value::to_string);
    objects.dedup();
    objects
}

const NODE: &str = r#"{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "é", "generation": -1.5e3}}"#;

fn node() -> Value {
    serde_json::from_str(NODE).unwrap()
}

#[test]
fn every_form_gives_the_objects_that_a_manifest_would() {
    let bare = json!({"apiVersion": "v1", "kind": "Node", "metadata": {}});
    let named = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}});
    let merged = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "spec": {}});
    for (count, text, expected) in [
        (1, "NODE", json!([node()])),
        (1, "NODE\r\nnull\r\nNODE", json!([node(), node()])),
        (1, "[[NODE], []]", json!([node()])),
        (1, "NODE\n---\nNODE # a comment", json!([node(), node()])),
        (1, r#"{"apiVersion": "v1", "items": [NODE], "kind": "List"}"#, json!([node()])),
        (1, r#"{"kind": "List", "items": [{"kind": "List", "items": [NODE]}]}"#, json!([node()])),
        (1, r#"{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {}}]}"#, json!([bare])),
        (2, r#"{"apiVersion": "v1", "items": [{"metadata": {}}, NODE], "kind": "NodeList"}"#, json!([bare, node()])),
        (0, r#"{"apiVersion": "v1", "items": null, "kind": "List"}"#, json!([])),
        (
            1,
            r#"{"apiVersion": "x/v1", "items": ["milk", {}], "kind": "Basket"}"#,
            json!([{"apiVersion": "x/v1", "items": ["milk", {}], "kind": "Basket"}]),
        ),
        (
            1,
            r#"{"apiVersion": "x/v1", "kind": "AllowList", "spec": {}}"#,
            json!([{"apiVersion": "x/v1", "kind": "AllowList", "spec": {}}]),
        ),
        (1, "{apiVersion: v1, kind: Node}", json!([{"apiVersion": "v1", "kind": "Node"}])),
        (
            1,
            "---\n# nothing\n---\napiVersion: v1\nkind: Pod\nmode: 0644\nmode2: 1\nmode2: ~\n80: yes\n---\n",
            json!([{"apiVersion": "v1", "kind": "Pod", "mode": 420, "mode2": null, "80": true}]),
        ),
        (
            2,
            "apiVersion: v1\nitems:\n- &a {metadata: {name: a}}\n- <<: *a\n  spec: {}\nkind: NodeList\n",
            json!([named, merged]),
        ),
        (0, "", json!([])),
        (0, "# only a comment", json!([])),
    ] {
        let text = text.replace("NODE", NODE);
        assert_eq!(Value::from(documents::objects(&text, "f").unwrap()), expected, "{text}");
        assert_eq!(streamed(text.as_str()), held_whole(&text), "{text}");
        assert_eq!(streamed(text.as_str()).unwrap().len(), count, "{text}");
    }
}

#[test]
fn a_manifest_is_judged_by_the_whole_of_each_object() {
    let basket = json!({"apiVersion": "x/v1", "items": [node()], "kind": "Basket"});
    let snapshot = r#"{"kind": "List", "metadata": {"annotations": {"kubectl-nodeagent/snapshot-version": "9"}}, "items": [NODE]}"#;
    for (case, text, expected) in [
        ("items of an object that is no list", r#"{"apiVersion": "x/v1", "items": [NODE], "kind": "Basket"}"#, &basket),
        (
            "the same in a raw list",
            r#"{"apiVersion": "x/v1", "items": [{"items": [NODE]}], "kind": "BasketList"}"#,
            &basket,
        ),
        ("a repeated kind", r#"{"apiVersion": "x/v1", "kind": "Pod", "items": [NODE], "kind": "Basket"}"#, &basket),
        ("a snapshot of a later format", snapshot, &node()),
    ] {
        assert_eq!(held_whole(&text.replace("NODE", NODE)), Ok(vec![expected.clone()]), "{case}");
    }
}

#[test]
fn every_mistake_gets_the_error_that_a_manifest_would() {
    for (text, expected) in [
        ("{\"kind\": \"List\", \"items\": [\nNODE,\n{\"kind\": ", "f is cut off at line 3"),
        ("{\"kind\": \"List\", \"items\": [\nNODE", "f is cut off at line 2"),
        (
            "[NODE,\n {\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"a\": ]}",
            "f is not valid JSON: expected value at line 2 column 43",
        ),
        (r#"{"kind": "List", "metadata": {"continue": "x"}, "items": []}"#, "f, document 1 is only one page of a list"),
        (r#"{"apiVersion": "v1", "items": [NODE, {}], "kind": "List"}"#, "f, document 1, item 2 has no kind"),
        (r#"NODE {"kind": "Node"}"#, "f, document 2 has no apiVersion"),
        ("[NODE, 3]", "f, document 1, item 2 is plain text or a table, not a Kubernetes object"),
        ("apiVersion: v1\nitems:\n- NODE\n", "f, document 1 has no kind"),
        ("NAME   STATUS\nnode   Ready\n", "f, document 1 is plain text or a table, not a Kubernetes object"),
        ("a: b\n c: [\n", "f is not valid YAML: mapping values are not allowed in this context at line 2, column 3"),
    ] {
        let text = text.replace("NODE", NODE);
        assert_eq!(held_whole(&text).unwrap_err(), expected, "{text}");
        assert_eq!(streamed(text.as_str()).unwrap_err(), held_whole(&text).unwrap_err(), "{text}");
    }
}

#[test]
fn a_hash_that_looks_like_a_huge_number_stays_text() {
    let objects = streamed("apiVersion: v1\nhash: 41071e6595\nlist: [1e999, 2]\nkind: Pod\n").unwrap();
    assert_eq!(objects, [json!({"apiVersion": "v1", "hash": "41071e6595", "list": ["1e999", 2], "kind": "Pod"})]);
}

#[test]
fn what_is_too_deep_or_no_text_is_refused() {
    let laughs: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (bytes, expected) in [
        ("[".repeat(100_000).into_bytes(), "nested over 100 levels"),
        (format!("a0: &a0 x\n{laughs}").into_bytes(), "not valid YAML"),
        (b"a: b\nc: \xe9\n".to_vec(), "f, line 2: not UTF-8"),
        (b"{\0}\0".to_vec(), "f, line 1: not UTF-8"),
    ] {
        let error = streamed(bytes).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_edge_of_the_window_may_fall_anywhere() {
    let list = format!(
        r#"{{"n": 1234, "items": [{NODE}, {{"a": -1e5, "kind": "Pod", "apiVersion": "v1"}}], "kind": "List"}}"#
    );
    for overhang in 0..=list.len() {
        let text = " ".repeat(window::CHUNK - overhang) + &list;
        assert_eq!(
            held_whole(&text),
            Ok(distinct(vec![node(), json!({"a": -1e5, "kind": "Pod", "apiVersion": "v1"})]))
        );
        assert_eq!(streamed(text), held_whole(&list), "{overhang}");
    }
}

#[test]
fn an_object_larger_than_the_window_is_read_and_lines_are_still_counted() {
    let large = json!({"apiVersion": "v1", "data": {"a": "é".repeat(window::CHUNK * 2)}, "kind": "ConfigMap"});
    assert_eq!(streamed(format!("[{large}]")).unwrap(), std::slice::from_ref(&large));
    assert_eq!(streamed(format!("[\n{large},\n{large},\n")).unwrap_err(), "f is cut off at line 4");
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damaged_text_is_refused_or_read_as_a_manifest_would_be(at in 0..150usize, cut in 0..4usize, put in r#"[\[\]{}",: a1]{0,2}"#) {
        let node = NODE.replace('é', "e");
        let mut text = format!(r#"{{"apiVersion": "v1", "items": [{node}, {{"spec": {{}}}}], "kind": "NodeList"}}"#);
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &put);
// A stream yields typed items at once, before a later `kind` can say that this is no list. So keep the kind intact.
        if let Some(objects) = streamed(text.as_str()).ok().filter(|_| text.ends_with(r#" "kind": "NodeList"}"#)) {
            prop_assert_eq!(Ok(objects), held_whole(&text), "{}", text);
        }
    }
}
