use serde_json::Value;

use crate::support::{Run, Sandbox, eventually};

/// One pod of the demo cluster, as `pod/NAME -n NAMESPACE`.
fn demo_pod() -> String {
    let run = Sandbox::new().run("watch pods -A --demo --once -o json").ok();
    let first: Value = serde_json::from_str(run.stdout.lines().next().unwrap()).unwrap();
    format!("pod/{} -n {}", first["name"].as_str().unwrap(), first["namespace"].as_str().unwrap())
}

fn handle_one(sandbox: &Sandbox, rest: &str) -> Run {
    sandbox.run(&format!("watch {} --demo --once {rest}", demo_pod()))
}

#[test]
fn a_handler_gets_the_object_and_its_name_and_no_shell() {
    let sandbox = Sandbox::new();
    let pod = handle_one(&sandbox, "-- cat").ok().json();
    let variables =
        handle_one(&sandbox, "-- printenv NODEAGENT_EVENT NODEAGENT_KIND NODEAGENT_NAMESPACE NODEAGENT_NAME");
    let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
    assert_eq!(variables.ok().stdout, format!("existing\nPod\n{namespace}\n{name}\n"));
    assert_eq!(handle_one(&sandbox, "-- echo '$NODEAGENT_NAME; *'").ok().stdout, "$NODEAGENT_NAME; *\n");
}

#[test]
fn once_exits_with_2_and_says_how_a_handler_failed() {
    for (handler, said) in [
        ("sh -c 'echo disk full >&2; exit 3'", "the handler exited with 3: disk full"),
        ("sh -c 'kill -9 $$'", "the handler ended by signal: 9"),
        ("yes", "printed over 16 MiB"),
    ] {
        let run = handle_one(&Sandbox::new(), &format!("-- {handler}"));
        Run { stdout: String::new(), ..run }.exits(2).says(said).says("1 of 1 object failed");
    }
}

#[test]
fn a_handler_that_overruns_is_ended_with_its_children() {
    let sandbox = Sandbox::new();
    let handler = r#"sh -c 'trap "" TERM; sleep 500 & echo $! > child; wait'"#;
    handle_one(&sandbox, &format!("--timeout 2s -- {handler}")).exits(2).says("ran over --timeout 2s");
    let child = std::fs::read_to_string(sandbox.path().join("child")).unwrap();
    let state = || Run::of(&mut sandbox.program("ps", &format!("-o stat= -p {child}"))).stdout;
    eventually("the child is gone", || !state().contains(['S', 'R']));
}

#[test]
fn no_more_handlers_run_at_once_than_allowed() {
    // Each handler waits for a second one to have started, so the limit is reached.
    let handler = "echo + >> log; until [ $(grep -c + log) -ge 2 ]; do sleep 0.02; done; sleep 0.05; echo - >> log";
    let sandbox = Sandbox::new();
    sandbox.run(&format!("watch nodes --demo --once --concurrency 2 -- sh -c '{handler}'")).ok();
    let log = std::fs::read_to_string(sandbox.path().join("log")).unwrap();
    let running = log.lines().scan(0, |running, line| {
        *running += if line == "+" { 1 } else { -1 };
        Some(*running)
    });
    assert_eq!(running.max(), Some(2));
}

mod live {
    use serde_json::{Value, json};

    use crate::support::Lab;
    use crate::support::objects::*;
    use crate::support::running::{GATE, Running, untimed};

    const NODE: &str = "/api/v1/nodes/a";

    fn lab_with_node() -> Lab {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        lab
    }

