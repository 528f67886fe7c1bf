//! The API server's CEL and our own calculation give the same sizes, for seeded rules, pods and nodes.

mod live {
    use fastrand::Rng;

    use super::super::*;
    use crate::support::objects::node;
    use crate::support::plane::Options;

    const AGENTS: u64 = 40;
    const CONTAINERS: [&str; 3] = ["app", "proxy", "sidecar"];

    fn pick<T: Clone>(dice: &mut Rng, choices: &[T]) -> T {
        choices[dice.usize(..choices.len())].clone()
    }

    /// A limit is well above any request, so that the rules are valid. Other tests have requests above limits.
    fn amount(dice: &mut Rng, resource: &str, is_limit: bool) -> String {
        let (unit, scale) = (if resource == "cpu" { "m" } else { "Mi" }, if is_limit { 40 } else { 0 });
        let terms = [
            format!("{}.{:04}%", scale / 4 + dice.u32(0..3), dice.u32(0..10_000)),
            format!("{}{unit}", scale * 10 + dice.u32(1..200)),
            format!("{}.{}{unit}/core", scale + dice.u32(0..30), dice.u32(0..1000)),
            format!("{}.{}{unit}/pod", scale / 10, dice.u32(0..1000)),
        ];
        match dice.u32(0..10) {
            0 => "none".into(),
            1 if !is_limit => "keep".into(),
            1 => format!("keep + {}", terms.join(" + ")),
            _ if is_limit => terms.join(" + "),
            2..5 => pick(dice, &terms),
            _ => terms.into_iter().filter(|_| dice.bool()).chain([format!("7{unit}")]).collect::<Vec<_>>().join("+"),
        }
    }

    fn section(dice: &mut Rng) -> Value {
        let mut section = json!({});
        for resource in ["cpu", "memory"] {
            if dice.bool() {
                section["requests"][resource] = amount(dice, resource, false).into();
                section["limits"][resource] = amount(dice, resource, true).into();
            }
        }
        let extras = [
            json!({"min": {"cpu": "33m", "memory": "100M"}}),
            json!({"max": {"cpu": "1234m", "memory": "3000000001"}}),
            json!({"limitBounds": {"max": {"memory": "9Ti"}}}),
            json!({"limitBounds": {"min": {"memory": "keep"}}, "requestBounds": {"min": {"cpu": "keep"}}}),
            json!({"goMemLimit": "87.6543%"}),
        ];
        extras.into_iter().filter(|_| dice.u32(0..3) == 0).fold(section, With::with)
    }

    fn rules(dice: &mut Rng) -> Value {
        let mut rules = section(dice).with(json!({"version": 2, "exact": dice.bool()}));
        for container in CONTAINERS.into_iter().skip(dice.usize(0..4)) {
            rules["containers"][container] = section(dice);
        }
        if dice.bool() {
            rules["container"] = "*".into();
        }
        let group = match dice.bool() {
            true => pick(dice, &["under-4", "4-to-63", "64-up"]).to_owned(),
            false => format!("type.{}", dice.u32(0..3)),
        };
        if !group.starts_with("type") {
            rules = rules.with(json!({"groupBy": "example.com/cores", "bands": [4, 64]}));
        }
        rules["groups"][group] = section(dice).with(json!({"containers": {"proxy": section(dice)}}));
        rules
    }

    fn manifest(dice: &mut Rng, name: &str) -> Value {
        let [app, proxy, sidecar] = CONTAINERS.map(|name| {
            let resources = [
                json!({}),
                // The requests are written out, because a policy sees a pod after the server has defaulted them.
                json!({"requests": {"cpu": 0, "memory": 0}, "limits": {"cpu": 0, "memory": 0}}),
                json!({"requests": {"cpu": "1m", "ephemeral-storage": "1Gi"}}),
                json!({"requests": {"cpu": "2m", "memory": "1M"}, "limits": {"memory": "1.5Gi"}}),
                json!({"requests": {"cpu": "3m", "memory": "1Mi"}, "limits": {"cpu": "9", "memory": "64Gi"}}),
            ];
            let env = [json!([]), json!([{"name": "A"}, {"name": "GOMEMLIMIT", "value": "1GiB"}]), json!([{"name": "GOMEMLIMIT", "value": "off"}])];
            json!({"name": name, "image": "registry.example/app:1", "resources": pick(dice, &resources), "env": pick(dice, &env)})
        });
        let spec =
            json!({"containers": [app, proxy], "initContainers": [sidecar.with(json!({"restartPolicy": "Always"}))]});
        workload("DaemonSet", name, json!({"metadata": {"labels": {"app": name}}, "spec": spec}))
    }

