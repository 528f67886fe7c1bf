//! `recommend`, and the flags that say where usage comes from.

use std::path::PathBuf;
use std::time::Duration;

use super::values::{Reference, duration, label_key};
use crate::files::input::Input;

pub const EXAMPLES: &str = "Examples:
  kubectl nodeagent recommend --demo
  kubectl nodeagent recommend -A
  kubectl nodeagent recommend daemonset/fluent-bit -n logging --prometheus http://localhost:9090
  kubectl nodeagent recommend -n logging -o config > sizes.yaml
  kubectl nodeagent recommend -n logging --config sizes.yaml --exit-code -o markdown";

pub const DEFAULT_WINDOW: Duration = Duration::from_hours(7 * 24);
pub const DEFAULT_PERCENTILE: f64 = 95.0;
const SHORTEST_WINDOW: Duration = Duration::from_mins(5);
const LONGEST_WINDOW: Duration = Duration::from_hours(90 * 24);

#[derive(clap::Args)]
pub struct RecommendArgs {
    /// The agents to size [default: all in the namespace]
    #[arg(value_name = "daemonset/NAME", conflicts_with = "all_namespaces")]
    pub live: Vec<Reference>,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// `config` prints the sizes as a file for --config
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<ReportFormat>,
    /// The config from last time. Its values stay wherever they are still good
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub config: Option<Input>,
    /// Exit 1 if a size should change: from what --config says, or else from what is installed
    #[arg(long)]
    pub exit_code: bool,
    #[command(flatten)]
    pub method: MethodArgs,
    #[command(flatten)]
    pub usage: UsageArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    Json,
    Yaml,
    Csv,
    Markdown,
    Config,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// What a CPU request adds to the percentile
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = margin)]
    pub cpu_margin: f64,
    /// What a memory request adds to the peak
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = margin)]
    pub memory_margin: f64,
    /// How much history a size of node needs before its usage is trusted
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = duration)]
    pub min_history: Duration,
    /// Also lower limits that are far above the peak
    #[arg(long)]
    pub lower_limits: bool,
    /// Also give a memory limit to containers that have none
    #[arg(long)]
    pub add_limits: bool,
    /// Split by this node label, if at all [default: the best of instance type, pool and CPU bands]
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    pub group_by: Option<String>,
    /// The price of a core for an hour [default: OpenCost's series, or else 0.031611]
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub cpu_price: Option<f64>,
    /// The price of a GiB for an hour [default: OpenCost's series, or else 0.004237]
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub memory_price: Option<f64>,
}

/// The URL and the headers are checked later, because clap would repeat a password in its error.
#[derive(clap::Args)]
#[command(next_help_heading = "Usage history")]
pub struct UsageArgs {
    /// A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]
    #[arg(long, value_name = "ADDRESS")]
    pub prometheus: Option<String>,
    /// A header for the store, such as 'X-Scope-OrgID: prod'; repeatable
    #[arg(long, value_name = "NAME: VALUE")]
    pub prometheus_header: Vec<String>,
    /// A file that holds a bearer token for the store's URL
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, requires = "prometheus")]
    pub prometheus_token_file: Option<Input>,
    /// A shell command that prints such a token
    #[arg(long, value_name = "COMMAND", requires = "prometheus", conflicts_with = "prometheus_token_file")]
    pub prometheus_token_command: Option<String>,
    /// The certificate authority of the store's URL, in PEM
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, requires = "prometheus")]
    pub prometheus_ca: Option<PathBuf>,
    /// Only series with these labels, for a store that holds several clusters: cluster=prod
    #[arg(long, value_name = "LABEL=VALUE,...", value_delimiter = ',')]
    pub prometheus_selector: Vec<Matcher>,
    /// How long one query may take before it is asked in smaller parts
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    pub prometheus_timeout: Duration,
    /// How far back to look [default: 7d]
    #[arg(long, value_name = "DURATION", value_parser = window)]
    pub window: Option<Duration>,
    /// The percentile of CPU usage that a request covers [default: 95]
    #[arg(long, value_name = "N", value_parser = percentile)]
    pub percentile: Option<f64>,
    /// Sample metrics-server for this long, in place of a store [default: 1m, if no store is found]
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with_all = ["prometheus", "window"])]
    pub sample_for: Option<Duration>,
}

/// A PromQL label matcher.
#[derive(Clone, Debug, PartialEq)]
pub struct Matcher {
    pub label: String,
    pub operator: &'static str,
    pub value: String,
}

impl std::str::FromStr for Matcher {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (label, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0));
        let operator = ["=~", "!~", "!=", "="].into_iter().find(|operator| rest.trim_start().starts_with(operator));
        let operator = operator.filter(|_| label.starts_with(|c: char| !c.is_ascii_digit()));
        let operator = operator.ok_or("write LABEL=VALUE, such as cluster=prod")?;
        let value = rest.trim_start()[operator.len()..].trim();
        let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
        Ok(Self { label: label.to_owned(), operator, value: value.to_owned() })
    }
}

fn number(text: &str, range: std::ops::RangeInclusive<f64>) -> Option<f64> {
    text.trim().parse().ok().filter(|number| range.contains(number))
}

/// A bare number is refused, since 0.2 could mean 20% or 0.2%.
fn margin(text: &str) -> Result<f64, &'static str> {
    let percent =
        if text == "0" { Some(0.0) } else { text.strip_suffix('%').and_then(|text| number(text, 0.0..=1000.0)) };
    percent.map(|percent| percent / 100.0).ok_or("write a percentage from 0% to 1000%, such as 15%")
}

fn percentile(text: &str) -> Result<f64, &'static str> {
    number(text.trim_start_matches('p').trim_end_matches('%'), 50.0..=100.0)
        .ok_or("write a number from 50 to 100, such as 99")
}

fn price(text: &str) -> Result<f64, &'static str> {
    number(text, 0.0..=1e6).ok_or("write a number, such as 0.04")
}

fn window(text: &str) -> Result<Duration, &'static str> {
    let length = duration(text).ok().filter(|length| (SHORTEST_WINDOW..=LONGEST_WINDOW).contains(length));
    length.ok_or("write a duration from 5m to 90d, such as 36h or 14d")
}
