//! A model of kube-scheduler's default profile: the nodes on which it might put the replacement of an evicted pod.
//!
//! [`Scheduler`] holds what is on each node. [`PreparedPod`] holds what can be worked out once for a pod template.
//! A [`Cycle`] is one attempt to place such a pod: filter, score, then pick. "Upstream" names the code in
//! kube-scheduler that an item follows.

mod affinity;
mod amounts;
mod cycle;
mod eligibility;
mod images;
mod listers;
mod new_pod;
mod prepared;
mod sampling;
mod scores;
mod spread;
mod state;
mod topology;
mod view;
mod volumes;

pub use cycle::Cycle;
pub use eligibility::Eligibility;
pub use new_pod::NewPod;
pub use prepared::PreparedPod;
pub use state::Scheduler;
pub use topology::{NodeId, ZONE};
pub use view::Scenario;
