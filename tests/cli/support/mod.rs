//! What the tests share.

pub mod api;
pub mod argo_cd;
pub mod cadvisor;
pub mod http;
pub mod kubelet;
pub mod lab;
pub mod objects;
pub mod plane;
pub mod port_forward;
pub mod prometheus;
pub mod proxy;
pub mod roles;
pub mod run;
pub mod running;
mod terminal;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub use lab::Lab;
pub use run::{Run, Sandbox};

/// Polls until `check` passes. The time limit is generous, because it only guards against a hang.
pub fn eventually(what: &str, mut check: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !check() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Checks every case, also after one has failed, and then names those that failed.
#[track_caller]
pub fn each<T: Debug>(cases: impl IntoIterator<Item = T>, check: impl Fn(T)) {
    let mut failed = Vec::new();
    for case in cases {
        let name = format!("{case:?}");
        if catch_unwind(AssertUnwindSafe(|| check(case))).is_err() {
            eprintln!("The failure above is in the case {name}.");
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "these cases failed: {}", failed.join(", "));
}
