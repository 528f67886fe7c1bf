use crate::support::Sandbox;

#[test]
fn flags_that_cannot_work_are_refused_with_the_fix() {
    for (arguments, said) in [
        ("nodes", "add --once"),
        ("nodes,pods --once", "write one KIND"),
        ("node/typo --once -- false", "node/typo is not found"),
        ("nodes --resync 1m", "<COMMAND>"),
        ("nodes --apply --yes", "<COMMAND>"),
        ("nodes -o json -- true", "cannot be used with"),
        ("nodes --timeout 0 -- true", "1s or more"),
        ("nodes --concurrency 0 -- true", "1..=256"),
        ("nodes --condition 'a b' -- true", "like DiskChecked"),
        ("nodes --once --condition ready --yes -- true", "Ready belongs to the kubelet"),
        ("pods --once --condition PodScheduled --yes -- true", "belongs to the kubelet"),
        ("nodes --once --apply --yes -- true", "--apply needs a live cluster"),
        ("nodes --once -- 'echo hello'", "sh -c"),
    ] {
        Sandbox::new().run(&format!("watch --demo {arguments}")).exits(2).says(said);
    }
}

#[test]
fn once_reads_a_snapshot() {
    let widget = |name, colour| serde_json::json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name, "labels": {"colour": colour}}});
    let sandbox = Sandbox::new();
    sandbox.write_list(
        "saved.json",
        &[widget("a", "red"), widget("b", "blue"), crate::support::objects::machine("n", "m5.large")],
    );
    let run = |arguments: &str| sandbox.run(&format!("watch --once --snapshot saved.json {arguments}")).ok();
    run("nodes").says("n  existing (Ready, m5.large)");
    assert_eq!(run("widgets -l colour=blue -- printenv NODEAGENT_NAME").stdout, "b\n");
}

mod live {
    use serde_json::{Value, json};

    use crate::support::objects::*;
    use crate::support::running::{Running, untimed};
    use crate::support::{Lab, eventually};

    #[test]
    fn what_happens_to_a_node_is_told_and_heartbeats_are_not() {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        let watch = Running::start(&lab, "watch nodes");
        let ready = |condition: Value| json!({"status": {"conditions": [condition.with(json!({"type": "Ready"}))]}});
        for (part, patch) in [
            ("/status", ready(json!({"status": "True", "lastHeartbeatTime": "2026-01-02T00:00:00Z"}))),
            ("/status", ready(json!({"status": "False", "reason": "KubeletNotReady", "message": "PLEG\u{1b}[2J"}))),
            ("", json!({"metadata": {"labels": {"pool": "blue"}}})),
            (
                "",
                json!({"spec": {"unschedulable": true, "taints": [{"key": "k", "value": "v", "effect": "NoExecute"}]}}),
            ),
        ] {
            lab.api.patch(&format!("/api/v1/nodes/a{part}"), &patch);
        }
        lab.api.create(&machine("b", "t3.medium"));
        lab.api.delete("/api/v1/nodes/a");
        watch.says("removed");
        insta::assert_snapshot!(untimed(&watch.terminate().ok().stdout), @r"
        a  turned NotReady (KubeletNotReady: PLEG\u{1b}[2J)
        a  label pool=blue added
        a  taint k=v:NoExecute added
        a  cordoned
        b  added (Ready, t3.medium)
        a  removed (NotReady, m5.large, cordoned)
        ");
    }

    #[test]
    fn a_replica_that_is_replaced_on_another_node_has_moved() {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        let env = json!([{"name": "PASSWORD", "value": "hunter2"}]);
        let container = json!({"name": "app", "image": "app:1", "args": ["hunter2"], "env": env});
        let template = pod_template("web", "1m", "1Mi").with(json!({"spec": {"containers": [container]}}));
        lab.create(&workload("ReplicaSet", "web", template));
        eventually("the pod is ready", || lab.pods().iter().any(is_ready));
        let watches = ["-A", "-o json"].map(|flag| Running::start(&lab, &format!("watch po -l app=web {flag}")));
        lab.api.create(&machine("b", "m5.large"));
        lab.kubectl("cordon a").ok();
        lab.kubectl("delete pods --all --wait=false").ok();
        for watch in watches {
            watch.says("moved from a to b, in place of web-").says("turned Ready").says("removed (Running on a)");
            watch.terminate().ok().says("terminating").never_says("hunter2");
        }
    }

    #[test]
    fn json_is_one_object_a_line_with_a_secrets_data_masked() {
        let lab = Lab::new();
        let secret =
            |value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"key": value}});
        let apply = |value| {
            lab.write("secret.json", secret(value).to_string());
            lab.kubectl("apply -f secret.json").ok();
        };
        apply("aHVudGVyMQ==");
        let watch = Running::start(&lab, "watch secret/s -o json --existing");
        lab.create(&secret("").with(json!({"metadata": {"name": "other"}})));
        apply("aHVudGVyMg==");
        lab.kubectl("delete secret s").ok();
        watch.says("removed");
        let run = watch.terminate().ok().never_says("aHVudGVy");
        let lines: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines.iter().map(|line| &line["event"]).collect::<Vec<_>>(), ["existing", "changed", "removed"]);
        assert_eq!(
            lines[1]["changes"][0],
            json!({"path": ["data", "key"], "before": "**MASKED**", "after": "**MASKED**"})
        );
        assert_eq!((&lines[2]["name"], &lines[2]["object"]["kind"]), (&json!("s"), &json!("Secret")));
    }

    #[test]
    fn any_kind_can_be_watched_and_a_closed_pipe_ends_it_quietly() {
        let lab = Lab::new();
        lab.run("watch serviceacounts").exits(2).says("did you mean serviceaccounts?");
        let mut watch = Running::unread(&lab, "watch sa");
        watch.close_stdout();
        lab.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}}));
        assert_eq!(watch.ended().ok().stderr.lines().count(), 1);
        lab.run("watch sa --once").ok().says("a  existing");
    }

    #[test]
    fn a_user_who_may_list_but_not_watch_is_told_before_any_handler_runs() {
        let lab = Lab::new();
        lab.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}));
        lab.run("watch cm --as lister").exits(2).says("cannot list configmaps");
        lab.kubectl("create role lister --verb list --resource configmaps").ok();
        lab.kubectl("create rolebinding lister --role lister --user lister").ok();
        eventually("the role counts", || lab.run("watch cm --as lister --once").code == 0);
        lab.run("watch cm --as lister -- echo ran").exits(2).says("cannot watch configmaps").never_says("ran\n");
    }
}
