//! Compares our model with the real kube-scheduler, on random clusters that are generated from a seed.

use serde_json::{Value, json};

use super::fixtures::*;
use super::replacement::{patch_template, replace};
use crate::support::Lab;
use crate::support::objects::{MACHINES, With, machine, pod, pod_template};

const APPS: [&str; 3] = ["api", "queue", "web"];
const TURNS_PER_CLUSTER: usize = 4;

/// A linear congruential generator. It is written out here so that a seed always gives the same clusters.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Merges in each change with the given odds.
    fn vary(&mut self, mut object: Value, changes: impl IntoIterator<Item = (usize, Value)>) -> Value {
        for (odds, change) in changes {
            if self.one_in(odds) {
                object = object.with(change);
            }
        }
        object
    }

    fn node(&mut self, name: &str) -> Value {
        let labels = json!({ZONE: self.pick(&["1", "2", "3"]), "disk": self.pick(&["ssd", "hdd"])});
        let node = machine(name, self.pick(&MACHINES[..5]).0).with(json!({"metadata": {"labels": labels}}));
        let changes = [
            (10, json!({"metadata": {"labels": {ZONE: null}}})),
            (5, json!({"spec": tainted(name, self.pick(&["NoSchedule", "PreferNoSchedule"]))["spec"]})),
            (12, json!({"spec": {"unschedulable": true}})),
            (3, json!({"status": {"images": [{"names": ["registry.example/app:1"], "sizeBytes": 700_000_000}]}})),
            (2, json!({"status": {"allocatable": {"example.com/gpu": "3"}}})),
        ];
        self.vary(node, changes)
    }

    fn term(&mut self) -> Value {
        term(self.pick(&["api", "queue", "web", "db"]), self.pick(&[HOSTNAME, HOSTNAME, ZONE]))
    }

    fn constraint(&mut self, app: &str, key: &str) -> Value {
        let constraint = term(app, key).with(json!({
            "maxSkew": 1 + self.below(3), "whenUnsatisfiable": self.pick(&["DoNotSchedule", "ScheduleAnyway"]),
            "nodeTaintsPolicy": self.pick(&["Honor", "Ignore"]), "nodeAffinityPolicy": self.pick(&["Honor", "Ignore"]),
        }));
        let by_tier = json!({"labelSelector": {"matchLabels": {"app": null}}, "matchLabelKeys": ["tier"]});
        self.vary(constraint, [(4, by_tier), (6, json!({"whenUnsatisfiable": "DoNotSchedule", "minDomains": 4}))])
    }

    fn template(&mut self, app: &str) -> Value {
        let mut template =
            pod_template(app, self.pick(&["50m", "200m", "700m"]), self.pick(&["64Mi", "500Mi", "1500Mi"]));
        template["metadata"]["labels"]["tier"] = self.pick(&["front", "back"]).into();
        let container = [
            (6, json!({"resources": null})),
            (10, json!({"resources": {"limits": {"example.com/gpu": "1"}}})),
            (6, json!({"ports": [{"containerPort": 80, "hostPort": 80, "protocol": self.pick(&["TCP", "UDP"])}]})),
        ];
        template["spec"]["containers"][0] = self.vary(template["spec"]["containers"][0].take(), container);
        let mut disk =
            || json!({"matchExpressions": [{"key": "disk", "operator": "In", "values": [self.pick(&["ssd", "hdd"])]}]});
        let (wanted, liked) = (disk(), disk());
        let mut weighted = || json!({PREFERRED: [{"weight": 1 + self.below(100), "podAffinityTerm": self.term()}]});
        let (near, far) = (weighted(), weighted());
        let init = json!({"name": "init", "image": "registry.example/init", "restartPolicy": self.pick(&[None, Some("Always")])});
        let spec = [
            (4, json!({"tolerations": [{"key": "dedicated", "operator": "Exists"}]})),
            (5, json!({"initContainers": [init]})),
            (8, json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [wanted]}}}})),
            (5, json!({"affinity": {"nodeAffinity": {PREFERRED: [{"weight": 10, "preference": liked}]}}})),
            (6, json!({"affinity": {"podAffinity": near}})),
            (5, json!({"affinity": {"podAntiAffinity": far}})),
            (10, json!({"affinity": {"podAffinity": {REQUIRED: [self.term()]}}})),
            (8, json!({"affinity": {"podAntiAffinity": {REQUIRED: [self.term()]}}})),
            (4, json!({"topologySpreadConstraints": [self.constraint(app, ZONE)]})),
            (5, json!({"topologySpreadConstraints": [self.constraint(app, ZONE), self.constraint(app, HOSTNAME)]})),
        ];
        template["spec"] = self.vary(template["spec"].take(), spec);
        template
    }

    fn build_cluster(&mut self, lab: &Lab) {
        let names = &["a", "b", "c", "d", "e", "f", "g", "h"][..4 + self.below(5)];
        add_nodes(lab, &names.iter().map(|name| self.node(name)).collect::<Vec<_>>());
        for number in 0..self.below(4) {
            let bystander = pod(&format!("db-{number}"), self.pick(names), "1", "1Gi");
            lab.create(&bystander.with(self.template("db")));
        }
        for app in APPS {
            let on_nodes = [self.pick(names), self.pick(names)];
            let template = self.template(app);
            // The existing pods get no host port. No kubelet would run two on one port, and the scheduler would treat
            // the port as free once either was gone.
            let mut portless = template.clone();
            portless["spec"]["containers"][0]["ports"].take();
            pile(lab, &portless, &[[on_nodes[0]; 4].as_slice(), &[on_nodes[1]; 2]].concat());
            patch_template(lab, app, &template);
        }
    }
}

