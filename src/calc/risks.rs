//! What the user should know before a change, and what needs their consent.

use serde::{Serialize, Serializer};

use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::exact;
use crate::model::resources::MEMORY;
use crate::model::words::some_of;

/// A flag with which the user accepts a risk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consent {
    Force,
    ForceConflicts,
    SyncPaused,
    /// This one is never simply given. A value that is high enough removes the obstacle.
    MaxUnavailable,
}

impl Consent {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Force => "--force",
            Self::ForceConflicts => "--force-conflicts",
            Self::SyncPaused => "--sync-paused",
            Self::MaxUnavailable => "--max-unavailable",
        }
    }

    /// The consents whose flags are set.
    pub fn given(flags: impl IntoIterator<Item = (Self, bool)>) -> Vec<Self> {
        flags.into_iter().filter_map(|(consent, is_set)| is_set.then_some(consent)).collect()
    }
}

impl Serialize for Consent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.flag())
    }
}

/// A reason not to go ahead.
#[derive(Clone, Debug, Serialize)]
pub struct Obstacle {
    pub message: String,
    pub hint: String,
    /// The flag that lets the change go ahead all the same, if there is one.
    pub flag: Option<Consent>,
}

#[derive(Clone, Debug, Default)]
pub struct Risks {
    pub warnings: Vec<String>,
    pub obstacles: Vec<Obstacle>,
    /// What would keep a new pod from running, whoever installs the sizes. Each is an obstacle or a warning too.
    pub misfits: Vec<String>,
}

impl Risks {
    pub fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    /// Stops the change unless the user gives this consent.
    pub fn require(&mut self, consent: Consent, message: String, hint: impl Into<String>) {
        self.obstacles.push(Obstacle { message, hint: hint.into(), flag: Some(consent) });
    }

    /// Stops the change, whatever flags are given.
    pub fn refuse(&mut self, message: String, hint: impl Into<String>) {
        self.obstacles.push(Obstacle { message, hint: hint.into(), flag: None });
    }

    pub fn extend(&mut self, other: Self) {
        self.warnings.extend(other.warnings);
        self.obstacles.extend(other.obstacles);
        self.misfits.extend(other.misfits);
    }

    /// Starts each message with the agent's name, unless it does so already. A run may cover several agents.
    pub fn name(&mut self, agent: &str) {
        let obstacles = self.obstacles.iter_mut().map(|obstacle| &mut obstacle.message);
        self.warnings
            .iter_mut()
            .chain(obstacles)
            .chain(&mut self.misfits)
            .for_each(|message| *message = about(agent, message));
    }

    /// For a client dry run, which shows a plan even where the server would not let it run.
    pub fn turn_refusals_into_warnings(&mut self) {
        let refusals = self.obstacles.extract_if(.., |obstacle| obstacle.flag.is_none());
        self.warnings.extend(refusals.map(|obstacle| format!("{}, so a real run is refused", obstacle.message)));
    }

    pub fn requires(&self, consent: Consent) -> bool {
        self.obstacles.iter().any(|obstacle| obstacle.flag == Some(consent))
    }

    /// The obstacles that these consents do not remove.
    pub fn standing(&self, given: &[Consent]) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(|obstacle| obstacle.flag.is_none_or(|flag| !given.contains(&flag)))
    }

    pub fn is_refused(&self) -> bool {
        self.obstacles.iter().any(|obstacle| obstacle.flag.is_none())
    }

    /// `lowered` names the objects whose memory limit falls.
    pub fn require_force_for_lower_limits(&mut self, lowered: impl IntoIterator<Item = String>) {
        let listed = some_of(lowered);
        if !listed.is_empty() {
            let hint =
                "a container that needs more gets killed: check its usage, then pass --force or keep a higher limit";
            self.require(Consent::Force, format!("this lowers the memory limit of {listed}"), hint);
        }
    }
}

pub fn about(agent: &str, message: &str) -> String {
    let starts_with_name = message.strip_prefix(agent).is_some_and(|rest| rest.starts_with([' ', ':', '-']));
    if starts_with_name { message.to_owned() } else { format!("{agent}: {message}") }
}

/// Describes each memory limit that falls, such as `app: 1Gi to 180Mi`. No limit is the highest of all.
pub fn lowered_limits(before: &PodSpec, after: &PodSpec) -> Vec<String> {
    let lowered = |container: &Container| {
        let (old, new) =
            (before.container(&container.name)?.resources.limit(MEMORY), container.resources.limit(MEMORY)?);
        let text = old.map_or("unlimited".into(), |old| exact(MEMORY, old));
        old.is_none_or(|old| new < old).then(|| format!("{}: {text} to {}", container.name, exact(MEMORY, new)))
    };
    after.all_containers().filter_map(lowered).collect()
}
