//! What every source of usage can do, and the steps at which one can fail.

use std::fmt;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use serde::Serialize;

use crate::calc::agent::usage::agent::Agent;
use crate::model::node::Node;
use crate::model::usage::AgentUsage;

/// The agents whose usage is wanted, and the cluster around them.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub agents: &'a [Agent],
    /// The namespace and the name of every DaemonSet beside them, whose past pods must be told from theirs.
    pub daemon_sets: &'a [(String, String)],
    /// Sorted by name.
    pub nodes: &'a [Node],
    /// Whether to look for the last change of each agent's sizes.
    pub finds_changes: bool,
}

pub trait UsageSource {
    /// The usage of each agent, in their order.
    fn read<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Vec<AgentUsage>>>;

    /// Takes every step with as little data as will do.
    fn check<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Checked>>;
}

/// What the steps have found.
pub struct Checked {
    pub source: String,
    /// Such as `the service proxy`.
    pub route: String,
    /// How far back its data reaches, in words.
    pub history: String,
}

/// The steps from nothing to usable data, in their order. An error has the one that failed as its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Finding,
    Reaching,
    LoggingIn,
    Labels,
    Retention,
}

impl Step {
    pub const ALL: [Self; 5] = [Self::Finding, Self::Reaching, Self::LoggingIn, Self::Labels, Self::Retention];

    pub fn name(self) -> &'static str {
        match self {
            Self::Finding => "finding",
            Self::Reaching => "reaching",
            Self::LoggingIn => "logging in",
            Self::Labels => "labels",
            Self::Retention => "retention",
        }
    }

    /// The error for a failure of this step.
    pub fn failed(self, message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
        crate::error::problem(message, hint).context(self)
    }

    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref().copied()
    }

    /// What an error says, without the step that it starts with.
    pub fn cause(error: &anyhow::Error) -> String {
        let causes = error.chain().skip(Self::of(error).is_some().into());
        causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Finding => "finding a source of usage failed",
            Self::Reaching => "reaching the source of usage failed",
            Self::LoggingIn => "logging in failed",
            Self::Labels => "the check of labels failed",
            Self::Retention => "the check of retention failed",
        })
    }
}
