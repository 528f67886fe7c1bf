//! A model of kube-scheduler's default profile: the nodes on which it might put the replacement of an evicted pod.
//!
//! [`Scheduler`] holds what is on each node. [`PreparedPod`] holds what can be worked out once for a pod template.
//! A [`Cycle`] is one attempt to place such a pod: filter, score, then pick. "Upstream" names the code in
//! kube-scheduler that an item follows.
//!
//! A large cluster needs thousands of cycles, so a cycle must not run the plugins on every node. `room` remembers the
//! resource scores, `cohorts` lets one node stand for many in the other plugins, and `label_index` finds what a
//! selector matches. For most nodes, a cycle only adds and compares small integers.

mod affinity;
mod amounts;
mod cohorts;
mod cycle;
mod eligibility;
mod images;
mod label_index;
mod listers;
mod new_pod;
mod prepared;
mod room;
mod sampling;
mod scores;
mod spread;
mod state;
mod topology;
mod version;
mod view;
mod volumes;

pub use cycle::Cycle;
pub use eligibility::Eligibility;
pub use label_index::SelectorIndex;
pub use new_pod::NewPod;
pub use prepared::PreparedPod;
pub use state::Scheduler;
pub use topology::{NodeId, ZONE};
pub use version::Version;
pub use view::Scenario;
