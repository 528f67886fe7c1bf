//! `recommend`: what each agent should get, from what it has used.

mod chart;
mod detail;
mod formats;
mod html;
mod patch;
mod report;
mod since;
mod summary;
mod text;
mod values;

use anyhow::Result;

use self::patch::SizedAgent;
use self::report::Report;
use super::agent::input::daemon_set_name;
use super::agent::observe::read_autoscalers;
use super::agent::policies;
use super::usage::{self, AgentsWithUsage};
use crate::calc::agent::installed::autoscalers;
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::report::{Recommendation, Verdict};
use crate::calc::agent::usage::section;
use crate::calc::risks::about;
use crate::cli::recommend::{ChartArgs, RecommendArgs, ReportFormat};
use crate::error::problem;
use crate::files::chart::Chart;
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
    let chart = open_chart(args).await?;
    let scope = source.scope(args.all_namespaces);
    let (support, autoscalers) = tokio::try_join!(policies::support(source), read_autoscalers(source, scope))?;
    let AgentsWithUsage { agents, mut errors, nodes } =
        usage::read(source, scope, &names, support, &args.measure.usage).await?;
    let has_one_size = args.one_size || matches!(args.output, Some(ReportFormat::Patch | ReportFormat::Values));
    let trusts_room = args.force || !has_one_size;
    let options = Options {
        previous,
        has_one_size,
        trusts_room,
        ..usage::options(source, &args.measure, args.group_by.clone(), &nodes).await?
    };
    let (mut sized, mut results) = (Vec::new(), Vec::new());
    for ((agent, _), result) in agents.iter().zip(usage::recommend_all(source, &agents, &nodes, &options).await?) {
        match result {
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
    let usage = agents.iter().map(|(_, usage)| usage).rev().max_by_key(|usage| usage.window.seconds());
    if usage.is_none() {
        output::note(match args.all_namespaces {
            true => "There are no DaemonSets.".to_owned(),
            false => format!("There are no DaemonSets in the namespace {}. -A looks in all.", source.namespace()),
        });
    }
    let by_name = Vec::from_iter(sized.into_iter().zip(results.clone()));
    results.sort_by(Recommendation::worst_first);
    let mut warnings = text::warnings(&results);
    for (agent, _) in &agents {
        let autoscaler = autoscalers::describe(&agent.namespace, &agent.installed, autoscalers.known());
        warnings.extend(autoscaler.map(|autoscaler| about(agent.name(), &autoscaler)));
    }
    if !matches!(args.output, Some(ReportFormat::Markdown | ReportFormat::Html)) {
        warnings.iter().for_each(output::warn);
    }
    let report = usage.map(|usage| {
        let left_out = errors.iter().map(|error| format!("left out: {error:#}"));
        let warnings = left_out.chain(usage.warnings.iter().cloned()).chain(warnings).collect();
        Report { cluster: source.name(), namespace: scope, results: &results, usage, options: &options, warnings }
    });
    match (args.output, &report) {
        (Some(ReportFormat::Json), _) => formats::data(DataFormat::Json, &results, usage)?,
        (Some(ReportFormat::Yaml), _) => formats::data(DataFormat::Yaml, &results, usage)?,
        (Some(ReportFormat::Csv), _) => formats::csv(&results, names.len() == 1)?,
        (Some(ReportFormat::Config), _) => {
            options.previous.iter().filter_map(section::dropped_top_level).for_each(output::warn);
            let sections = by_name.iter().map(|(agent, result)| (*agent, result.section.as_ref()));
            formats::config(&section::config(sections, args.all_namespaces, &options).document(), &results)?;
        }
        // An empty file in Git would take the sizes from last time away.
        (Some(ReportFormat::Patch | ReportFormat::Values | ReportFormat::Html), None) => return Ok(Outcome::Failed),
        (Some(ReportFormat::Patch | ReportFormat::Values), Some(_)) => {
            let all = by_name.iter().map(|(agent, result)| SizedAgent::new(agent, result, &nodes));
            let all = all.collect::<Result<Vec<_>>>()?;
            let (left_out, printed) = match &chart {
                Some(chart) => values::print(chart, &all, &nodes, args, source).await?,
                None => patch::print(&all, &nodes, source, args.force).await?,
            };
            errors.extend(left_out);
            results = printed.into_iter().cloned().collect();
        }
        (Some(ReportFormat::Html), Some(report)) => html::print(report)?,
        (Some(ReportFormat::Markdown), Some(report)) => show(Page::Markdown, report, args)?,
        (None, Some(report)) => show(Page::Terminal, report, args)?,
        (None | Some(ReportFormat::Markdown), None) => {}
    }
    if args.exit_code && results.iter().any(|result| result.summary.verdict == Verdict::TooLittleData) {
        output::warn("the exit code says nothing about the agents with too little data");
    }
    errors.iter().for_each(output::error);
    let needs_action = args.exit_code && results.iter().any(|result| result.summary.needs_action);
    Ok(if errors.is_empty() { Outcome::found_if(needs_action) } else { Outcome::Failed })
}

/// The chart is read first, since usage takes longer.
async fn open_chart(args: &RecommendArgs) -> Result<Option<Chart>> {
    let ChartArgs { chart: Some(name), chart_version, values, .. } = &args.chart else { return Ok(None) };
    if args.output != Some(ReportFormat::Values) {
        return Err(problem("--chart is only for -o values", "add -o values"));
    }
    Chart::open(name, chart_version.as_deref(), values).await.map(Some)
}

fn show(page: Page, report: &Report, args: &RecommendArgs) -> Result<()> {
    let Report { results, usage, options, .. } = *report;
    if page == Page::Markdown {
        page.title(output::style::PLAIN, &report.title())?;
        page.paragraph(&[report.subtitle()])?;
        page.statements(&text::totals(results))?;
        output::print("\n")?;
    }
    match results {
        [only] => detail::show(page, only, usage)?,
        all => summary::show(page, all, args.all_namespaces)?,
    }
    page.paragraph(&text::method(usage, options))?;
    match page {
        Page::Markdown => page.list(report.warnings.iter().cloned())?,
        Page::Terminal => text::next_step(results, args).into_iter().for_each(output::note),
    }
    Ok(())
}