    fn nodes() -> Vec<Value> {
        let mut dice = Rng::with_seed(0);
        let shapes = (0..9).map(|_| (dice.u64(500..200_000), format!("{}Ki", dice.u64(1 << 20..1 << 31))));
        let shapes: Vec<_> =
            shapes.chain([(1930, "3388372Ki".into()), (2000, "7G".into()), (448_000, "24Ti".into())]).collect();
        let nodes = shapes.into_iter().enumerate().map(|(index, (cpu, memory))| {
            let cores = if index == 3 { "many".to_owned() } else { (cpu / 1000).to_string() };
            let labels = json!({"node.kubernetes.io/instance-type": format!("type.{}", index % 4), "example.com/cores": cores});
            let changes = json!({"metadata": {"labels": if index == 5 { json!({}) } else { labels }}, "status": {"allocatable": {"pods": (7 + 31 * index).to_string()}}});
            node(&format!("node-{index}"), &format!("{cpu}m"), &memory).with(changes)
        });
        nodes.collect()
    }

    /// The resources and the env of each container, as the server has spelled them.
    fn sizes(pod: &Value) -> Vec<Value> {
        let containers =
            ["containers", "initContainers"].into_iter().flat_map(|key| pod["spec"][key].as_array().unwrap());
        containers.map(|container| json!([container["name"], container["resources"], container["env"]])).collect()
    }

