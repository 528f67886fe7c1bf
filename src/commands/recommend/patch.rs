//! `-o patch`, and the sized DaemonSets that `-o values` starts from too.

use anyhow::Result;

use super::formats::SIZES_FROM;
use crate::calc::agent::delivery::patch;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::report::Recommendation;
use crate::error::problem;
use crate::model::node::Node;
use crate::output::{self, data};

pub struct Sized<'a> {
    pub agent: &'a Agent,
    pub result: &'a Recommendation,
    /// Its DaemonSet with the one size.
    pub daemon_set: DaemonSet,
}

impl<'a> Sized<'a> {
    pub fn new(agent: &'a Agent, result: &'a Recommendation, nodes: &[Node]) -> Result<Self> {
        Ok(Self { agent, result, daemon_set: patch::sized(&agent.original, result.section.as_ref(), nodes)? })
    }

    /// Fails if a change to its manifest would not reach its pods.
    pub fn require_plain(&self) -> Result<()> {
        let Agent { installed, policies, pods, .. } = self.agent;
        let state = match policies.sizing().is_some() || pods.iter().any(health::was_sized) {
            true => "a policy sizes",
            false if installed.is_split() => "the rules that are stored with it size",
            false => return Ok(()),
        };
        Err(problem(
            format!("{state} {}, so one size in its manifest would not hold", installed.name),
            "print its sizes with -o config, or `revert` it first",
        ))
    }
}

/// An error for whatever an output lacks, and the results that it is about.
pub type Printed<'a> = (Vec<anyhow::Error>, Vec<&'a Recommendation>);

pub fn print<'a>(all: &[Sized<'a>]) -> Result<Printed<'a>> {
    let (mut patches, mut errors) = (Vec::new(), Vec::new());
    for sized in all {
        match sized.require_plain() {
            Ok(()) => {
                super::text::one_size_notes(sized.result).into_iter().for_each(output::note);
                patches.extend(patch::between(&sized.agent.original, &sized.daemon_set, &sized.agent.namespace));
            }
            Err(error) => errors.push(error),
        }
    }
    if !patches.is_empty() {
        output::print(&format!("{SIZES_FROM} It is a strategic merge patch.\n{}", data::yaml_documents(&patches)?))?;
    }
    Ok((errors, all.iter().map(|sized| sized.result).collect()))
}
