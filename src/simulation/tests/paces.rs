//! How the budget is shared, from made-up observations.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::calc::agent::delivery::split::render::Rendered;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::plan::object_change::ObjectChange;
use crate::calc::agent::plan::pace::{Budget, Decision, Pace, Rollout};
use crate::calc::agent::plan::progress::{GroupProgress, NodeProgress, NodeState};
use crate::calc::agent::rules::grouping::GroupKey;
use crate::model::kind;
use crate::simulation::cluster::{agent, rolling_update};

/// A DaemonSet that its controller has seen, with one letter for each node: `n` has a new pod, `o` an old one,
/// `x` none that is available, `f` an old one that fails, `d` is dead, and `a` is dead and abandoned.
fn group(name: &str, nodes: &str, pace: Pace, max_unavailable: &Value) -> GroupProgress {
    let mut object = agent("1", rolling_update(json!({"maxUnavailable": max_unavailable})));
    let count = |letters: &str| nodes.chars().filter(|letter| letters.contains(*letter)).count();
    let desired = count("noxf");
    object["metadata"]["name"] = name.into();
    object["status"] = json!({
        "observedGeneration": 1, "desiredNumberScheduled": desired,
        "updatedNumberScheduled": count("nx"), "numberAvailable": count("no"),
    });
    let node = |(number, letter): (usize, char)| NodeProgress {
        name: format!("{name}{number}"),
        is_ready: !"da".contains(letter),
        state: match letter {
            'n' => NodeState::UpToDate,
            'o' => NodeState::Outdated,
            'f' => NodeState::OutdatedAndUnavailable,
            'a' => NodeState::Abandoned,
            _ => NodeState::Unavailable,
        },
        cause: String::new(),
    };
    let daemon_set = DaemonSet::new(pace.impose(&object, false)).unwrap();
    GroupProgress { daemon_set, nodes: nodes.chars().enumerate().map(node).collect(), desired }
}

/// The groups `a`, `b` and so on, just after a handover has written them as `OnDelete`.
struct Scene {
    rollout: Rollout,
    max_unavailable: Value,
    paces: Vec<Pace>,
    observed: Vec<GroupProgress>,
}

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

impl Scene {
    fn new(groups: usize, max_unavailable: Value, budget: usize, failing_before: &[&str]) -> Self {
        let change = |name: &&str| {
            let daemon_set = group(name, "", Pace::AsWritten, &max_unavailable).daemon_set;
            let mut change = ObjectChange::new(kind::DAEMON_SET, None, Some(daemon_set.object.clone()));
            let group = Some(GroupKey::Value((*name).to_owned()));
            change.rendered =
                Some(Rendered { group, nodes: Vec::new(), allocatable: None, sizes: Vec::new(), daemon_set });
            change.is_held_first = true;
            change
        };
        let changes: Vec<ObjectChange> = NAMES[..groups].iter().map(change).collect();
        let failing_before: BTreeSet<String> = failing_before.iter().map(|name| (*name).to_owned()).collect();
        let rollout = Rollout::new(&changes, &[], Some(Budget { pods: budget, surges: false }), failing_before);
        Self { rollout, max_unavailable, paces: vec![Pace::Held; groups], observed: Vec::new() }
    }

    /// Shows it one word for each group. Returns each group's pace afterwards: a number, `own`, or `-` if it is held.
    fn look(&mut self, groups: &str, has_waited: bool) -> String {
        let words = groups.split(' ').zip(NAMES).zip(&self.paces);
        self.observed = words.map(|((nodes, name), pace)| group(name, nodes, *pace, &self.max_unavailable)).collect();
        let decisions = self.rollout.next(&self.observed, has_waited);
        self.write(decisions)
    }

    fn write(&mut self, decisions: Vec<Decision>) -> String {
        for decision in decisions {
            if let Decision::Write { name, pace, .. } = decision {
                self.paces[NAMES.iter().position(|known| *known == name).unwrap()] = pace;
            }
        }
        let word = |pace: &Pace| match pace {
            Pace::Held => "-".to_owned(),
            Pace::Allowed(pods) => pods.to_string(),
            Pace::AsWritten => "own".to_owned(),
        };
        self.paces.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn the_budget_is_used_in_full_and_never_exceeded() {
    /// What the pods are like, and then the paces that follow.
    type Look = (&'static str, &'static str);
    let cases: [(&str, Value, usize, &[Look]); 10] = [
        ("one at a time", json!(1), 1, &[("oo oo", "own -"), ("nx oo", "own -"), ("nn oo", "own own")]),
        ("small groups roll side by side", json!(4), 4, &[("o o o oooo", "own own own 1")]),
        ("a group may use the whole budget", json!("10%"), 4, &[("oooooo oooooo", "4 -")]),
        (
            "what one group no longer needs goes to the next",
            json!("10%"),
            4,
            &[("oooooo oooooo", "4 -"), ("nnnnxx oooooo", "own 2"), ("nnnnnn xxoooo", "own 4")],
        ),
        ("a dead node takes its share", json!("25%"), 3, &[("oood oooo", "3 -")]),
        ("so does one that its controller no longer counts", json!(3), 3, &[("oooa oooo", "2 -")]),
        ("a node that lacks its agent elsewhere slows a group down", json!(3), 3, &[("oooo nx", "2 own")]),
        (
            "a pod that fails in a finished group pauses the others",
            json!(1),
            1,
            &[("n oooo", "own own"), ("x nooo", "own -"), ("n nooo", "own own")],
        ),
        ("a broken template keeps the budget spent", json!(2), 2, &[("o ooo oo", "own 1 -"), ("x xoo oo", "own 1 -")]),
        ("a failing pod is replaced at once, since that may cure it", json!(1), 1, &[("oo fo", "- own")]),
    ];
    for (name, max_unavailable, budget, looks) in cases {
        let mut scene = Scene::new(looks[0].0.split(' ').count(), max_unavailable, budget, &[]);
        for (pods, paces) in looks {
            assert_eq!(scene.look(pods, false), *paces, "{name}: {pods}");
        }
    }
}

#[test]
fn only_dead_nodes_and_earlier_failures_are_not_waited_for() {
    for (pods, failing_before, has_waited, is_done) in [
        ("nn nn", None, false, true),
        ("nd nn", None, false, true),
        ("nx nn", None, true, false),
        ("nx nn", Some("a1"), false, false),
        ("nx nn", Some("a1"), true, true),
        ("nx no", Some("a1"), true, false),
        // Nothing shows that the new template works.
        ("x d", Some("a0"), true, false),
    ] {
        let mut scene = Scene::new(2, json!(3), 3, failing_before.as_slice());
        scene.look(pods, has_waited);
        scene.look(pods, has_waited);
        assert_eq!(
            scene.rollout.is_done(&scene.observed, has_waited),
            is_done,
            "{pods} {failing_before:?} {has_waited}"
        );
    }
}

#[test]
fn after_a_stall_a_group_gets_its_own_strategy_only_if_that_holds_it_too() {
    let mut scene = Scene::new(3, json!("25%"), 2, &["a0"]);
    assert_eq!(scene.look("xooo oooo oooo", false), "2 - -");
    assert_eq!(scene.look("xxoo oooo oooo", true), "2 - -");
    assert!(!scene.rollout.is_blocked_by_earlier_failures(&scene.observed));
    let decisions = scene.rollout.release_blocked(&scene.observed);
    assert_eq!(scene.write(decisions), "own - -");
}
