//! `recommend`: what each agent should get, from what it has used.

mod chart;
mod detail;
mod formats;
mod summary;
mod text;

use anyhow::Result;

use super::agent::input::daemon_set_name;
use super::agent::observe::read_autoscalers;
use super::agent::policies;
use super::usage::{self, AgentsWithUsage};
use crate::calc::agent::installed::autoscalers;
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::recommend::recommend;
use crate::calc::agent::usage::report::{Recommendation, Verdict};
use crate::calc::agent::usage::section;
use crate::calc::risks::about;
use crate::cli::recommend::{RecommendArgs, ReportFormat};
use crate::files::config;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::DataFormat;
use crate::output::page::Page;
use crate::source::Source;

/// An agent that cannot be read is reported as an error, and the others still get their sizes.
pub async fn run(args: &RecommendArgs, source: &Source) -> Result<Outcome> {
    let previous = args.config.as_ref().map(config::read).transpose()?;
    let names: Vec<&str> = args.live.iter().map(daemon_set_name).collect::<Result<_>>()?;
    let scope = source.scope(args.all_namespaces);
    let (support, autoscalers) = tokio::try_join!(policies::support(source), read_autoscalers(source, scope))?;
    let AgentsWithUsage { agents, mut errors, nodes } =
        usage::read(source, scope, &names, support, &args.measure.usage).await?;
    let options = Options { previous, ..usage::options(source, &args.measure, args.group_by.clone(), &nodes).await? };
    let (mut sized, mut results) = (Vec::new(), Vec::new());
    for (agent, usage) in &agents {
        match recommend(agent, usage, &nodes, &options) {
            Ok(result) => {
                sized.push(agent);
                results.push(result);
            }
            Err(error) => errors.push(error.context(format!("{}/{}", agent.namespace, agent.name()))),
        }
    }
    if results.is_empty() && !errors.is_empty() {
        errors.iter().for_each(output::error);
        return Ok(Outcome::Failed);
    }
    let sections = sized.into_iter().zip(results.iter().map(|result| result.section.as_ref()));
    let config = section::config(sections, args.all_namespaces, &options);
    if args.output == Some(ReportFormat::Config) {
        options.previous.iter().filter_map(section::dropped_top_level).for_each(output::warn);
    }
    results.sort_by(Recommendation::worst_first);

    let usage = agents.iter().map(|(_, usage)| usage).rev().max_by_key(|usage| usage.window.seconds());
    if usage.is_none() {
        output::note(match args.all_namespaces {
            true => "There are no DaemonSets.".to_owned(),
            false => format!("There are no DaemonSets in the namespace {}. -A looks in all.", source.namespace()),
        });
    }
    let mut warnings = text::warnings(&results);
    for (agent, _) in &agents {
        let autoscaler = autoscalers::describe(&agent.namespace, &agent.installed, autoscalers.known());
        warnings.extend(autoscaler.map(|autoscaler| about(agent.name(), &autoscaler)));
    }
    if args.output != Some(ReportFormat::Markdown) {
        warnings.iter().for_each(output::warn);
    }
    match (args.output, usage) {
        (Some(ReportFormat::Json), _) => formats::data(DataFormat::Json, &results, usage)?,
        (Some(ReportFormat::Yaml), _) => formats::data(DataFormat::Yaml, &results, usage)?,
        (Some(ReportFormat::Csv), _) => formats::csv(&results, names.len() == 1)?,
        (Some(ReportFormat::Config), _) => formats::config(&config.document(), &results)?,
        (None | Some(ReportFormat::Markdown), None) => {}
        (format, Some(usage)) => {
            let page = if format.is_some() { Page::Markdown } else { Page::Terminal };
            match &results[..] {
                [only] => detail::show(page, only, usage)?,
                all => summary::show(page, all, args.all_namespaces)?,
            }
            page.paragraph(&text::method(usage, &options))?;
            match page {
                Page::Markdown => page.list(usage.warnings.iter().cloned().chain(warnings))?,
                Page::Terminal => text::next_step(&results, args).into_iter().for_each(output::note),
            }
        }
    }
    if args.exit_code && results.iter().any(|result| result.summary.verdict == Verdict::TooLittleData) {
        output::warn("the exit code says nothing about the agents with too little data");
    }
    errors.iter().for_each(output::error);
    let needs_action = args.exit_code && results.iter().any(|result| result.summary.needs_action);
    Ok(if errors.is_empty() { Outcome::found_if(needs_action) } else { Outcome::Failed })
}
