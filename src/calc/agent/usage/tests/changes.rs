//! Finding the last change of sizes in what a store has seen.

use serde_json::json;

use super::fleet::{FLAT, Fleet};
use crate::calc::agent::usage::change::found::Placed;
use crate::calc::agent::usage::change::in_store::{self, Amount, Side, Sighting};
use crate::model::resources::MEMORY;

const HOUR: i64 = 3600;

/// The node, the pod, its memory request in MiB or 0 for none, and the last hour in which it had that.
type Seen = (&'static str, &'static str, i64, i64);

/// The hours in which the change started and ended, and the MiB that the 18 nodes reserved before it.
fn find(seen: &[Seen]) -> Option<[i64; 3]> {
    let fleet = Fleet::new(FLAT).with_resources(json!({"requests": {"memory": "100Mi"}}));
    let sighting = |&(node, pod, mebibytes, hour): &Seen| Sighting {
        pod: pod.into(),
        node: node.into(),
        amount: (mebibytes > 0).then_some(Amount {
            container: 0,
            side: Side::Request,
            resource: MEMORY,
            value: mebibytes << 20,
        }),
        last: hour * HOUR,
    };
    let (agent, sightings) = (fleet.agent(), Vec::from_iter(seen.iter().map(sighting)));
    let change = in_store::find(&Placed::new(&agent, &fleet.nodes), &sightings, HOUR)?.change;
    Some([change.started / HOUR, change.ended / HOUR, change.reserved_before?.memory >> 20])
}

#[test]
fn a_change_is_another_size_on_the_same_node() {
    let cases: [(&str, &[Seen], _); 8] = [
        ("a restart", &[("c2-0", "a", 100, 5), ("c2-0", "b", 100, 99)], None),
        ("a node of another size has left", &[("gone", "a", 900, 5), ("c2-0", "b", 100, 99)], None),
        ("a new pod", &[("c2-0", "a", 50, 5), ("c2-0", "b", 100, 99)], Some([5, 6, 1650])),
        ("in place", &[("c2-0", "a", 50, 5), ("c2-0", "a", 100, 99)], Some([5, 6, 1650])),
        ("a first request", &[("c2-0", "a", 0, 5), ("c2-0", "b", 100, 99), ("c2-0", "b", 0, 99)], Some([5, 6, 1500])),
        (
            "the later of two",
            &[("c2-0", "a", 10, 5), ("c2-0", "b", 50, 40), ("c2-0", "c", 100, 99)],
            Some([40, 41, 1650]),
        ),
        (
            "a slow rollout",
            &[("c2-0", "a", 50, 5), ("c2-0", "b", 100, 99), ("c4-0", "c", 50, 9), ("c4-0", "d", 100, 99)],
            Some([5, 10, 1500]),
        ),
        (
            "an earlier change to another group",
            &[("c2-0", "a", 50, 5), ("c2-0", "b", 100, 99), ("c4-0", "c", 200, 50), ("c4-0", "d", 100, 99)],
            Some([50, 51, 2100]),
        ),
    ];
    for (name, seen, expected) in cases {
        assert_eq!(find(seen), expected, "{name}");
    }
}
