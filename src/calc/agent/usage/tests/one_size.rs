//! An agent that may have no groups.

use serde_json::json;

use super::fleet::{FLAT, Fleet, MI, PER_CORE};
use crate::calc::agent::usage::report::Verdict;
use crate::calc::agent::usage::room::FreeRoom;
use crate::model::usage::PerResource;

/// The smallest nodes have 4Gi, and the largest need about 6.1Gi.
fn steep() -> Fleet {
    Fleet::new(|cores, _| (20.0 + 10.0 * cores, 100.0 + 64.0 * cores))
}

/// With this many MiB free on the first of the smallest nodes.
fn pinned(mut fleet: Fleet, free: i64) -> Fleet {
    let mut room = FreeRoom::new(&fleet.nodes, &[]);
    room.take("c2-0", PerResource { cpu: 0, memory: (4096 - free) << 20 });
    fleet.options.room = Some(room);
    fleet.set_previous(&json!({"version": 3, "split": false}));
    fleet
}

fn installed(fleet: Fleet) -> Fleet {
    let [cpu, memory, limit] = fleet.size("c2-0");
    let requests = json!({"cpu": format!("{cpu}m"), "memory": format!("{memory}Mi")});
    fleet.with_resources(json!({"requests": requests, "limits": {"memory": format!("{limit}Mi")}}))
}

#[test]
fn the_limit_is_for_the_largest_node_and_the_request_for_most() {
    let fleet = pinned(steep().limited_to(3000), 4096);
    let (result, [_, request, limit]) = (fleet.recommend(), fleet.size("c96-0"));
    assert_eq!((result.summary.verdict, result.summary.group_by), (Verdict::Starved, None));
    assert!((600..700).contains(&request) && limit > 6244, "{request} {limit}");
    let groups = result.against_groups.unwrap();
    assert!(groups.groups == 6 && groups.nodes_above_request == 9 && groups.extra_monthly_cost < 0.0, "{groups:?}");
    assert_eq!((&fleet.config()["split"], &fleet.config()["agents"]["agent"]["split"]), (&json!(false), &json!(false)));

    let next_week = installed(fleet).recommend().summary;
    assert_eq!((next_week.verdict, next_week.needs_action), (Verdict::Fine, false));
}

#[test]
fn a_request_takes_no_more_than_the_fullest_node_has() {
    for (free, expected, warning) in [
        (300, 300, "there is no more room on c2-0"),
        (64, 64, "there is no more room on c2-0"),
        // So little more is not worth a restart.
        (80, 64, "there is no more room on c2-0"),
        // Today's pod does not fit there either.
        (10, 670, "too little free memory for its pod on c2-0"),
    ] {
        let fleet = pinned(steep().limited_to(3000), free);
        assert!((expected..expected + 10).contains(&fleet.size("c8-0")[1]), "{free}: {:?}", fleet.size("c8-0"));
        fleet.assert_warns(warning);
        let next_week = installed(fleet).recommend().summary;
        assert_eq!((next_week.verdict == Verdict::Fine, next_week.needs_action), (free == 10, false), "{free}");
    }
}

#[test]
fn a_surge_and_an_init_container_take_room_too() {
    let mut surging = pinned(steep().limited_to(3000), 600);
    surging.daemon_set["spec"]["updateStrategy"] = json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}});
    assert_eq!(surging.size("c8-0")[1], 300);

    // The sidecar runs beside the init container that follows it.
    let mut fleet = pinned(steep().limited_to(3000), 900);
    let spec = &mut fleet.daemon_set["spec"]["template"]["spec"];
    let mut sidecar = std::mem::replace(&mut spec["containers"][0], json!({"name": "main", "image": "a"}));
    sidecar["restartPolicy"] = "Always".into();
    spec["initContainers"] =
        json!([sidecar, {"name": "init", "image": "a", "resources": {"requests": {"memory": "500Mi"}}}]);
    assert_eq!(fleet.config()["agents"]["agent"]["containers"]["app"]["requests"]["memory"], "400Mi");
}

#[test]
fn where_the_room_is_not_known_a_patch_raises_no_request() {
    let mut fleet = steep().limited_to(3000);
    (fleet.options.has_one_size, fleet.options.trusts_room) = (true, false);
    assert_eq!(fleet.size("c2-0")[1], 64);
    fleet.assert_warns("the room on the nodes is not known");
}

#[test]
fn usage_that_does_not_follow_the_node_is_covered_everywhere() {
    let (free, pinned) = (Fleet::new(FLAT), pinned(Fleet::new(FLAT), 4096));
    assert_eq!(pinned.size("c2-0"), free.size("c2-0"));
    assert!(pinned.recommend().against_groups.is_none());
}

#[test]
fn a_guaranteed_pod_stays_so_only_if_its_limit_suits_every_node() {
    let guaranteed = json!({"limits": {"cpu": "100m", "memory": "64Mi"}});
    let flat = pinned(Fleet::new(FLAT).with_resources(guaranteed), 4096).size("c2-0");
    assert_eq!(flat[1], flat[2]);
    let fleet =
        pinned(steep().limited_to(3000).with_resources(json!({"limits": {"cpu": "2", "memory": "3000Mi"}})), 4096);
    let [_, request, limit] = fleet.size("c2-0");
    assert!(request < 1024 && limit > 6244, "{request} {limit}");
    fleet.assert_warns("become Burstable");
}

#[test]
fn the_cost_of_ending_kills_is_apart_from_the_saving() {
    let result = Fleet::new(PER_CORE).limited_to(700).recommend();
    let added = result.containers[0].groups[5].memory.recommended_request.unwrap() as f64 / MI - 64.0;
    assert!((result.cost.ending_kills - 3.0 * added / 1024.0 * 0.004237 * 730.0).abs() < 0.01, "{:?}", result.cost);
    assert!(result.cost.saving > 0.0 && result.cost.other_growth > 0.0);
    assert_eq!(result.summary.monthly_cost_change, Some(result.cost.net()));
}
