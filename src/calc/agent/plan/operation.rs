//! The operations that a plan is made of. Each one is a single write, the same write to many pods, or a wait.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;

use super::object_change::{Action, ObjectChange};
use crate::calc::agent::installed::history::Revision;
use crate::model::object::Json;
use crate::model::words::{length_of_time, some_of};

#[derive(Clone, Debug)]
pub enum Operation {
    /// Takes the agent's Lease, so that no other run changes the agent at the same time.
    AcquireLease,
    /// Fails if the cluster has changed, since the plan was made, in a way that makes the plan unsafe.
    RequireUnchanged,
    /// Adds these to the agent's history, so that `undo` can go back wherever the run ends.
    RecordRevisions(Vec<Revision>),
    /// Writes the object as it is wanted, with server-side apply.
    Apply(Rc<ObjectChange>),
    /// Writes a DaemonSet with `OnDelete` in place of its update strategy, so that it restarts no pod yet.
    ApplyHeld(Rc<ObjectChange>),
    /// Deletes the object. The garbage collector then deletes a DaemonSet's pods.
    Delete(Rc<ObjectChange>),
    /// Writes this DaemonSet, which has no pods and holds the journal and the original.
    StoreJournal(Rc<Value>),
    /// Waits until the DaemonSet controller has seen the journal's holder, which shows that the controller runs.
    WaitForController,
    /// Gives pods the labels of their next owner: the orphans, and the pods whose present owner would not mind.
    LabelPods,
    /// Fails if a controller has appeared that would adopt the pods. It notes which pods are about to be freed.
    RequireNoAdopter,
    /// Adds our finalizer to a DaemonSet. Once it is deleted, nothing else can then create another of its name.
    /// Fails if the server would not let us remove the finalizer again.
    HoldName(Rc<ObjectChange>),
    /// Deletes a DaemonSet and leaves its pods running.
    Orphan(Rc<ObjectChange>),
    /// Waits until the garbage collector has removed these DaemonSets from their pods' owner references.
    WaitForOrphans(Vec<Rc<ObjectChange>>),
    /// Deletes the ControllerRevisions of the deleted DaemonSets. A new one would adopt them, and `kubectl rollout
    /// undo` would then give it the wrong nodes.
    DeleteOrphanedRevisions,
    /// Waits for pods that are terminating. No DaemonSet adopts one, so it would start a second pod beside it.
    /// A pod that has outlasted one such wait is not waited for again.
    WaitForTerminatingPods,
    /// Removes our finalizer from a deleted DaemonSet, which then disappears.
    ReleaseName(Rc<ObjectChange>),
    /// Waits until every orphan that one of the agent's DaemonSets selects has been adopted.
    WaitForAdoption,
    /// Gives each pod of these DaemonSets that needs no restart the revision hash of its owner.
    MarkPodsUpToDate(Vec<Rc<ObjectChange>>),
    /// Fails if something else has adopted or deleted the freed pods, or has written one of the DaemonSets.
    RequireHandedOver,
    /// Gives the pods on these nodes their new size, within the budget, and leaves all others as they are.
    TryOnCanaries(Vec<String>),
    /// Watches the canaries for this long, and fails as soon as one restarts or is not ready.
    WatchCanaries(Duration),
    /// Watches all the pods whose limit has fallen, since the last of them have only just got it.
    WatchPods(Duration),
    /// Writes each of `changes` when the budget allows, and waits until their pods and those of `watched` are ready.
    /// [`super::pace`] decides when, and with which `maxUnavailable`.
    RollOut {
        changes: Vec<Rc<ObjectChange>>,
        watched: Vec<String>,
    },
    /// Waits until the dry run of a new pod shows that the policy is as wanted: in force, or gone.
    /// Fails if that pod has another size than the policy gave it.
    WaitForPolicy,
    /// Waits until the new guard refuses the original.
    WaitForGuard,
    /// Waits until the deleted guard no longer refuses the original.
    WaitForGuardRemoval,
    /// Resizes these pods in place, and any that were born with the wrong size since the plan was made.
    /// Waits until their kubelets have applied the new sizes.
    ResizePods(Vec<String>),
    /// Has these pods replaced within the budget. [`super::replacement`] decides when, and how.
    ReplacePods(Vec<String>),
    /// Fails if a pod does not have the size that the plan gives it.
    RequireSizes,
    /// Takes the annotations of a deleted policy off the pods.
    UnmarkPods,
    /// Deletes the DaemonSet that holds the journal.
    DeleteJournal,
    /// Takes these out of the agent's history.
    DeleteRevisions(Vec<Value>),
    DeleteLease,
}