    /// What the server makes of a new pod of the DaemonSet `owner` on this node.
    fn try_pod(lab: &Lab, template: &Value, owner: &str, node: &Value) -> Value {
        let term =
            json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node["metadata"]["name"]]}]});
        let pod = template.clone().with(json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": "trial", "ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": owner, "uid": "u"}]},
            "spec": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}},
        }));
        let pods = format!("/api/v1/namespaces/{}/pods?dryRun=All", lab.namespace);
        lab.api.try_call("POST", &pods, "application/json", &pod).unwrap()
    }

    #[test]
    fn a_policy_sizes_hundreds_of_groups_or_the_most_containers_that_it_may_have() {
        for (groups, containers) in [(40, 6), (200, 6), (2, 100)] {
            let lab = Lab::new();
            let name = |container: usize| format!("container-{container:02}");
            let cpu = |group: usize, container: usize| format!("{}m", 101 + group + container);
            // Every kind of term is here, since each adds to the cost.
            let sum = "keep + 1Mi + 0.0001% + 1Ki/core + 1Ki/pod";
            let mut rules = json!({"version": 2, "container": "*", "requests": {"cpu": "0.5%", "memory": sum}, "limits": {"memory": sum}});
            rules["limits"]["cpu"] = "keep + 1 + 1% + 1m/core + 1m/pod".into();
            rules["max"] = json!({"cpu": "9", "memory": "9Gi"});
            for (group, container) in (0..groups).flat_map(|group| (0..containers).map(move |other| (group, other))) {
                rules["groups"][format!("type.{group}")]["containers"][name(container)] =
                    json!({"requests": {"cpu": cpu(group, container)}});
            }
            lab.write("rules.json", rules.to_string());
            let mut manifest = agent("1");
            let first = manifest["spec"]["template"]["spec"]["containers"][0].clone();
            let container = |index| first.clone().with(json!({"name": name(index), "ports": null}));
            manifest["spec"]["template"]["spec"]["containers"] = (0..containers).map(container).collect();
            lab.create(&manifest);
            // The rules do not name the last of these groups.
            let nodes = [0, groups / 2 - 1, groups - 1, groups].map(|group| {
                let labels = json!({"node.kubernetes.io/instance-type": format!("type.{group}")});
                (group, node(&format!("node-{group}"), "200", "192Gi").with(json!({"metadata": {"labels": labels}})))
            });
            let nodes: BTreeMap<usize, Value> = nodes.into_iter().collect();
            nodes.values().for_each(|node| drop(lab.api.create(node)));
            lab.await_agents(nodes.len());

            lab.run("apply daemonset/agent --via policy --config rules.json --yes --force").ok();
            for (group, node) in &nodes {
                let pod = try_pod(&lab, &manifest["spec"]["template"], "agent", node);
                let given = pod["spec"]["containers"].as_array().unwrap().iter();
                let given: Vec<String> = given.map(|found| text(&found["resources"]["requests"]["cpu"])).collect();
                let expected =
                    (0..containers).map(|index| if *group < groups { cpu(*group, index) } else { "1".into() });
                assert_eq!(given, Vec::from_iter(expected), "group {group} of {groups}");
            }
            assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok())), [""; 0]);
            lab.run("remove agent --yes").ok();
        }
    }

    #[test]
    fn the_server_s_sizes_equal_ours_to_the_millicore_and_the_byte() {
        let lab = Lab::dedicated(&Options { api_only: true, ..Options::default() });
        let nodes: Vec<Value> = nodes().iter().map(|node| lab.api.create(node)).collect();
        let try_pod = |template: &Value, owner: &str, node: &Value| try_pod(&lab, template, owner, node);
        let mut agents = Vec::new();
        for seed in 0..AGENTS {
            let (dice, name) = (&mut Rng::with_seed(seed), format!("agent-{seed}"));
            let (manifest, rules) = (manifest(dice, &name), rules(dice));
            lab.write(&format!("{name}.json"), manifest.to_string());
            lab.write(&format!("{name}.yaml"), rules.to_string());
            let rendered = lab.run(&format!("render -f {name}.json --config {name}.yaml --via policy -o json"));
            if rendered.stderr.contains("above its limit") {
                continue;
            }
            rendered.ok().items()[..4].iter().for_each(|object| drop(lab.api.create(object)));
            agents.push((name, manifest, rules));
        }

        let mut compared = 0;
        for (name, manifest, rules) in agents {
            let template = &manifest["spec"]["template"];
            eventually("the policy is loaded", || {
                try_pod(template, &name, &nodes[0])["metadata"]["annotations"].is_object()
            });
            for node in &nodes {
                // Ours is the split of a cluster that has only this node. A node that is in no group gets one size.
                lab.write_list("node.json", std::slice::from_ref(node));
                let render = |config: &Value| {
                    lab.write("rules.json", config.to_string());
                    lab.run(&format!("render -f {name}.json --config rules.json --snapshot node.json -o json"))
                };
                let mut ours = render(&rules);
                if ours.code == 0 && ours.items().len() == 1 {
                    ours = render(&rules.clone().with(json!({"split": false, "groups": null})));
                }
                let admitted = try_pod(template, &name, node);
                if !ours.stderr.contains("above its limit") {
                    let expected = try_pod(&ours.ok().items().last().unwrap()["spec"]["template"], "other", node);
                    // A size that the node could never hold gives way to the manifest's.
                    let is_too_large = ["cpu", "memory"].into_iter().any(|resource| {
                        let requests =
                            sizes(&expected).into_iter().map(|size| thousandths(&size[1]["requests"][resource]));
                        requests.sum::<u128>() > thousandths(&node["status"]["allocatable"][resource])
                    });
                    let expected = if is_too_large { try_pod(template, "other", node) } else { expected };
                    assert_eq!(
                        in_base_units(sizes(&admitted)),
                        in_base_units(sizes(&expected)),
                        "{name} on {}: {rules}",
                        node["metadata"]["name"]
                    );
                    compared += 1;
                }
            }
        }
        assert!(compared > 300, "only {compared} pods were compared");
    }

    /// A quantity in thousandths. One that is not set is 0.
    fn thousandths(quantity: &Value) -> u128 {
        let binary =
            ["Ki", "Mi", "Gi", "Ti"].into_iter().zip(1..).map(|(suffix, power)| (suffix, 1000 << (10 * power)));
        let decimal =
            ["m", "", "k", "M", "G"].into_iter().zip(0..).map(|(suffix, power)| (suffix, 1000u128.pow(power)));
        let text = quantity.as_str().unwrap_or("0");
        let read = |(suffix, unit): (&str, u128)| Some(text.strip_suffix(suffix)?.parse::<u128>().ok()? * unit);
        binary.chain(decimal).find_map(read).unwrap()
    }

    /// The server keeps the kind of suffix that a quantity was written with, so 100M and 100000000 may differ as text.
    fn in_base_units(mut containers: Vec<Value>) -> Vec<Value> {
        let sides = containers.iter_mut().flat_map(|container| container[1].as_object_mut().unwrap().values_mut());
        for memory in sides.filter_map(|side| side.get_mut("memory")) {
            *memory = thousandths(memory).to_string().into();
        }
        containers
    }
}
