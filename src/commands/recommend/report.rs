//! What the reports for people share: a terminal's, Markdown and HTML.

use super::since;
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::report::Recommendation;
use crate::model::usage::AgentUsage;
use crate::model::words::count;

pub struct Report<'a> {
    pub cluster: String,
    /// `None` for all namespaces.
    pub namespace: Option<&'a str>,
    /// Worst first.
    pub results: &'a [Recommendation],
    /// That of the agent with the longest window.
    pub usage: &'a AgentUsage,
    pub options: &'a Options,
    /// These include the agents that could not be read.
    pub warnings: Vec<String>,
}

impl Report<'_> {
    pub fn title(&self) -> String {
        format!("DaemonSet sizes in {}", self.cluster)
    }

    pub fn subtitle(&self) -> String {
        let place = self.namespace.map_or("all namespaces".into(), |name| format!("the namespace {name}"));
        format!("{} in {place}, as of {}.", count(self.results.len(), "agent"), since::date(self.usage.window.end))
    }
}