impl Operation {
    /// The objects that are as wanted once this operation is done.
    pub fn completes(&self) -> &[Rc<ObjectChange>] {
        match self {
            Self::Apply(change) | Self::Delete(change) => std::slice::from_ref(change),
            Self::Orphan(change) if change.action == Action::Delete => std::slice::from_ref(change),
            Self::RollOut { changes, .. } => changes,
            _ => &[],
        }
    }

    /// The names of the pods that it resizes or replaces.
    pub fn pods(&self) -> &[String] {
        if let Self::ResizePods(pods) | Self::ReplacePods(pods) = self { pods } else { &[] }
    }

    /// The lines that it prints once it is done, such as `pod/name resized`.
    pub fn results(&self) -> Vec<String> {
        match self {
            Self::ResizePods(pods) => pods.iter().map(|pod| format!("pod/{pod} resized")).collect(),
            Self::ReplacePods(pods) => pods.iter().map(|pod| format!("pod/{pod} replaced")).collect(),
            _ => self.completes().iter().map(|change| change.result_line()).collect(),
        }
    }
}

/// Completes the sentence "the server refuses to ...".
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |changes: &[Rc<ObjectChange>]| some_of(changes.iter().map(|change| change.name()));
        let length = |length: &Duration| length_of_time(length.as_secs_f64() / 3600.0);
        match self {
            Self::AcquireLease => write!(f, "take the agent's Lease"),
            Self::RequireUnchanged => write!(f, "check that the plan still holds"),
            Self::RecordRevisions(_) => write!(f, "add the sizes to the agent's history"),
            Self::DeleteRevisions(_) => write!(f, "delete revisions from the agent's history"),
            Self::TryOnCanaries(nodes) => write!(f, "give the new size to the pods on {} first", some_of(nodes)),
            Self::WatchCanaries(time) => write!(f, "watch the canaries for {}", length(time)),
            Self::WatchPods(time) => write!(f, "watch the pods for {}", length(time)),
            Self::Apply(change) => write!(f, "write {}", change.reference()),
            Self::ApplyHeld(change) => write!(f, "write {} as OnDelete", change.reference()),
            Self::Delete(change) => write!(f, "delete {}", change.reference()),
            Self::StoreJournal(holder) => write!(f, "store the original in daemonset.apps/{}", holder.name()),
            Self::WaitForController => write!(f, "wait for the DaemonSet controller"),
            Self::LabelPods => write!(f, "label the pods for their next owner"),
            Self::RequireNoAdopter => write!(f, "check that nothing else would adopt the pods"),
            Self::RequireHandedOver => write!(f, "check that every pod has reached its owner"),
            Self::HoldName(change) => write!(f, "add a finalizer to {}", change.reference()),
            Self::Orphan(change) => write!(f, "delete {} and leave its pods running", change.reference()),
            Self::WaitForOrphans(changes) => write!(f, "wait until the pods of {} have no owner", names(changes)),
            Self::DeleteOrphanedRevisions => write!(f, "delete the old ControllerRevisions"),
            Self::WaitForTerminatingPods => write!(f, "wait for terminating pods"),
            Self::ReleaseName(change) => write!(f, "remove the finalizer from {}", change.reference()),
            Self::WaitForAdoption => write!(f, "wait until the pods are adopted"),
            Self::MarkPodsUpToDate(_) => write!(f, "mark the pods that need no restart as up to date"),
            Self::RollOut { changes, watched } if changes.is_empty() => write!(f, "wait for {}", some_of(watched)),
            Self::RollOut { changes, .. } => write!(f, "roll out {}", names(changes)),
            Self::WaitForPolicy => write!(f, "wait until a new pod gets the wanted size in a dry run"),
            Self::WaitForGuard => write!(f, "wait until the guard is in force"),
            Self::WaitForGuardRemoval => write!(f, "wait until the guard is gone"),
            Self::ResizePods(_) => write!(f, "resize the running pods in place"),
            Self::ReplacePods(pods) => write!(f, "replace {}", some_of(pods)),
            Self::RequireSizes => write!(f, "check that every pod has its size"),
            Self::UnmarkPods => write!(f, "take the policy's annotations off the pods"),
            Self::DeleteJournal => write!(f, "delete the stored journal"),
            Self::DeleteLease => write!(f, "delete the agent's Lease"),
        }
    }
}
