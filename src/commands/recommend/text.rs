//! The phrases that the views of `recommend` share.

use crate::calc::agent::usage::causes::lifetime::BUSY_CPU;
use crate::calc::agent::usage::cost::DEFAULT_PRICES;
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::report::{Backtest, Finding, Recommendation, Verdict, in_words, rounded};
use crate::cli::recommend::RecommendArgs;
use crate::error::hint::{self, TypedFlags};
use crate::files::input::Input;
use crate::model::quantity::{approximate, exact};
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, PerResource};
use crate::model::words::{count, length_of_time, some_of};
use crate::output::style::{self, Style};

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Starved | Verdict::Leaking => style::BAD,
        Verdict::Undersized | Verdict::Oversized => style::CAUTION,
        Verdict::Fine => style::GOOD,
        Verdict::TooLittleData | Verdict::Skipped => style::FAINT,
    }
}

/// The headers for the typical usage and for what a request covers.
pub fn headers(usage: &AgentUsage, resource: &str) -> [String; 2] {
    match (resource == CPU, usage.is_from_kubelets) {
        (true, false) => ["TYPICAL".into(), format!("P{}", usage.percentile)],
        (false, false) => ["TYPICAL", "PEAK"].map(String::from),
        (true, true) => ["AVERAGE", "BUSY"].map(String::from),
        (false, true) => ["NOW", "BUSY"].map(String::from),
    }
}

/// Such as `1.5/3.2Gi`.
pub fn pair(amounts: PerResource<i64>) -> String {
    format!("{}/{}", approximate(CPU, amounts.cpu), approximate(MEMORY, amounts.memory))
}

/// A measured amount. A few cores are shown in millicores, so that they compare with a request.
pub fn used(resource: &str, amount: i64) -> String {
    if resource == CPU && amount < 10_000 { exact(resource, amount) } else { approximate(resource, amount) }
}

/// Such as `-$120` or `+$0.35`.
pub fn money(change: f64) -> String {
    let (sign, size) = (if change < 0.0 { "-" } else { "+" }, change.abs());
    match size {
        0.0 => "$0".into(),
        ..10.0 => format!("{sign}${size:.2}"),
        _ => format!("{sign}${size:.0}"),
    }
}

/// The evidence for each cause and its remedy, and what `--lower-limits` would save. `subject` starts each item.
pub fn explanations(result: &Recommendation, subject: &str) -> Vec<String> {
    let explain = |finding: &Finding| {
        let container = if result.containers.len() > 1 { format!(" in {}", finding.container) } else { String::new() };
        let sentences = Vec::from_iter([&*finding.evidence].into_iter().chain(finding.remedy.as_deref())).join(" ");
        format!("{subject}{}{container}: {sentences}", finding.cause.text())
    };
    let lowered = result.with_lower_limits.map(|lowered| {
        let (amounts, change) = (in_words(lowered.recommended), money(lowered.monthly_cost_change));
        format!("{subject}Guaranteed: Its requests fall only with its limits. With --lower-limits it needs {amounts} ({change} a month).")
    });
    result.findings.iter().map(explain).chain(lowered).collect()
}

/// Each warning once, with the agents that it is about.
pub fn warnings(results: &[Recommendation]) -> Vec<String> {
    let mut merged: Vec<(&String, Vec<&str>)> = Vec::new();
    for result in results {
        for warning in &result.warnings {
            match merged.iter_mut().find(|(known, _)| *known == warning) {
                Some((_, agents)) => agents.push(&result.summary.name),
                None => merged.push((warning, vec![&result.summary.name])),
            }
        }
    }
    merged.into_iter().map(|(warning, agents)| format!("{}: {warning}", some_of(agents))).collect()
}

pub fn backtest(backtest: &Backtest) -> Vec<String> {
    let Backtest { fitted_hours, checked_hours, containers, above_request, above_memory_limit, cut_off } = *backtest;
    let (fitted, checked) = (length_of_time(fitted_hours), length_of_time(checked_hours));
    let mut lines = vec![
        format!("Backtest: sizes from the first {fitted}, checked against the last {checked}."),
        format!(
            "Of {}, {} went above the CPU request, {} above the memory request,",
            count(containers, "container"),
            above_request.cpu,
            above_request.memory
        ),
        format!("and {above_memory_limit} above the memory limit."),
    ];
    if cut_off > 0 {
        lines[2].push_str(&format!(" Kills or throttling hide {cut_off} more."));
    }
    lines
}

