//! Each hazard meets the same gate, whatever the command and the method.

use serde_json::json;

use crate::calc::agent::installed::policies::Policies;
use crate::calc::agent::plan::observed::{Namespace, Observed, Part};
use crate::calc::risks::Consent;
use crate::fixtures;
use crate::simulation::cluster::{NAMESPACE, agent};
use crate::simulation::plan::plan;
use crate::simulation::run::Request;
use crate::simulation::world::World;

/// A CPU request and a memory limit.
type Size = (&'static str, &'static str);

const BEFORE: Size = ("100m", "512Mi");
const LARGER: Size = ("1500m", "512Mi");
const LOWER_LIMIT: Size = ("100m", "256Mi");

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    OneSize,
    Split,
    Policy,
    Resize,
    SetResources,
    Revert,
    Restart,
}

use Step::{OneSize, Policy, Resize, Restart, Revert, SetResources, Split};

/// What has sized the agent before, and the command that is planned.
type Way = (Option<Step>, Step);

fn ways() -> impl Iterator<Item = Way> {
    let (earlier, steps) =
        ([None, Some(OneSize), Some(Split), Some(Policy)], [OneSize, Split, Policy, Resize, SetResources]);
    let forwards = earlier.into_iter().flat_map(move |earlier| steps.map(|step| (earlier, step)));
    forwards
        .chain([OneSize, Split, Policy, Resize].map(|earlier| (Some(earlier), Revert)))
        .chain([(Some(Resize), Restart)])
}

fn request(step: Step, (cpu, memory): Size) -> Request {
    let amounts = format!("--requests cpu={cpu} --limits memory={memory}");
    let apply = |via, is_split| {
        Request::apply(&format!("--via {via} --exact {amounts}")).with_file("--config", json!({"split": is_split}))
    };
    match step {
        OneSize => apply("split", false),
        Split => apply("split", true),
        Policy => apply("policy", true),
        Resize => Request::new(&format!("resize agent --exact {amounts}")),
        SetResources => Request::new(&format!("set-resources daemonset/agent {amounts}")),
        Revert => Request::new("revert agent"),
        Restart => Request::new("restart agent"),
    }
}

/// The pods have the size `BEFORE`, and the way leads to `after`.
fn world((earlier, step): Way, after: Size, priority_class: &str) -> World {
    let (cpu, memory) = if matches!(step, Revert | Restart) { after } else { BEFORE };
    let resources = json!({"requests": {"cpu": cpu, "memory": "100Mi"}, "limits": {"memory": memory}});
    let container = json!({"name": "app", "image": "agent:1", "resources": resources});
    let spec = json!({"priorityClassName": priority_class, "containers": [container]});
    let mut world = World::new(0, &["c2-0", "c16-0"], agent("1", json!({"spec": {"template": {"spec": spec}}})));
    earlier.into_iter().for_each(|earlier| world.finish(&request(earlier, BEFORE)));
    // A pod that is born under a policy has its mark.
    world.cluster.pods[0].terminating |= earlier == Some(Policy);
    world.settle();
    world
}

fn namespace(observed: &mut Observed) -> &mut Namespace {
    observed.namespaces.get_mut(NAMESPACE).unwrap()
}

/// It leaves the small node 1000m for the agent.
fn add_tenant(observed: &mut Observed) {
    let container = json!({"name": "web", "resources": {"requests": {"cpu": "1"}}});
    let spec = json!({"nodeName": "c2-0", "containers": [container]});
    let tenant = fixtures::pod(json!({"metadata": {"name": "web", "namespace": "shop"}, "spec": spec}));
    observed.all_pods = Part::of([observed.all_pods.known(), &[tenant]].concat());
}

fn add_quota(observed: &mut Observed) {
    let status = json!({"hard": {"requests.cpu": "2"}, "used": {"requests.cpu": "200m"}});
    namespace(observed).quotas = Part::of(vec![json!({"metadata": {"name": "team"}, "status": status})]);
}

fn add_autoscaler(observed: &mut Observed) {
    let spec = json!({"targetRef": {"kind": "DaemonSet", "name": "agent"}});
    let autoscaler = json!({"metadata": {"name": "vpa", "namespace": NAMESPACE}, "spec": spec});
    namespace(observed).autoscalers = Part::of(vec![autoscaler]);
}

fn hide_policies(observed: &mut Observed) {
    let policies = &mut observed.agents[0].policies;
    *policies = Policies { support: policies.support, objects: Vec::new(), is_unknown: true };
}

