use insta::assert_snapshot;
use serde_json::{Value, json};

use super::container;
use crate::support::Sandbox;
use crate::support::objects::*;

fn two_containers(kind: &str) -> Value {
    let sized = json!({"requests": {"cpu": "100m", "memory": "1Gi"}, "limits": {"cpu": "1"}});
    let app = container("app", sized.clone()).with(json!({"env": [{"name": "A", "value": "b"}]}));
    let template =
        pod_template("web", "0", "0").with(json!({"spec": {"containers": [app, container("proxy", sized)]}}));
    workload(kind, "web", template)
}

#[test]
fn what_cannot_work_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let job = two_containers("Job").with(json!({"apiVersion": "batch/v1"}));
    sandbox.write_list("c.json", &[two_containers("DaemonSet"), job, pod("bare", "a", "1", "1Gi")]);
    for (arguments, expected) in [
        ("ds/web", "required"),
        ("ds/web --requests cpu=1", "has several containers"),
        ("ds/web --requests cpu=1 -c ap", "one of app, proxy"),
        ("ds/web --requests cpu=1001m -c app", "container app: the cpu request 1001m is above its limit 1"),
        ("ds/web --limits memory=512Mi -c '*'", "container proxy: the memory request 1Gi is above its limit 512Mi"),
        ("ds/web --requests memory=512m", "write memory like 512Mi"),
        ("ds/web --requests mem=1Gi", "the resources are cpu, memory"),
        ("ds/web --requests cpu=-1", "negative"),
        ("ds/web --limits nvidia.com/gpu=0.5", "whole units"),
        ("ds/web --replicas 2", "has no replicas"),
        ("job/web --requests cpu=1", "cannot change"),
        ("bare --requests cpu=1", "has no controller"),
    ] {
        sandbox.run(&format!("set-resources --snapshot c.json {arguments}")).exits(2).says(expected);
    }
}

#[test]
fn a_change_that_will_not_roll_out_says_so() {
    for (kind, spec, expected) in [
        ("DaemonSet", json!({"updateStrategy": {"type": "OnDelete"}}), "OnDelete"),
        ("StatefulSet", json!({"updateStrategy": {"rollingUpdate": {"partition": 2}}}), "the partition is 2"),
        ("Deployment", json!({"paused": true}), "paused"),
        ("ReplicaSet", json!({}), "never replaces running pods"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_list("c.json", &[two_containers(kind).with(json!({"spec": spec}))]);
        let arguments = format!("set-resources --snapshot c.json {kind}/web -c app --requests cpu=1 --exit-code");
        sandbox.run(&arguments).exits(1).says("will not roll out by itself").says(expected);
    }
}

#[test]
fn a_change_that_may_not_do_what_was_meant_says_so() {
    let labelled = |labels: Value| json!({"metadata": {"labels": labels}});
    for (patch, change, expected) in [
        (labelled(json!({"helm.toolkit.fluxcd.io/name": "web"})), "--requests cpu=1", "Flux manages it"),
        (json!({}), "--requests cpu=none", "its pods will request the limit, 1"),
        (json!({}), "--limits cpu=250", "250 whole cores"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_list("c.json", &[two_containers("DaemonSet").with(patch)]);
        sandbox.run(&format!("set-resources --snapshot c.json ds/web -c app {change}")).ok().says(expected);
    }
}

#[test]
fn the_plan_holds_only_what_differs() {
    let arguments = "set-resources --demo web-7c9f6d5b8-45381 --requests cpu=0.5,memory=512Mi --limits memory=none";
    assert_snapshot!(Sandbox::new().run(arguments), @"
    CONTAINER   FIELD             FROM   TO
    web         requests.memory   1Gi    512Mi
    web         limits.memory     1Gi    <none>
    deployment/web configured (dry run)
    --- stderr
    No live cluster: this only shows the plan.
    The root controller of pod/web-7c9f6d5b8-45381 is deployment/web.
    --- exit 0
    ");
}

mod live {
    use super::*;
    use crate::support::Lab;
    use crate::support::api::path_of;
    use crate::support::proxy::{Fault, is_write};

    #[test]
    fn only_the_named_values_change_and_only_with_consent() {
        let lab = Lab::new();
        let mut expected = lab.create(&two_containers("Deployment"));
        let rule = json!({"type": "Container", "max": {"cpu": "2"}});
        lab.create(
            &json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r"}, "spec": {"limits": [rule]}}),
        );
        let change = "set-resources deploy/web -c app --requests cpu=250m --limits cpu=none --replicas 0";
        let writes = lab.writes_during(|| {
            lab.run(change).exits(2).says("nothing was changed");
            lab.run(&format!("{change} --dry-run=server --exit-code")).exits(1).says("(server dry run)");
            lab.run("set-resources deploy/web -c app --limits cpu=3 --yes").exits(2).says("maximum 2 of LimitRange r");
            lab.run("set-resources deploy/web -c app --requests x.io/gpu=1 --yes").exits(2).says("was not changed");
        });
        assert_eq!(writes, [""; 0]);

        lab.run(&format!("{change} --yes")).ok().says("deployment/web configured");
        expected["spec"]["replicas"] = 0.into();
        expected["spec"]["template"]["spec"]["containers"][0]["resources"] =
            json!({"requests": {"cpu": "250m", "memory": "1Gi"}});
        assert_eq!(lab.api.get(&path_of(&expected))["spec"], expected["spec"]);
        assert_eq!(lab.writes_during(|| drop(lab.run(&format!("{change} --yes")).ok().says("unchanged"))), [""; 0]);
    }

    #[test]
    fn a_change_by_another_in_between_is_never_overwritten() {
        let lab = Lab::new();
        let path = path_of(&lab.create(&two_containers("Deployment").with(json!({"spec": {"replicas": 0}}))));
        let racing = |patch: Value| {
            let (api, path, mut patch) = (lab.api.clone(), path.clone(), Some(patch));
            lab.behind(move |request| {
                if let Some(patch) = patch.take_if(|_| is_write(request)) {
                    api.try_call("PATCH", &path, "application/strategic-merge-patch+json", &patch).unwrap();
                }
                Fault::None
            })
        };
        let image = json!({"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "new"}]}}}});
        racing(image).run("set-resources deploy/web -c app --requests cpu=1 --yes").ok();
        let app = &lab.api.get(&path)["spec"]["template"]["spec"]["containers"][0];
        assert_eq!([&app["image"], &app["resources"]["requests"]["cpu"]], ["new", "1"]);

        racing(json!({"spec": {"replicas": 1}}))
            .run("set-resources deploy/web --replicas 2 --yes")
            .exits(2)
            .says("a new plan");
        assert_eq!(lab.api.get(&path)["spec"]["replicas"], 1);
    }
}
