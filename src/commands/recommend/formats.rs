//! The output of `recommend` for programs: JSON, YAML, CSV and the config.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::FlowMap;

use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::report::{Evidence, Recommendation, Total};
use crate::model::usage::{AgentUsage, Window};
use crate::output::data::{DataFormat, yaml};
use crate::output::{self, listing, printable};

/// The first words of a file of sizes.
pub const SIZES_FROM: &str = "# Sizes from `kubectl nodeagent recommend`.";

#[derive(Serialize)]
struct Report<'a> {
    items: &'a [Recommendation],
    total: Total,
    source: Option<&'a str>,
    window: Option<Window>,
    percentile: Option<f64>,
    /// What the source has no series for.
    unknown: &'a [String],
    /// What the source has said about all of its data.
    warnings: &'a [String],
}

pub fn data(format: DataFormat, results: &[Recommendation], usage: Option<&AgentUsage>) -> Result<()> {
    format.print(&Report {
        items: results,
        total: Total::of(results),
        source: usage.map(|usage| usage.source.as_str()),
        window: usage.map(|usage| usage.window),
        percentile: usage.map(|usage| usage.percentile),
        unknown: usage.map_or(&[], |usage| &usage.unknown),
        warnings: usage.map_or(&[], |usage| &usage.warnings),
    })
}

#[derive(Serialize)]
struct GroupRow<'a> {
    namespace: &'a str,
    agent: &'a str,
    container: &'a str,
    #[serde(flatten)]
    group: &'a Evidence,
}

/// One row for each agent, or `in_detail` for each container and group.
pub fn csv(results: &[Recommendation], in_detail: bool) -> Result<()> {
    if !in_detail {
        return listing::print_csv(&Vec::from_iter(results.iter().map(|result| &result.summary)));
    }
    let mut rows = Vec::new();
    for Recommendation { summary, containers, .. } in results {
        for container in containers {
            let (namespace, agent) = (&*summary.namespace, &*summary.name);
            rows.extend(container.groups.iter().map(|group| GroupRow {
                namespace,
                agent,
                container: &container.name,
                group,
            }));
        }
    }
    listing::print_csv(&rows)
}

/// The file holds no date and no measurement, so that it changes only when a size does.
pub fn config(config: &Value, results: &[Recommendation]) -> Result<()> {
    for Recommendation { summary, section, .. } in
        results.iter().filter(|result| result.summary.recommended.is_none() || result.section.is_none())
    {
        let outcome = if section.is_some() { "keeps its rules" } else { "is left as it is" };
        let reason = if summary.reason.is_empty() { summary.verdict.text() } else { &summary.reason };
        output::note(format!("{} {outcome}: {}.", summary.name, printable(reason)));
    }
    for result in results.iter().filter(|result| result.against_groups.is_some()) {
        super::text::one_size_notes(result).into_iter().for_each(output::note);
    }
    output::print(&format!("{SIZES_FROM} A DaemonSet without a section is left alone.\n{}", yaml(&Tidy(config))?))
}

/// The keys of a config in reading order. The names of agents, groups and containers come after them, sorted.
const KEY_ORDER: [&str; 11] =
    ["version", "preset", "skip", "via", "split", "groupBy", "bands", "requests", "limits", "containers", "groups"];

/// A config with its keys in reading order, and each pair of CPU and memory on one line.
struct Tidy<'a>(&'a Value);

impl Serialize for Tidy<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(object) = self.0.as_object() else { return self.0.serialize(serializer) };
        if object.iter().all(|(key, value)| SIZED_RESOURCES.contains(&key.as_str()) && !value.is_object()) {
            return FlowMap(object).serialize(serializer);
        }
        let mut entries: Vec<_> = object.iter().map(|(key, value)| (key, Tidy(value))).collect();
        entries.sort_by_key(|(key, _)| KEY_ORDER.iter().position(|known| known == key).unwrap_or(KEY_ORDER.len()));
        serializer.collect_map(entries)
    }
}
