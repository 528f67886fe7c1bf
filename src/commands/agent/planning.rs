//! Gives `plan::make` what it needs: the parts of the cluster, and the server's answers to dry runs.

use std::collections::BTreeSet;

use anyhow::Result;

use super::ask::Server;
use super::observe::{self, LazyPart};
use crate::calc::agent::plan::answers::Answers;
use crate::calc::agent::plan::make;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::{RolloutOptions, Wanted};
use crate::calc::agent::review::{Review, overhead};
use crate::change::mode::Mode;
use crate::cluster::Cluster;
use crate::source::Source;

/// A plan, and the same plan as a person judges it.
pub struct Planned {
    pub plan: Plan,
    pub review: Review,
}

pub struct Planner<'a> {
    pub source: &'a Source,
    /// The server that is asked for dry runs.
    pub server: Option<&'a Cluster>,
    /// `diff` only compares. It makes do with what the user may read, and skips the checks before a run.
    pub is_for_diff: bool,
    options: RolloutOptions,
}

impl<'a> Planner<'a> {
    pub fn for_change(source: &'a Source, mode: Mode<'a>, options: RolloutOptions) -> Self {
        Self { source, server: mode.server(), is_for_diff: false, options }
    }

    /// For sizes that another tool will install. It sends no dry run.
    pub fn for_print(source: &'a Source) -> Self {
        Self { source, server: None, is_for_diff: false, options: RolloutOptions::default() }
    }

    pub fn for_diff(source: &'a Source) -> Self {
        Self { source, server: source.live(), is_for_diff: true, options: RolloutOptions::default() }
    }

    /// Each plan shows what else must be read or tried, so it is made again until it has no open question.
    /// `observed` has the nodes, and the DaemonSets and policies of the agents.
    pub async fn plan(&self, wanted: &[Wanted], observed: &mut Observed) -> Result<Vec<Planned>> {
        let is_checked = self.server.is_some() && !self.is_for_diff;
        observe::complete(self.source, observed, wanted, is_checked).await?;
        let server = self.server.map(|cluster| Server { cluster, is_for_diff: self.is_for_diff });
        let (mut answers, mut read) = (Answers { is_from_server: is_checked, ..Answers::default() }, BTreeSet::new());
        loop {
            let plans = make::plans(wanted, observed, &answers, self.options)?;
            if let Some(server) = &server
                && server.ask_about_objects(&plans, observed, &mut answers).await?
            {
                continue;
            }
            let unread = if self.is_for_diff { BTreeSet::new() } else { &needed_parts(&plans) - &read };
            observe::add(self.source, observed, &unread).await?;
            let has_asked = match server.as_ref().filter(|_| is_checked) {
                Some(server) => server.ask_about_pods(&plans, observed, &mut answers).await?,
                None => false,
            };
            if unread.is_empty() && !has_asked {
                let with_review = |plan| {
                    let overhead = overhead::describe(&plan, &observed.nodes.nodes, &observed.node_autoscalers);
                    Planned { review: Review { overhead, ..Review::of_plan(&plan, &observed.nodes) }, plan }
                };
                return Ok(plans.into_iter().map(with_review).collect());
            }
            read.extend(unread);
        }
    }
}

fn needed_parts(plans: &[Plan]) -> BTreeSet<LazyPart> {
    let of_plan = |plan: &Plan| {
        let namespace = || plan.diff.state.namespace.clone();
        [
            plan.needs_room().then_some(LazyPart::Room),
            (!plan.steps.is_empty()).then(|| LazyPart::Quotas(namespace())),
            plan.diff.handover.as_ref().map(|_| LazyPart::Adopters(namespace())),
        ]
    };
    plans.iter().flat_map(of_plan).flatten().collect()
}
