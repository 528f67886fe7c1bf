mod live {
    use serde_json::{Value, json};

    use crate::support::objects::*;
    use crate::support::running::{GATE, Running};
    use crate::support::{Lab, Run, eventually};

    const NODE: &str = "/api/v1/nodes/a";

    fn lab_with_node() -> Lab {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        lab
    }

    fn object(kind: &str, name: &str) -> Value {
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
    }

    fn answer_once(lab: &Lab, arguments: &str, answer: &Value) -> Run {
        lab.write("answer", answer.to_string());
        lab.run(&format!("watch {arguments} --once --apply -- cat answer"))
    }

    fn owned(lab: &Lab) -> String {
        lab.kubectl("get cm,secrets,sa -o name").ok().stdout.trim().replace('\n', " ")
    }

    #[test]
    fn two_handlers_without_a_set_keep_their_own_objects() {
        let lab = lab_with_node();
        let handle = |file: &str, flags: &str, objects: &[&str]| {
            lab.write(
                file,
                json!({"objects": Value::from_iter(objects.iter().map(|name| object("ConfigMap", name)))}).to_string(),
            );
            lab.run(&format!("watch nodes --once --apply --yes {flags} -- cat {file}")).ok();
        };
        // Version 0.1.0 used this set for every handler.
        handle("first", "--set default", &["a"]);
        handle("second", "", &["b"]);
        handle("first", "", &["a", "c"]);
        assert_eq!(owned(&lab), "configmap/a configmap/b configmap/c");
        handle("first", "", &[]);
        assert_eq!(owned(&lab), "configmap/b");
    }

    #[test]
    fn objects_are_a_set_that_follows_the_answer_across_runs_and_kinds() {
        let lab = lab_with_node();
        let map = |data| object("ConfigMap", "m").with(json!({"data": data}));
        let first = json!({"objects": [map(json!({"a": "1", "b": "1"})), object("ServiceAccount", "s")]});
        let look =
            || drop(answer_once(&lab, "nodes --dry-run", &first).ok().says("configmap/m created (server dry run)"));
        assert_eq!((lab.writes_during(look).len(), owned(&lab)), (0, String::new()));

        answer_once(&lab, "nodes --yes", &first).ok();
        assert_eq!(owned(&lab), "configmap/m serviceaccount/s");
        assert_eq!(lab.writes_during(|| drop(answer_once(&lab, "nodes --yes", &first).ok())), [""; 0]);
        answer_once(&lab, "nodes --yes --set other", &json!({"objects": [object("Secret", "o")]})).ok();
        lab.run("watch nodes --once --apply --yes -- false").exits(2);
        lab.run("watch nodes --once --apply --yes -- sh -c 'false | cat'").ok();
        assert_eq!(owned(&lab), "configmap/m secret/o serviceaccount/s");

        let second = answer_once(&lab, "nodes --yes", &json!({"objects": [map(json!({"a": "2"}))]})).ok();
        assert_eq!(second.stdout, "configmap/m configured\nserviceaccount/s deleted\n");
        assert_eq!(lab.kubectl("get cm m -o json").json()["data"], json!({"a": "2"}));
        lab.api.delete(NODE);
        eventually("the objects go with their owner while nothing watches", || owned(&lab).is_empty());
    }

    #[test]
    fn an_answer_with_one_fault_writes_nothing() {
        let lab = lab_with_node();
        lab.create(&object("ConfigMap", "theirs"));
        let after_good = |bad: Value| json!({"objects": [object("Secret", "good"), bad], "patch": {"spec": {"unschedulable": true}}});
        for (answer, said) in [
            (after_good(object("ConfigMap", "theirs")), "it exists, and is not in the set"),
            (after_good(object("ConfigMap", "Not A Name")), "cannot apply configmap/Not A Name"),
            (after_good(object("Secret", "s").with(json!({"metadata": {"namespace": "typo"}}))), "\"typo\" not found"),
            (after_good(object("Unheard", "a")), "no kind Unheard"),
            (after_good(object("Secret", "good")), "secret/good twice"),
            (json!({"objects": [object("Secret", "good")], "patch": {"spec": {"taints": [{}]}}}), "patch is refused"),
            (json!({"patch": {"spec": {"unschedulabel": true}}}), "unschedulabel"),
            (json!({"patch": {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}}), "kubelet"),
        ] {
            assert_eq!(
                lab.writes_during(|| drop(answer_once(&lab, "nodes --yes", &answer).exits(2).says(said))),
                [""; 0]
            );
        }
    }

    #[test]
    fn an_answer_may_bring_its_own_namespace() {
        let secret = object("Secret", "s").with(json!({"metadata": {"namespace": "brought"}}));
        let answer = json!({"objects": [object("Namespace", "brought"), secret]});
        let run = answer_once(&lab_with_node(), "nodes --yes", &answer).ok();
        assert_eq!(run.stdout, "namespace/brought created\nsecret/s created\n");
    }

    #[test]
    fn a_refusal_repeats_no_value_in_the_output_or_the_condition() {
        let lab = lab_with_node();
        let pod = lab.create(&pod("p", "a", "1m", "1Mi"));
        let env = json!([{"name": "A", "value": "hunter2"}]);
        let spec = |key: &str| json!({"containers": [{"name": pod["spec"]["containers"][0]["name"], key: env}]});
        for (answer, said) in [
            (json!({"patch": {"spec": spec("env")}}), "pod updates may not change"),
            (json!({"patch": {"spec": spec("evn")}}), "refused: strict decoding error: unknown field"),
            (json!({"objects": [object("Secret", "s").with(json!({"stringData": {"a": env}}))]}), "expected string"),
        ] {
            answer_once(&lab, "pods --yes --condition Ok", &answer).exits(2).says(said).never_says("hunter2");
            assert!(!lab.pods()[0].to_string().contains("hunter2"));
        }
    }

    #[test]
    fn a_pod_is_patched_with_its_status_by_a_user_with_only_the_documented_rights() {
        let lab = lab_with_node();
        lab.create(&pod("p", "a", "1m", "1Mi"));
        eventually("the pod is ready", || lab.pods().iter().any(is_ready));
        let rule = |resource, verbs: &[&str]| json!({"apiGroups": [""], "resources": [resource], "verbs": verbs});
        let rules = [
            rule("pods", &["list", "get", "patch"]),
            rule("pods/status", &["patch"]),
            rule("secrets", &["get", "create", "patch", "delete"]),
        ];
        lab.create(&object("Role", "r").with(json!({"apiVersion": "rbac.authorization.k8s.io/v1", "rules": rules})));
        lab.kubectl("create rolebinding r --role r --user handler").ok();
        eventually("the role counts", || lab.run("watch pods --as handler --once").code == 0);

        let status = json!({"conditions": [{"type": "example.com/Gate", "status": "True"}]});
        let answer = json!({"patch": {"metadata": {"labels": {"a": "b"}}, "status": status}, "objects": [object("Secret", "s")]});
        let run = |answer| answer_once(&lab, "pods --as handler --yes --condition Handled", answer).ok().stdout;
        assert_eq!(
            run(&answer),
            "secret/s created\npod/p patched\npod/p status patched\npod/p condition Handled=True\n"
        );
        assert_eq!(lab.writes_during(|| drop(run(&answer))), [""; 0]);
        let pod = &lab.pods()[0];
        assert!(is_ready(pod) && pod["metadata"]["labels"]["a"] == "b" && pod.to_string().contains("example.com/Gate"));
        assert_eq!(run(&json!({})), "secret/s deleted\n");
        assert_eq!(lab.pods()[0]["metadata"]["annotations"], Value::Null);
    }

    #[test]
    fn a_patch_does_not_trigger_its_handler_and_an_owner_that_leaves_takes_its_objects() {
        let lab = lab_with_node();
        lab.kubectl("label node a pool=blue").ok();
        let patch = json!({"metadata": {"annotations": {"run": "PID"}}});
        lab.write(
            "answer",
            json!({"patch": patch, "objects": [object("Secret", "s")], "requeueAfter": "1s"}).to_string(),
        );
        let watch = Running::start(&lab, "watch nodes -l pool=blue --apply --yes -- sh -c 'sed s/PID/$$/ answer'");
        watch.says_times("a  requeue: handled", 2);
        lab.kubectl("label node a pool-").ok();
        watch.says("a  removed: handled");
        watch.terminate().ok().says("secret/s deleted").never_says("changed:");
        assert_eq!(owned(&lab), "");
    }

    #[test]
    fn a_patch_made_for_an_older_state_is_held_back() {
        let lab = lab_with_node();
        let taint = |key| json!({"key": key, "effect": "NoSchedule"});
        for (file, taints) in [("ours", json!([taint("ours")])), ("both", json!([taint("theirs"), taint("ours")]))] {
            lab.write(file, json!({"patch": {"spec": {"taints": taints}}}).to_string());
        }
        let handler = format!("echo began >&2; {GATE}; if grep -q theirs; then cat both; else cat ours; fi");
        let watch = Running::start(&lab, &format!("watch nodes --apply --yes -- sh -c '{handler}'"));
        watch.says("began");
        lab.kubectl("taint node a theirs:NoSchedule").ok();
        lab.write("go", "");
        watch.says("existing: handled");
        assert_eq!(lab.api.get(NODE)["spec"]["taints"], json!([taint("theirs"), taint("ours")]));
    }
}