/// Returns the first eviction of the plan, or else the one that the plan rejected.
fn prediction(lab: &Lab, app: &str) -> Option<Value> {
    let item = lab.run(&format!("rebalance rs/{app} --dry-run -o json")).ok().items().remove(0);
    item["moves"].get(0).or(Some(&item["rejected"])).filter(|found| found.is_object()).cloned()
}

#[derive(Debug, Default)]
struct Score {
    placed: usize,
    predicted_exactly: usize,
    unschedulable: usize,
}

impl Score {
    fn check(&mut self, lab: &Lab, app: &str, expected: &Value, seed: u64) {
        let (landed, targets) = (replace(lab, app, expected["pod"].as_str().unwrap()), targets(expected));
        let agrees = landed.as_deref().map_or(targets.is_empty(), |node| targets.contains(&node));
        assert!(agrees, "seed {seed}: {app} landed on {landed:?}, not as in {expected}");
        self.placed += usize::from(landed.is_some());
        self.unschedulable += usize::from(landed.is_none());
        self.predicted_exactly += usize::from(targets.len() == 1);
    }

    fn play(&mut self, lab: &Lab, seed: u64) {
        lab.clear();
        Random(seed).build_cluster(lab);
        let (mut apps, mut unschedulable_app) = (APPS.to_vec(), None);
        for _ in 0..TURNS_PER_CLUSTER {
            apps.retain(|app| match prediction(lab, app) {
                Some(expected) if !targets(&expected).is_empty() => {
                    self.check(lab, app, &expected, seed);
                    true
                }
                Some(_) => {
                    unschedulable_app = Some(*app);
                    false
                }
                None => false,
            });
        }
        // This comes last, because a pending pod could be scheduled at any later time and upset other predictions.
        if let Some((app, expected)) = unschedulable_app.and_then(|app| Some((app, prediction(lab, app)?))) {
            self.check(lab, app, &expected, seed);
        }
    }
}

mod live {
    use super::*;

    /// Checks clusters until 150 pods are placed. Most predictions must be exact, so naming every node does not pass.
    fn agrees_on_150_pods(lab: &Lab, first_seed: u64) {
        let mut score = Score::default();
        for seed in first_seed.. {
            score.play(lab, seed);
            if score.placed >= 150 {
                break;
            }
        }
        println!("{score:?}");
        assert!(score.predicted_exactly * 4 > score.placed * 3 && score.unschedulable > 0, "{score:?}");
    }

    #[test]
    fn the_scheduler_places_pods_where_the_model_says() {
        agrees_on_150_pods(&Lab::new(), 1);
    }

    #[test]
    fn and_so_it_does_with_a_service_in_front() {
        let lab = Lab::new();
        let spec = json!({"clusterIP": "None", "selector": {"tier": "front"}});
        lab.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "front"}, "spec": spec}));
        agrees_on_150_pods(&lab, 1001);
    }

    #[test]
    fn and_when_it_scores_only_some_of_the_nodes() {
        // The order of the scheduler's ring depends on the nodes that it has had, so it must have had no others.
        let (lab, mut random, mut score) = (Lab::dedicated(&Default::default()), Random(7), Score::default());
        add_nodes(&lab, &(0..160).map(|number| random.node(&format!("n{number:03}"))).collect::<Vec<_>>());
        pile(&lab, &template("web"), &["n000"; 12]);
        for _ in 0..10 {
            score.check(&lab, "web", &prediction(&lab, "web").unwrap(), 7);
        }
        assert_eq!(score.placed, 10);
    }
}
