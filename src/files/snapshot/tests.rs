use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::files::documents;
use crate::fixtures::seeded;

fn streamed(text: impl Into<Vec<u8>>) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    let walked = Saved::in_memory("f", text).walk(&mut |found| found.whole().map(|object| objects.push(object)));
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

#[test]
fn every_form_gives_the_objects_that_a_manifest_would() {
    for (count, text) in [
        (1, "NODE"),
        (1, "NODE\r\nnull\r\nNODE"),
        (1, "[[NODE], []]"),
        (1, "NODE\n---\nNODE # a comment"),
        (1, r#"{"apiVersion": "v1", "items": [NODE], "kind": "List"}"#),
        (1, r#"{"kind": "List", "items": [{"kind": "List", "items": [NODE]}]}"#),
        (1, r#"{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {}}]}"#),
        (2, r#"{"apiVersion": "v1", "items": [{"metadata": {}}, NODE], "kind": "NodeList"}"#),
        (0, r#"{"apiVersion": "v1", "items": null, "kind": "List"}"#),
        (1, r#"{"apiVersion": "x/v1", "items": ["milk", {}], "kind": "Basket"}"#),
        (1, r#"{"apiVersion": "x/v1", "kind": "AllowList", "spec": {}}"#),
        (1, "{apiVersion: v1, kind: Node}"),
        (1, "---\n# nothing\n---\napiVersion: v1\nkind: Pod\nmode: 0644\nmode2: 1\nmode2: ~\n80: yes\n---\n"),
        (2, "apiVersion: v1\nitems:\n- &a {metadata: {name: a}}\n- <<: *a\n  spec: {}\nkind: NodeList\n"),
        (0, ""),
        (0, "# only a comment"),
    ] {
        let text = text.replace("NODE", NODE);
        assert_eq!(streamed(text.as_str()), held_whole(&text), "{text}");
        assert_eq!(streamed(text.as_str()).unwrap().len(), count, "{text}");
    }
}

#[test]
fn every_mistake_gets_the_error_that_a_manifest_would() {
    for text in [
        "{\"kind\": \"List\", \"items\": [\nNODE,\n{\"kind\": ",
        "{\"kind\": \"List\", \"items\": [\nNODE",
        "[NODE,\n {\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"a\": ]}",
        r#"{"kind": "List", "metadata": {"continue": "x"}, "items": []}"#,
        r#"{"apiVersion": "v1", "items": [NODE, {}], "kind": "List"}"#,
        r#"NODE {"kind": "Node"}"#,
        "[NODE, 3]",
        "apiVersion: v1\nitems:\n- NODE\n",
        "NAME   STATUS\nnode   Ready\n",
        "a: b\n c: [\n",
    ] {
        let text = text.replace("NODE", NODE);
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
        let text = " ".repeat(text::CHUNK - overhang) + &list;
        assert_eq!(streamed(text), held_whole(&list), "{overhang}");
    }
}

#[test]
fn an_object_larger_than_the_window_is_read_and_lines_are_still_counted() {
    let large = json!({"apiVersion": "v1", "data": {"a": "é".repeat(text::CHUNK * 2)}, "kind": "ConfigMap"});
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
        // Typed items are taken as they come, before a kind that follows them could say that this is no list.
        if let Some(objects) = streamed(text.as_str()).ok().filter(|_| text.ends_with(r#" "kind": "NodeList"}"#)) {
            prop_assert_eq!(Ok(objects), held_whole(&text), "{}", text);
        }
    }
}