/// Where the numbers come from.
pub fn method(usage: &AgentUsage, options: &Options) -> Vec<String> {
    let margin = |share: f64| rounded(share * 100.0);
    let price = |resource| options.prices.get(resource).unwrap_or(*DEFAULT_PRICES.get(resource));
    let stated = format!("${} a core-hour and ${} a GiB-hour", price(CPU), price(MEMORY));
    let has_stored_prices =
        !usage.prices.is_empty() && (options.prices.cpu.is_none() || options.prices.memory.is_none());
    let (source, cpu, memory) = (&usage.source, margin(options.margin.cpu), margin(options.margin.memory));
    let (origin, rule) = match usage.is_from_kubelets {
        true => (
            format!("Usage is from {source}, for each running container since its start."),
            format!(
                "A request is {BUSY_CPU} times the average CPU plus {cpu}%, and the busy memory without cache plus {memory}%."
            ),
        ),
        false => (
            format!("Usage is from {source}, in a window of {}.", length_of_time(usage.window.hours())),
            format!(
                "A request is the p{} of CPU plus {cpu}%, and the peak of memory plus {memory}%.",
                usage.percentile
            ),
        ),
    };
    let mut lines = vec![
        origin,
        rule,
        if has_stored_prices {
            format!("Prices are OpenCost's, or else {stated}.")
        } else {
            format!("Prices are {stated}.")
        },
        "Freed requests save money only once nodes go.".into(),
    ];
    if !usage.unknown.is_empty() {
        lines.insert(1, format!("It has no series that tell {}.", usage.unknown.join(", or ")));
    }
    lines
}

/// The command that gives the agents their sizes. None of them overwrites a file.
pub fn next_step(results: &[Recommendation], args: &RecommendArgs) -> Option<String> {
    let is_wrong = |result: &&Recommendation| {
        result.summary.needs_action
            || result.summary.recommended.is_some_and(|recommended| recommended != result.summary.reserved)
    };
    let worst = &results.iter().find(is_wrong)?.summary;
    let scope = if args.all_namespaces { "-A" } else { "--all" };
    let apply = |flags: &[&str]| match args.live.is_empty() {
        true => hint::nodeagent(&[&["apply", scope], flags].concat()).with_typed_namespace(),
        false => hint::for_agent("apply", (&worst.namespace, &worst.name), flags),
    };
    let grouping = Vec::from_iter(args.group_by.iter().flat_map(|label| ["--group-by", label]));
    let commands = match args.config.as_ref().map(|file| (file, file.0.to_string_lossy())) {
        Some((_, file)) if results.iter().all(|result| !result.summary.needs_action) => {
            let apply = apply(&["--config", &file]).line();
            return Some(format!("\nThe config is still good, but it is not what is installed:\n  {apply}"));
        }
        Some((input, file)) => {
            let (names, new) = (args.live.iter().map(|reference| reference.name.as_str()), unused_name(input));
            let scope = args.all_namespaces.then_some("-A");
            let words = ["recommend"].into_iter().chain(names).chain(scope).chain(["--config", &file, "-o", "config"]);
            let save =
                hint::nodeagent(&Vec::from_iter(words.chain(grouping))).with_typed_namespace().with_usage_flags();
            format!("{}\n  {}", save.line_into(&new), apply(&["--config", &new]).line())
        }
        None => apply(&[&["--from-usage"], &grouping[..]].concat()).with_usage_flags().line(),
    };
    let withheld = Some(some_of(&TypedFlags::get().withheld)).filter(|flags| !flags.is_empty());
    let withheld = withheld.map(|flags| format!("\nAdd the credentials of {flags} again.")).unwrap_or_default();
    let whom = if args.live.is_empty() && results.len() > 1 { "them" } else { &worst.name };
    Some(format!("\nTo give {whom} these sizes:\n  {commands}{withheld}"))
}

/// A name in the working folder that no file has. `> FILE` would empty the config before it is read.
fn unused_name(config: &Input) -> String {
    let stem =
        config.0.file_stem().filter(|_| config.0.is_file()).map_or("sizes".into(), |stem| stem.to_string_lossy());
    let mut names = (2..).map(|number| format!("{stem}-{number}.yaml"));
    names.find(|name| !std::path::Path::new(name).exists()).unwrap_or_default()
}
