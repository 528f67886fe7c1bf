//! The control plane of the tests.

#[path = "../../tests/cli/support/api.rs"]
pub mod api;
#[path = "../../tests/cli/support/kubelet.rs"]
pub mod kubelet;
#[path = "../../tests/cli/support/objects.rs"]
pub mod objects;
#[path = "../../tests/cli/support/plane.rs"]
pub mod plane;
#[path = "../../tests/cli/support/prometheus.rs"]
pub mod prometheus;

use std::time::{Duration, Instant};

/// This waits longer than the tests do, because a server takes minutes to load 150,000 pods.
pub fn eventually(what: &str, mut check: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(15);
    while !check() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(500));
    }
}
