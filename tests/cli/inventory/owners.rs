use insta::assert_snapshot;
use serde_json::{Value, json};

use super::controlled_by;
use crate::support::Sandbox;
use crate::support::objects::*;

fn object(kind: &str, name: &str) -> Value {
    let version = if ["Pod", "Node"].contains(&kind) { "v1" } else { "example.com/v1" };
    let metadata = json!({"name": name, "namespace": "default", "uid": format!("uid-{name}")});
    pod(name, "n", "1", "1Gi").with(json!({"apiVersion": version, "kind": kind, "metadata": metadata}))
}

#[test]
fn every_odd_chain_has_a_clear_end() {
    let [a, b] = ["a", "b"].map(|name| object("Thing", name));
    let under = |child: &Value, owner: &Value| child.clone().with(controlled_by(owner));
    let pod = object("Pod", "p");
    let mut shared = under(&pod, &a);
    let bystander = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "c", "uid": "c"});
    shared["metadata"]["ownerReferences"].as_array_mut().unwrap().insert(0, bystander);
    let successor = under(&a, &b).with(json!({"metadata": {"uid": "new"}}));
    let global = a.clone().with(json!({"metadata": {"namespace": null}}));
    for (case, objects, root, said) in [
        ("a bare pod", vec![pod.clone()], "pod/p", "pod/p"),
        ("a static pod", vec![under(&pod, &object("Node", "n"))], "node/n", "static pod"),
        ("several owners", vec![shared, a.clone()], "thing.example.com/a", "not controlled by configmap/c"),
        ("a missing owner", vec![under(&pod, &a)], "thing.example.com/a", "Warning: thing.example.com/a was not found"),
        (
            "a recreated owner",
            vec![under(&pod, &a), successor, b.clone()],
            "thing.example.com/a",
            "another object has its name",
        ),
        (
            "a cycle",
            vec![under(&pod, &a), under(&a, &b), under(&b, &a)],
            "thing.example.com/b",
            "a cycle, back to thing.example.com/a",
        ),
        (
            "an owner without a namespace",
            vec![under(&pod, &a), under(&global, &b)],
            "thing.example.com/b",
            "└─ thing.example.com/a",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_list("c.json", &objects);
        sandbox.run("find-controller p --snapshot c.json").ok().says(said);
        assert_eq!(sandbox.run("find-controller p --snapshot c.json -o name").ok().stdout.trim(), root, "{case}");
        let listed = sandbox.run("containers --snapshot c.json").ok().stdout;
        assert!(listed.contains(if root == "pod/p" { "<none>" } else { root }), "{case}: {listed}");
    }
}

#[test]
fn a_custom_kind_with_a_built_in_name_is_named_with_its_group() {
    let in_default = |uid: &str| json!({"metadata": {"namespace": "default", "uid": uid}});
    let built_in = workload("DaemonSet", "edge", pod_template("edge", "1", "1Gi")).with(in_default("built-in"));
    let custom = built_in.clone().with(in_default("custom")).with(json!({"apiVersion": "apps.kruise.io/v1alpha1"}));
    let pods = [("p", &custom), ("q", &built_in)].map(|(name, owner)| object("Pod", name).with(controlled_by(owner)));
    let sandbox = Sandbox::new();
    sandbox.write_list("c.json", &[&pods[..], &[built_in, custom]].concat());
    let run = |arguments: &str| sandbox.run(&format!("{arguments} --snapshot c.json")).ok();
    for (pod, name, uid) in [("p", "daemonset.apps.kruise.io/edge", "custom"), ("q", "daemonset/edge", "built-in")] {
        assert_eq!(run(&format!("find-controller {pod} -o name")).stdout.trim(), name);
        assert_eq!(run(&format!("find-controller {name} -o json")).json()["root"]["uid"], uid);
        assert!(run("containers").stdout.lines().any(|row| row.starts_with(pod) && row.contains(name)));
        run(&format!("set-resources {pod} --requests cpu=500m --dry-run")).says(&format!("is {name}."));
    }
    assert_eq!(run("containers -o json").items()[0]["controller"]["apiVersion"], "apps.kruise.io/v1alpha1");
}

#[test]
fn a_container_is_shown_as_the_root_defines_it() {
    let sandbox = Sandbox::new();
    assert_snapshot!(sandbox.run("find-controller --demo ds/log-shipper -c log-shipper -o json").ok().json()["container"]["env"], @r#"[{"name":"GOMEMLIMIT","value":"**MASKED**"}]"#);
    sandbox.run("find-controller --demo ds/log-shipper -c log-shipper --no-mask").ok().says("value: 819MiB");
    sandbox.run("find-controller --demo web-7c9f6d5b8-45381 -c db").exits(2).says("it has web");
    sandbox.run("find-controller --demo web").exits(2).says("pod \"web\" was not found in the namespace demo");
}

mod live {
    use std::sync::mpsc;

    use super::super::{define_kind, user_with};
    use super::*;
    use crate::support::proxy::Fault;
    use crate::support::{Lab, eventually};

    #[test]
    fn the_chain_goes_through_custom_resources_by_single_gets() {
        let lab = Lab::new();
        define_kind(&lab, "owners.example.com/v1", "Shop", "shops", "Namespaced");
        let shop = |name| json!({"apiVersion": "owners.example.com/v1", "kind": "Shop", "metadata": {"name": name}});
        let top = lab.create(&shop("top"));
        let branch = lab.create(&shop("branch").with(controlled_by(&top)));
        lab.create(&workload("Deployment", "web", pod_template("web", "1", "1Gi")).with(controlled_by(&branch)));
        eventually("there is a pod", || lab.pods().len() == 1);
        let pod = lab.pods()[0]["metadata"]["name"].as_str().unwrap().to_owned();

        let (log, requests) = mpsc::channel();
        let watched = lab.behind(move |request| {
            let _ = log.send(request.uri().to_string());
            Fault::None
        });
        let chain = watched.run(&format!("find-controller {pod} -o json")).ok().items();
        assert_eq!(
            Value::from_iter(chain.iter().map(|link| link["kind"].clone())),
            json!(["Pod", "ReplicaSet", "Deployment", "Shop", "Shop"])
        );
        assert!(requests.try_iter().all(|uri| !uri.contains('?') && !uri.ends_with("/shops")));
        lab.run(&format!("find-controller {pod} -c app")).ok().says("this is the one in deployment/web");
        lab.run("snapshot s.json --include shops").ok();
        for from in [String::new(), format!("--snapshot s.json -n {}", lab.namespace)] {
            assert_eq!(
                lab.run(&format!("find-controller shop/branch -o name {from}")).ok().stdout,
                "shop.owners.example.com/top\n"
            );
            lab.run(&format!("containers {from}")).ok().says("shop.owners.example.com/top");
        }

        let rules =
            json!([{"verbs": ["get", "list"], "apiGroups": ["", "apps"], "resources": ["pods", "replicasets"]}]);
        let user = user_with(&lab, rules, json!([]));
        assert_snapshot!(lab.run(&format!("find-controller {pod} -o name {user}")), @"
        deployment/web
        --- stderr
        Warning: deployment/web is of a kind that you may not get; the chain ends there
        --- exit 0
        ");
        lab.run(&format!("containers {user}")).ok().says("deployment/web").says("Deployment objects cannot be listed");
        lab.run(&format!("set-resources {pod} --replicas 2 --yes {user}")).exits(2).says("is not certain");
    }
}
