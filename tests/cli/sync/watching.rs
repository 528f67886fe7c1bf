//! `sync-nodes --watch`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;

use serde_json::json;

use super::machines::*;
use crate::support::objects::INSTANCE_TYPE;
use crate::support::{Lab, eventually};

struct Watching {
    child: Child,
    log: PathBuf,
}

impl Watching {
    fn start(lab: &Lab, flags: &str) -> Self {
        let log = lab.path().join("log");
        let file = File::create(&log).unwrap();
        let mut command = lab.command(&format!("sync-nodes --instances list --watch --yes {flags}"));
        let watching = Self { child: command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap(), log };
        watching.until("Watching for changes");
        watching
    }

    fn times(&self, text: &str) -> usize {
        fs::read_to_string(&self.log).unwrap().matches(text).count()
    }

    fn until(&self, text: &str) {
        eventually(&format!("it says {text:?}"), || self.times(text) > 0);
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

mod live {
    use super::*;

    #[test]
    fn a_new_node_is_initialized_and_an_idle_cluster_causes_no_writes() {
        let lab = lab_with(&[new_node(1)]);
        lab.write("list", running([1, 2]));
        let watching = Watching::start(&lab, "");
        lab.api.create(&new_node(2));
        watching.until("node/node-2 initialized");
        assert!(!is_uninitialized(&lab, 1) && !is_uninitialized(&lab, 2));
        drop(watching);

        let writes = lab.writes_during(|| {
            let watching = Watching::start(&lab, "--interval 1s");
            eventually("three more passes begin", || watching.times("Running again") >= 3);
            assert_eq!(watching.times("2 in sync"), 1);
        });
        assert_eq!(writes, [""; 0]);
    }

    #[test]
    fn a_changed_file_is_reloaded_and_a_broken_one_leaves_the_last_good_one_but_deletes_nothing() {
        let lab = lab_with(&[new_node(1)]);
        lab.write("list", running([1]));
        let watching = Watching::start(&lab, "--prune");
        let changed = running([1, 2]).replace("m5.large", "m5.xlarge");
        lab.write("list", &changed);
        watching.until("node/node-1 configured");

        lab.write("list", &changed[..99]);
        watching.until("list is cut off");
        lab.api.create(&aws_node(3, "Unknown"));
        lab.api.create(&new_node(2));
        watching.until("node/node-2 initialized");
        watching.until("not listed; the listing is not whole");
        assert_eq!(lab.api.get(&node_path(2))["metadata"]["labels"][INSTANCE_TYPE], json!("m5.xlarge"));
        assert_eq!(names(&lab).len(), 3);

        lab.write("list", &changed);
        watching.until("node/node-3 deleted");
    }
}
