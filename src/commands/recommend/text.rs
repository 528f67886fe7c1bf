//! The phrases that the views of `recommend` share.

use crate::calc::agent::usage::causes::lifetime::BUSY_CPU;
use crate::calc::agent::usage::cost::DEFAULT_PRICES;
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::report::{Backtest, Finding, Recommendation, Total, Verdict, in_words, rounded};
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

/// The parts of a total keep their cents, so that they add up.
pub fn with_cents(amount: f64) -> String {
    format!("${:.2}", amount.abs())
}

/// What the sizes would do to all of these agents together.
pub fn totals(results: &[Recommendation]) -> Vec<String> {
    let Total { reserved, recommended, monthly_cost_change, cost } = Total::of(results);
    let mut lines = vec![
        format!("Reserved now: {}. Recommended: {}.", in_words(reserved), in_words(recommended)),
        format!("Lower requests save {} a month.", with_cents(cost.saving)),
    ];
    for (amount, what) in [(cost.ending_kills, "Ending the OOM kills"), (cost.other_growth, "Covering other shortages")]
    {
        lines.extend((amount > 0.0).then(|| format!("{what} costs {} a month.", with_cents(amount))));
    }
    let outcome = if monthly_cost_change > 0.0 { "costs" } else { "saves" };
    lines.extend(
        (lines.len() > 2).then(|| format!("In all, that {outcome} {} a month.", with_cents(monthly_cost_change))),
    );
    lines
}

/// What the agent has, what it needs, and in which groups.
pub fn outline(Recommendation { summary, layout, .. }: &Recommendation) -> Vec<String> {
    let mut lines = vec![format!("On {} it reserves {}.", count(summary.nodes, "node"), in_words(summary.reserved))];
    if let Some((recommended, change)) = summary.recommended.zip(summary.monthly_cost_change) {
        lines.push(format!("It needs {} ({} a month).", in_words(recommended), money(change)));
    }
    [lines, layout.clone()].concat()
}

fn against_groups(result: &Recommendation) -> Option<String> {
    let other = result.against_groups.as_ref()?;
    let (groups, amounts) = (count(other.groups, "group"), in_words(other.recommended));
    let direction = if other.extra_monthly_cost < 0.0 { "less" } else { "more" };
    let above = match other.nodes_above_request {
        0 => String::new(),
        nodes => format!(
            " On {} it uses more than it requests, so the scheduler overfills those, and a node that runs short may evict it.",
            count(nodes, "node")
        ),
    };
    Some(format!(
        "It costs {} a month {direction} than a size for each of {groups}, which would reserve {amounts}.{above}",
        money(other.extra_monthly_cost.abs()).replace('+', "")
    ))
}

/// What is said beside a patch or a values file.
pub fn one_size_notes(result: &Recommendation) -> Vec<String> {
    let summary = &result.summary;
    let reason = if summary.reason.is_empty() { String::new() } else { format!(" ({})", summary.reason) };
    let outcome = match summary.recommended.zip(summary.monthly_cost_change).filter(|_| result.section.is_some()) {
        Some((recommended, change)) => format!(
            "With one size it reserves {}, from {} ({} a month).",
            in_words(recommended),
            in_words(summary.reserved),
            money(change)
        ),
        None => "It keeps its size.".into(),
    };
    let verdict = format!("{}: {}{reason}. {outcome}", summary.name, summary.verdict.text());
    [verdict].into_iter().chain(against_groups(result).map(|cost| format!("  {cost}"))).collect()
}

/// The evidence for each cause and its remedy, what one size costs, and what `--lower-limits` would save. `subject` starts each item.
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
    let one_size = against_groups(result).map(|cost| format!("{subject}one size: {cost}"));
    result.findings.iter().map(explain).chain(one_size).chain(lowered).collect()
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
    if args.one_size {
        return Some("\nTo print these sizes, add -o patch, -o values --chart CHART, or -o config.".into());
    }
    // `apply` would refuse these, also as part of a batch.
    let in_git = results.iter().filter(is_wrong).filter(|result| result.is_sized_in_git);
    let in_git = some_of(in_git.map(|result| &result.summary.name));
    if !in_git.is_empty() {
        return Some(format!("\nGit has the sizes of {in_git}: save -o config, and commit what `render` makes of it."));
    }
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