/// `refused`, `warning` or a flag, and then some words of the message.
type Verdict = Option<(&'static str, &'static str)>;

struct Hazard {
    name: &'static str,
    after: Size,
    priority_class: &'static str,
    add: fn(&mut Observed),
    verdict: fn(Way) -> Verdict,
}

fn hazard(name: &'static str, add: fn(&mut Observed), verdict: fn(Way) -> Verdict) -> Hazard {
    Hazard { name, after: LARGER, priority_class: "", add, verdict }
}

/// `resize` replaces no pod, so where the others need consent it skips the pod or lets the server refuse it.
fn force_unless_resize((_, step): Way, words: &'static str, warning: &'static str) -> Verdict {
    Some(if step == Resize { ("warning", warning) } else { ("--force", words) })
}

/// `restart` changes nothing about the size that a new pod gets, so it does not matter what else decides that.
fn unless_restart((_, step): Way, verdict: Verdict) -> Verdict {
    verdict.filter(|_| step != Restart)
}

#[test]
fn each_hazard_is_stopped_on_every_way() {
    let hazards = [
        hazard("none", |_| {}, |_| None),
        hazard("no room", add_tenant, |way| force_unless_resize(way, "stay Pending on c2-0", "no room")),
        Hazard {
            priority_class: "system-node-critical",
            ..hazard("preemption", add_tenant, |way| force_unless_resize(way, "preempt other pods on c2-0", "no room"))
        },
        hazard("a quota", add_quota, |_| Some(("refused", "the ResourceQuota team"))),
        Hazard {
            after: LOWER_LIMIT,
            ..hazard(
                "a lower limit",
                |_| {},
                |(_, step)| Some((if step == Revert { "warning" } else { "--force" }, "lowers the memory limit")),
            )
        },
        hazard("an autoscaler", add_autoscaler, |way| {
            unless_restart(way, Some(("--force", "VerticalPodAutoscaler vpa")))
        }),
        hazard(
            "unreadable pods",
            |observed| observed.all_pods = Part::Unknown,
            |way| force_unless_resize(way, "pods of all namespaces", "pods of all namespaces"),
        ),
        hazard(
            "unreadable quotas",
            |observed| namespace(observed).quotas = Part::Unknown,
            |way| force_unless_resize(way, "resourcequotas", "resourcequotas"),
        ),
        hazard(
            "unreadable LimitRanges",
            |observed| namespace(observed).limit_ranges = Part::Unknown,
            |way| unless_restart(way, force_unless_resize(way, "limitranges", "limitranges")),
        ),
        hazard(
            "unreadable autoscalers",
            |observed| namespace(observed).autoscalers = Part::Unknown,
            |way| unless_restart(way, Some(("--force", "verticalpodautoscalers"))),
        ),
        Hazard {
            priority_class: "system-node-critical",
            ..hazard(
                "unreadable pods beside a critical agent",
                |observed| observed.all_pods = Part::Unknown,
                |_| Some(("--force", "pods of all namespaces")),
            )
        },
        hazard("unreadable policies", hide_policies, |way| match way {
            // Exact amounts for the running pods depend on no stored rule, and we leave no policy on DaemonSets that we write.
            (_, Resize | Restart) | (Some(OneSize | Split), _) => None,
            (Some(Policy), _) => Some(("refused", "a policy sizes agent")),
            _ => Some(("--force", "cannot tell")),
        }),
    ];
    let mut failures = Vec::new();
    for (way, hazard) in ways().flat_map(|way| hazards.iter().map(move |hazard| (way, hazard))) {
        let mut observed = world(way, hazard.after, hazard.priority_class).observed();
        (hazard.add)(&mut observed);
        let risks = plan(&request(way.1, hazard.after), &observed).risks;
        let level = |flag: Option<_>| flag.map_or("refused", Consent::flag);
        let obstacles: Vec<_> = risks.obstacles.iter().map(|it| (level(it.flag), &it.message)).collect();
        let is_right = match (hazard.verdict)(way) {
            None => obstacles.is_empty(),
            Some(("warning", words)) => obstacles.is_empty() && risks.warnings.iter().any(|it| it.contains(words)),
            Some((level, words)) => {
                matches!(obstacles[..], [(found, message)] if found == level && message.contains(words))
            }
        };
        if !is_right {
            failures.push(format!("{} on the way {way:?}: {obstacles:?} {:?}", hazard.name, risks.warnings));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
