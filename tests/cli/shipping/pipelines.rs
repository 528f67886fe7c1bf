//! The CI steps in deploy/.

mod live {
    use super::super::{await_pods, installed, project, with_running_agent};
    use crate::support::objects::machine;
    use crate::support::{Lab, Run, eventually};

    fn step(lab: &Lab, name: &str, arguments: &str) -> Run {
        let script = project(&format!("deploy/ci/{name}"));
        Run::of(&mut installed(lab.program(script, &format!("{} {arguments}", lab.namespace))))
    }

    #[test]
    fn a_new_kind_of_node_is_drift_until_apply_has_given_it_a_group() {
        let lab = with_running_agent();
        let git = |arguments| Run::of(&mut lab.program("git", arguments)).ok();
        git("init --quiet");
        git("config user.name ci");
        git("config user.email ci@example.com");
        let render = |arguments| {
            step(&lab, "render-to-git", &format!("agent.json rendered.yaml --preset kubescape {arguments}"))
        };
        let check = || step(&lab, "check-drift", "agent agent.json --preset kubescape");

        check().exits(1);
        step(&lab, "plan-summary", "agent.json --preset kubescape").ok().says("## Plan for agent");
        step(&lab, "plan-summary", "missing.json").exits(2);
        render("").ok().says("passes through").says("committed");
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        check().ok();
        render("").ok().never_says("Warning").says("committed");
        render("").ok().says("is current");

        lab.api.create(&machine("c", "c6i.4xlarge"));
        await_pods(&lab, 3);
        check().exits(1).says("agent-c6i-4xlarge");
        render("--container absent").exits(2);
        assert_eq!(git("status --porcelain rendered.yaml").stdout, "");
        render("").ok().says("no group for c6i.4xlarge").says("is current");
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        render("").ok().says("committed");
        eventually("the drift is gone", || check().code == 0);
        step(&lab, "check-drift", "agent missing.json").exits(2);
    }
}
