//! The weekly run of deploy/cronjob.yaml.

mod live {
    use super::super::*;

    #[test]
    fn the_cron_job_sizes_every_agent_as_its_account_and_then_changes_only_what_is_no_longer_good() {
        let marks = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "app:apps/DaemonSet:default/agent"}}});
        let lab = running(&[agent().with(marks), workload("DaemonSet", "new", pod_template("new", "10m", "10Mi"))]);
        let deploy = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");
        let files =
            ["rbac/apply", "rbac/recommend", "rbac/policy", "cronjob"].map(|name| format!("-f '{deploy}/{name}.yaml'"));
        lab.kubectl(&format!("apply --validate=strict --warnings-as-errors {}", files.join(" "))).ok();
        let job = lab.kubectl("get cronjob kubectl-nodeagent -n kubectl-nodeagent -o json").ok().json();
        let pod = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"];
        let account =
            format!("--as system:serviceaccount:kubectl-nodeagent:{}", pod["serviceAccountName"].as_str().unwrap());
        eventually("the roles count", || lab.run(&format!("doctor apply recommend policy {account}")).code == 0);
        let arguments =
            Vec::from_iter(pod["containers"][0]["args"].as_array().unwrap().iter().filter_map(Value::as_str)).join(" ");
        let weekly =
            |store: &Prometheus| lab.run(&format!("{arguments} {account} --window 2d --prometheus {}", store.url)).ok();
        let memory = || {
            let pods = lab.pods().into_iter().filter(|pod| pod["metadata"]["labels"]["app"] == "agent");
            let mut requests = Vec::from_iter(
                pods.map(|pod| pod["spec"]["containers"][0]["resources"]["requests"]["memory"].to_string()),
            );
            requests.sort();
            requests.dedup();
            requests.join(" ").replace('"', "")
        };

        let first = Prometheus::start(50_000_000);
        write_history(&first, &lab.namespace, &[]);
        let next = lab.run(&format!("recommend -A --window 2d --prometheus {}", first.url)).ok();
        next.says("kubectl nodeagent apply -A --from-usage ");
        weekly(&first).says("1 agent changed").says("too little usage");
        assert_eq!((memory(), lab.api.list("/apis/apps/v1/daemonsets").len()), ("132Mi 198Mi 290Mi".into(), 2));
        assert_eq!(lab.writes_during(|| drop(weekly(&first).says("Nothing changes"))), [""; 0]);

        let later = Prometheus::start(50_000_000);
        for (node, kind, pod, (cpu, mebibytes)) in placements() {
            let usage = (cpu, if kind == "c6i.4xlarge" { 350.0 } else { mebibytes - 2.0 });
            later.write_usage(&container(&lab.namespace, &pod, &[("node", &node)]), TWO_DAYS, |_| usage);
        }
        weekly(&later).says("1 agent changed");
        assert_eq!(memory(), "132Mi 198Mi 385Mi");
        lab.run("undo -A --yes").ok();
        assert_eq!(memory(), "132Mi 198Mi 290Mi");
    }
}
