//! Tab completion.

use std::net::TcpListener;

use serde_json::json;

use super::project;
use crate::support::objects::kubeconfig;
use crate::support::{Run, Sandbox};

const COMPLETER: &str = env!("CARGO_BIN_EXE_kubectl_complete-nodeagent");

/// Returns the candidates and the directive on one line, without descriptions.
fn brief(run: &Run) -> String {
    run.stdout.lines().map(|line| line.split('\t').next().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Returns what completion offers with the cursor at the end of `line`.
fn offers(sandbox: &Sandbox, line: &str) -> String {
    let run = Run::of(sandbox.program(COMPLETER, "").args(line.split(' '))).ok();
    assert_eq!(run.stderr, "");
    brief(&run)
}

#[test]
fn commands_flags_and_values_come_from_the_definition() {
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("reb", "rebalance :4"),
        ("-n apply --demo sy", "sync-nodes :4"),
        ("help sta", "status :4"),
        ("apply --for", "--force --force-conflicts :4"),
        ("apply --force --for", "--force-conflicts :4"),
        ("apply --prune --only", ":4"),
        ("apply --cont", "--container --context :4"),
        ("apply --dry-run=", "none client server :4"),
        ("apply -yo ", "json yaml markdown wide :4"),
        ("apply --requests cpu=1%,m", "cpu=1%,memory= :6"),
        ("apply --timeout ", ":4"),
        ("groups -o=js", "json jsonpath= :4"),
        ("rebalance --allow critical,l", "critical,local-storage :4"),
        ("rebalance d", "deployment/ :6"),
        ("workloads --kind st", "statefulsets :4"),
        ("watch no", "nodes :4"),
        ("doctor apply sta", "status :4"),
        ("apply -f ", ":0"),
        ("apply --kubeconfig=", ":0"),
        ("snapshot ", ":0"),
        ("watch nodes -- ./ch", ":0"),
        ("nothing --nowhere é", ":4"),
    ] {
        assert_eq!(offers(&sandbox, line), expected, "{line}");
    }
    Run::of(&mut sandbox.program(COMPLETER, "")).ok().says("groups\tShow the node groups");
}

#[test]
fn names_come_from_the_cluster_that_the_line_chooses() {
    let sandbox = Sandbox::new();
    sandbox.write("other", kubeconfig(json!({}), json!({})).to_string());
    let named = |name| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}});
    sandbox.write_list("saved.json", &[named("plain"), named("two words")]);
    for (line, expected) in [
        ("--kubeconfig other status --context ", "lab :4"),
        ("status --kubeconfig=other --user l", "lab :4"),
        ("status --kubeconfig=other --cluster l", "lab :4"),
        ("status --demo log", "log-shipper :4"),
        ("status --demo -nnowhere ", ":4"),
        ("resize --demo ds/log", "ds/log-shipper :4"),
        ("apply --demo --dry-run daemonset/l", "daemonset/log-shipper :4"),
        ("rebalance --demo deploy/we", "deploy/web :4"),
        ("nodes --demo general-2 compute-1", "compute-1 :4"),
        ("containers --demo --node compute-1", "compute-1 :4"),
        ("find-controller --demo dns-7c9f6d5b8-45", "dns-7c9f6d5b8-45381 :4"),
        ("containers --demo --pod dns-7c9f6d5b8-45", "dns-7c9f6d5b8-45381 :4"),
        ("containers --demo -n dem", "demo :4"),
        ("groups --demo --group-by topology.kubernetes.io/z", "topology.kubernetes.io/zone :4"),
        ("nodes --snapshot saved.json ", "plain :4"),
        ("nodes --snapshot missing.json ", ":4"),
        ("nodes --snapshot - ", ":4"),
        ("nodes ", ":4"),
    ] {
        assert_eq!(offers(&sandbox, line), expected, "{line}");
    }
}

#[test]
fn a_server_that_never_answers_gives_no_names_and_no_noise() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("status --server http://{} ", silent.local_addr().unwrap());
    assert_eq!(offers(&Sandbox::new(), &line), ":4");
}

#[test]
fn the_bash_script_completes_commands_and_their_flags() {
    for (words, expected) in [("reb", "rebalance"), ("sync-nodes --pru", "--prune"), ("apply -o y", "yaml")] {
        let script = format!(
            r#"source "$0"; COMP_WORDS=(kubectl-nodeagent {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _kubectl__nodeagent kubectl-nodeagent "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        let sandbox = Sandbox::new();
        let run = Run::of(sandbox.program("bash", "-c").arg(script).arg(project("completions/kubectl-nodeagent.bash")));
        assert_eq!(run.ok().stdout.trim(), expected);
    }
}

mod live {
    use super::super::installed;
    use super::*;
    use crate::support::Lab;
    use crate::support::objects::{machine, pod_template, workload};

    #[test]
    fn kubectl_completes_agents_groups_nodes_and_namespaces() {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        lab.write("agent.json", workload("DaemonSet", "agent", pod_template("agent", "10m", "1Mi")).to_string());
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        for (line, expected) in [
            ("status ''", "agent :4"),
            ("apply ''", "daemonset/agent :4"),
            ("apply --only-group ''", "m5.large :4"),
            ("status -n default ''", ":4"),
            ("status --as nobody ''", ":4"),
            ("status --namespace=kube-s", "kube-system :4"),
            ("nodes ''", "a :4"),
            ("reb", "rebalance :4"),
        ] {
            let arguments = format!("kubectl __complete nodeagent --request-timeout=1m {line}");
            assert_eq!(brief(&Run::of(&mut installed(lab.program("env", &arguments))).ok()), expected, "{line}");
        }
    }
}
