//! Templates and files that would take all the time or memory there is.

use serde_json::json;

use crate::support::objects::{With, pod_template, workload};
use crate::support::run::BINARY;
use crate::support::{Run, Sandbox};

/// Runs a command with 2 GB of address space and no temporary folder.
fn confined(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut shell =
        sandbox.program("sh", &format!(r#"-c 'ulimit -v 2000000 && exec "$0" "$@"' '{BINARY}' {arguments}"#));
    Run::of(shell.env("TMPDIR", sandbox.path().join("missing")))
}

fn nested(open: &str, middle: &str, close: &str) -> String {
    format!("{}{middle}{}", open.repeat(5000), close.repeat(5000))
}

#[test]
fn a_template_that_runs_away_is_refused_at_a_limit() {
    let sandbox = Sandbox::new();
    let go = |text: &str| format!("{{{{ .Name }}}}{text}");
    for (template, limit) in [
        (
            "{% for a in range(end=100000) %}{% for b in range(end=100000) %}{% endfor %}{% endfor %}".into(),
            "limit of 5 seconds",
        ),
        (
            "{% set s = 'ab' %}{% for a in range(end=40) %}{% set_global s = s ~ s %}{% endfor %}".into(),
            "limit of 256 MiB of memory",
        ),
        ("{% for a in range(end=10000000000) %}{% endfor %}".into(), "limit of 100000"),
        ("{% component a() %}{{ <a /> }}{% endcomponent %}{{ <a /> }}".into(), "recursion depth"),
        ("{% include 'agent.tmpl' %}".into(), "Circular include"),
        (format!("{{{{ {} }}}}", nested("(", "1", ")")), "too complex"),
        (nested("{% if true %}", "", "{% endif %}"), "nesting is too deep"),
        (go(&format!("{{{{ {} }}}}", nested("(", "1", ")"))), "limit of 4 MiB of stack"),
        (go(&nested("{{ if true }}", "", "{{ end }}")), "64 levels"),
        (go(r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#), "depth of 100"),
        (go("{{ range 10000000000 }}{{ end }}"), "10000 iterations"),
        (go("{{ range 10000 }}{{ range 10000 }}{{ end }}{{ end }}"), "1000000 iterations"),
        (go(r#"{{ $s := "ab" }}{{ range 40 }}{{ $s = print $s $s }}{{ end }}"#), "1000000 allowed"),
    ] {
        sandbox.write("agent.tmpl", template);
        let run = confined(&sandbox, "render --demo --preset kubescape --template agent.tmpl")
            .exits(2)
            .says("agent.tmpl")
            .says(limit);
        assert!(run.stderr.len() < 3000 && !run.stderr.contains("panicked"), "{run}");
    }
}

#[test]
fn long_comments_and_many_merges_are_ordinary_yaml() {
    let sandbox = Sandbox::new();
    let (comments, merges) = ("# an old value\n".repeat(500), "- {<<: *base}\n".repeat(12_000));
    let object = format!("apiVersion: a.example/v1\nkind: A\nmetadata: &base {{name: a}}\nspec:\n{comments}{merges}");
    sandbox.write("a.yaml", object);
    assert_eq!(
        sandbox.run("render --demo -f a.yaml --preset kubescape -o json").ok().items()[0]["spec"][11_999]["name"],
        "a"
    );
}

#[test]
fn yaml_needs_no_temporary_folder_unless_it_is_a_large_snapshot() {
    let sandbox = Sandbox::new();
    let config_map =
        |size| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a: {}\n", "x".repeat(size));
    sandbox.write("a.yaml", config_map(1_400_000));
    assert!(confined(&sandbox, "render --demo -f a.yaml --preset kubescape").ok().stdout.len() > 1_400_000);
    confined(&sandbox, "nodes --snapshot a.yaml").ok();
    sandbox.write("a.yaml", config_map(17 << 20));
    confined(&sandbox, "groups --demo -f a.yaml --preset kubescape").exits(2).says("among configmap/a");
    confined(&sandbox, "nodes --snapshot a.yaml").exits(2).says("a.yaml is over 16 MiB").says("set TMPDIR");
}

#[test]
fn a_file_of_tiny_objects_is_refused_before_it_fills_the_memory() {
    let sandbox = Sandbox::new();
    let objects = r#"{"a":1},"#.repeat(6_000_000);
    sandbox.write("big.json", format!(r#"{{"apiVersion":"v1","kind":"Pod","a":[{objects}1]}}"#));
    // Each of these small documents is within the limits on aliases, but together they expand too far.
    sandbox.write(
        "big.yaml",
        format!("a: &a [{}]\nb: [{}]\n---\n", "{a: 1}, ".repeat(1000), "*a, ".repeat(200)).repeat(3),
    );
    for (arguments, limit) in [
        ("render --demo -f big.json --preset kubescape", "big.json is over the limit of 384 MiB"),
        ("render --demo -f big.yaml --preset kubescape", "big.yaml is over the limit of 384 MiB"),
        ("groups --demo --preset kubescape --config big.json", "big.json is over the limit of 384 MiB"),
        ("sync-nodes --demo --instances big.json", "big.json is over the limit of 768 MiB"),
        ("find-controller a --snapshot big.json", "big.json, line 1: an object is over the limit of 384 MiB"),
    ] {
        confined(&sandbox, arguments).exits(2).says(limit);
    }
}

#[test]
fn a_daemon_set_and_a_list_of_machines_have_limits_of_their_own() {
    let sandbox = Sandbox::new();
    let agent = workload("DaemonSet", "agent", pod_template("agent", "50m", "100Mi"));
    sandbox.write("agent.json", agent.with(json!({"spec": {"a": vec![json!({"a": 1}); 20_000]}})).to_string());
    confined(&sandbox, "render --demo -f agent.json --preset kubescape")
        .exits(2)
        .says("agent.json: daemonset/agent is over the limit of 8 MiB");
    for (rows, limit) in [
        ("10.0.0.1\n".repeat(100_001), "line 100002: the list is over the limit of 100000 instances"),
        (",".repeat(33 << 20), "machines.csv is over the limit of 32 MiB"),
    ] {
        sandbox.write("machines.csv", format!("internalIP\n{rows}"));
        confined(&sandbox, "sync-nodes --demo --instances machines.csv").exits(2).says(limit);
    }
}
