//! A model of kube-scheduler's default profile: the nodes on which it might put the replacement of an evicted pod.
//!
//! [`Scheduler`] holds what is on each node. [`Incoming`] is all that can be worked out once for a kind of pod.
//! A [`Cycle`] is one attempt to place it: filter, score, then pick.

mod affinity;
mod amounts;
mod cycle;
mod images;
mod incoming;
mod sampling;
mod scores;
mod spread;
mod standing;
mod state;
mod surroundings;
mod topology;
mod volumes;

pub use cycle::{Cycle, Moment};
pub use incoming::{Incoming, NewPod};
pub use standing::Standing;
pub use state::Scheduler;
pub use topology::ZONE;

/// A position in the snapshot's nodes.
pub type NodeId = usize;