    fn condition(lab: &Lab, path: &str, name: &str) -> Value {
        let object = lab.api.get(path);
        object["status"]["conditions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|condition| condition["type"] == name)
            .unwrap()
            .clone()
    }

    #[test]
    fn changes_during_a_run_collapse_into_one_more_and_a_removal_needs_no_finalizer() {
        let lab = lab_with_node();
        let handler =
            format!("echo $NODEAGENT_NAME began >&2; {GATE}; echo $NODEAGENT_NAME $NODEAGENT_EVENT $(grep -o step-.)");
        let watch = Running::start(&lab, &format!("watch nodes -- sh -c '{handler}'"));
        watch.says("[a] a began");
        for step in 1..=5 {
            lab.api.patch(NODE, &json!({"metadata": {"labels": {"at": format!("step-{step}")}}}));
        }
        lab.api.create(&machine("b", "m5.large"));
        watch.says("b began");
        lab.write("go", "");
        watch.says("a  changed: handled");
        assert_eq!(lab.writes_during(|| lab.api.delete(NODE)), [""; 0]);
        watch.says("a  removed: handled");
        let run = watch.terminate().ok();
        let of_a: Vec<_> = run.stdout.lines().filter(|line| line.starts_with("a ")).collect();
        assert_eq!(of_a, ["a existing", "a changed step-5", "a removed step-5"]);
    }

    #[test]
    fn a_failure_is_retried_with_back_off_and_a_resync_handles_it_again() {
        let lab = lab_with_node();
        let handler = "echo >> tries; [ $(wc -l < tries) -ge 3 ]";
        let watch = Running::start(&lab, &format!("watch nodes -- sh -c '{handler}'"));
        watch.says("handled");
        insta::assert_snapshot!(untimed(watch.terminate().ok().stderr.split_once('\n').unwrap().1), @r"
        a  existing: failed, next try in 1s: the handler exited with 1
        a  existing: failed, next try in 2s: the handler exited with 1
        a  existing: handled
        ");
        Running::start(&lab, "watch nodes --resync 1s -- true").says_times("a  resync: handled", 2);
    }

    #[test]
    fn the_first_signal_lets_a_handler_finish_and_the_second_does_not() {
        let lab = lab_with_node();
        let [patient, impatient] = [libc::SIGTERM, libc::SIGINT].map(|signal| {
            let watch = Running::start(&lab, &format!("watch nodes -- sh -c 'echo began >&2; {GATE}; echo finished'"));
            watch.says("began").signal(signal);
            watch.says("Finishing the current step");
            watch
        });
        impatient.terminate().exits(2).says("stopped in the middle").never_says("finished");
        lab.write("go", "");
        patient.ended().ok().says("finished");
    }

    #[test]
    fn a_condition_is_written_only_when_it_changes_and_does_not_trigger_its_handler() {
        let lab = lab_with_node();
        let handler = "sh -c 'echo ran; [ -e go ] || { echo disk full >&2; exit 1; }'";
        let once = || lab.run(&format!("watch nodes --once --condition DiskOk --yes -- {handler}"));
        lab.run("watch nodes --condition DiskOk -- true").exits(2).says("pass --yes");
        lab.run("watch cm --condition DiskOk --yes -- true").exits(2).says("is for nodes and pods");

        assert_eq!(lab.writes_during(|| drop([once().exits(2), once().exits(2)])), ["patch nodes/status a"]);
        let failed = condition(&lab, NODE, "DiskOk");
        assert_eq!((&failed["status"], &failed["reason"]), (&json!("False"), &json!("Error")));
        assert_eq!(failed["message"], "the handler exited with 1: disk full");

        lab.write("go", "");
        let watch = Running::start(&lab, &format!("watch nodes --condition DiskOk --yes -- {handler}"));
        watch.says("node/a condition DiskOk=True").says("a  existing: handled");
        lab.api.create(&machine("b", "m5.large"));
        watch.says("b  added: handled");
        watch.terminate().ok().never_says("changed");
        assert_eq!(condition(&lab, NODE, "DiskOk")["message"], Value::Null);
        assert_eq!(condition(&lab, NODE, "Ready")["status"], "True");
    }

    #[test]
    fn true_set_to_true_again_keeps_its_transition_time() {
        let lab = lab_with_node();
        let old =
            json!({"type": "Ok", "status": "True", "reason": "Earlier", "lastTransitionTime": "2020-01-01T00:00:00Z"});
        lab.api.patch(&format!("{NODE}/status"), &json!({"status": {"conditions": [old]}}));
        let twice = || drop([(); 2].map(|()| lab.run("watch nodes --once --condition Ok --yes -- true").ok()));
        assert_eq!(lab.writes_during(twice), ["patch nodes/status a"]);
        assert_eq!(condition(&lab, NODE, "Ok")["lastTransitionTime"], "2020-01-01T00:00:00Z");
    }
}
