//! `sync-nodes --watch`.

use serde_json::json;

use super::machines::*;
use crate::support::objects::INSTANCE_TYPE;
use crate::support::running::Running;

/// The list names machines before their nodes join.
const WATCH: &str = "sync-nodes --instances list --assume-current --watch --yes";

mod live {
    use super::*;

    #[test]
    fn a_new_node_is_initialized_and_an_idle_cluster_causes_no_writes() {
        let lab = lab_with(&[new_node(1)]);
        lab.write("list", running([1, 2]));
        let watching = Running::start(&lab, WATCH);
        lab.api.create(&new_node(2));
        watching.says("node/node-2 initialized");
        assert!(!is_uninitialized(&lab, 1) && !is_uninitialized(&lab, 2));
        drop(watching);

        let writes = lab.writes_during(|| {
            let watching = Running::start(&lab, &format!("{WATCH} --interval 1s"));
            watching.says_times("Running again", 3);
            assert_eq!(watching.terminate().ok().stdout.matches("2 in sync").count(), 1);
        });
        assert_eq!(writes, [""; 0]);
    }

    #[test]
    fn a_changed_file_is_reloaded_and_a_broken_one_leaves_the_last_good_one_but_deletes_nothing() {
        let lab = lab_with(&[new_node(1)]);
        lab.write("list", running([1]));
        let watching = Running::start(&lab, &format!("{WATCH} --prune"));
        let changed = running([1, 2]).replace("m5.large", "m5.xlarge");
        lab.write("list", &changed);
        watching.says("node/node-1 configured");

        lab.write("list", &changed[..99]);
        watching.says("list is cut off");
        lab.api.create(&aws_node(3, "Unknown"));
        lab.api.create(&new_node(2));
        watching.says("node/node-2 initialized");
        watching.says("not listed; the listing is not whole");
        assert_eq!(lab.api.get(&node_path(2))["metadata"]["labels"][INSTANCE_TYPE], json!("m5.xlarge"));
        assert_eq!(names(&lab).len(), 3);

        lab.write("list", &changed);
        watching.says("node/node-3 deleted");
    }
}
