//! Deleting the Nodes of machines that are gone.

use serde_json::{Value, json};

use super::machines::*;
use crate::support::Lab;
use crate::support::api::Api;
use crate::support::objects::With;
use crate::support::proxy::Fault;

mod live {
    use super::*;

    const PRUNE: &str = "sync-nodes --instances list --prune --yes";

    #[test]
    fn a_failed_empty_or_cut_off_listing_deletes_nothing() {
        let lab = lab_with(&[aws_node(1, "Unknown"), aws_node(2, "Unknown"), aws_node(3, "True")]);
        let (whole, with_terminated) = (running([3]), reservations(&[aws(1, "terminated"), aws(3, "running")]));
        for (list, reason) in [
            (String::new(), "list is empty"),
            ("An error occurred (AuthFailure) when calling DescribeInstances".into(), "not a list of instances"),
            (running([]), "list lists no instance"),
            ("[]".into(), "list lists no instance"),
            ("providerID,zone\n".into(), "list lists no instance"),
            (whole[..whole.len() - 2].into(), "list is cut off"),
            (with_terminated.with(json!({"NextToken": "more"})).to_string(), "only a part of a longer listing"),
            (running([7, 8]), "holds none of these nodes"),
        ] {
            lab.write("list", list);
            lab.run(&format!("{PRUNE} --max-deletes 9")).exits(2).says(reason);
            assert_eq!(names(&lab).len(), 3, "{reason}");
        }
    }

    #[test]
    fn of_a_stopped_an_unlisted_and_a_terminated_instance_only_the_last_loses_its_node() {
        let lab =
            lab_with(&[aws_node(1, "Unknown"), aws_node(2, "True"), aws_node(3, "Unknown"), aws_node(4, "Unknown")]);
        let third = lab.api.get(&node_path(3));
        lab.write("list", reservations(&[aws(1, "stopped"), aws(3, "terminated")]).to_string());
        lab.run("sync-nodes --instances list --yes").ok().says("terminated; --prune would delete it");
        assert_eq!(names(&lab).len(), 4);
        lab.run(&format!("{PRUNE} --max-deletes 9"))
            .ok()
            .says("node/node-3 deleted")
            .says("lacks 1 Ready node (node-2)");
        assert_eq!(names(&lab), ["node-1", "node-2", "node-4"]);
        assert_eq!(events(&lab, &third), ["DeletingNode"]);
    }

    #[test]
    fn more_than_max_deletes_deletes_nothing_but_still_updates() {
        let lab = lab_with(&[aws_node(1, "Unknown"), aws_node(2, "Unknown"), new_node(3)]);
        lab.write("list", running([3]));
        lab.run(PRUNE).exits(2).says("2 nodes to delete, and --max-deletes is 1").says("node/node-3 initialized");
        assert_eq!(names(&lab).len(), 3);
        lab.run(&format!("{PRUNE} --max-deletes 2")).ok();
        assert_eq!(names(&lab), ["node-3"]);
    }

    /// Runs a prune, and calls `meddle` just before the first request with this method. The plan is made by then.
    fn prune_with(lab: &Lab, method: &'static str, meddle: fn(&Api)) -> crate::support::Run {
        lab.clear();
        lab.api.create(&aws_node(1, "Unknown"));
        lab.api.create(&aws_node(2, "True"));
        let (api, mut meddle) = (lab.api.clone(), Some(meddle));
        let proxied = lab.behind(move |request| {
            if request.method() == method
                && let Some(meddle) = meddle.take()
            {
                meddle(&api);
            }
            Fault::None
        });
        proxied.write("list", running([2]));
        proxied.run(PRUNE)
    }

    #[test]
    fn whatever_changes_after_the_plan_keeps_the_node() {
        let recovers: fn(&Api) = |api| drop(api.patch(&format!("{}/status", node_path(1)), &readiness("True")));
        let is_replaced: fn(&Api) = |api| {
            api.delete(&node_path(1));
            api.create(&aws_node(1, "Unknown"));
        };
        let unlisted_node_joins: fn(&Api) = |api| drop(api.create(&aws_node(3, "True")));
        let lab = Lab::new();
        for (method, meddle, reason) in [
            ("PATCH", recovers, "kept after a second look: not listed; it is Ready"),
            ("DELETE", recovers, "kept after a second look: not listed; it is Ready"),
            ("PATCH", is_replaced, "deleted or replaced meanwhile"),
            ("DELETE", is_replaced, "deleted or replaced meanwhile"),
            ("PATCH", unlisted_node_joins, "also lacks 1 Ready node (node-3)"),
        ] {
            prune_with(&lab, method, meddle).ok().says("1 to delete").says(reason);
            assert_eq!(names(&lab)[0], "node-1", "{method}: {reason}");
        }
    }

    #[test]
    fn a_harmless_conflict_is_retried_and_only_planned_nodes_go() {
        let lab = Lab::new();
        let run = prune_with(&lab, "DELETE", |api| {
            api.patch(&node_path(1), &json!({"metadata": {"labels": {"touched": "yes"}}}));
            api.create(&aws_node(3, "Unknown"));
        });
        run.ok().says("node/node-1 deleted");
        assert_eq!(names(&lab), ["node-2", "node-3"]);
    }

    #[test]
    fn a_node_held_by_a_finalizer_is_deleted_once() {
        let finalizers = |list: Value| json!({"metadata": {"finalizers": list}});
        let lab =
            lab_with(&[aws_node(1, "Unknown").with(finalizers(json!(["example.com/hold"]))), aws_node(2, "True")]);
        lab.write("list", running([2]));
        lab.run(PRUNE).ok().says("once its finalizers allow");
        writes_nothing(&lab, || lab.run(PRUNE).ok().says("is already being deleted"));
        lab.api.patch(&node_path(1), &finalizers(Value::Null));
    }
}
