//! `recommend`.

use std::time::Duration;

use super::values::{Reference, duration, label_key};
use crate::calc::agent::delivery::values::Key;
use crate::calc::agent::usage::options::Options;
use crate::files::input::Input;
use crate::metrics::options::UsageArgs;
use crate::model::usage::PerResource;

pub const EXAMPLES: &str = "Examples:
  kubectl nodeagent recommend --demo
  kubectl nodeagent recommend -A
  kubectl nodeagent recommend daemonset/fluent-bit -n logging --prometheus http://localhost:9090
  kubectl nodeagent recommend --demo -o html
  kubectl nodeagent recommend log-shipper --demo -o patch
  kubectl nodeagent recommend fluent-bit -n logging -o values --chart fluent/fluent-bit --values values.yaml
  kubectl nodeagent recommend -n logging -o config
  kubectl nodeagent recommend -n logging --config sizes.yaml --exit-code -o markdown";

#[derive(clap::Args)]
pub struct RecommendArgs {
    /// The agents to size [default: all in the namespace]
    #[arg(value_name = "daemonset/NAME", conflicts_with = "all_namespaces")]
    pub live: Vec<Reference>,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Print a report in another format, or the sizes as a file
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<ReportFormat>,
    /// The config from last time. Its values stay wherever they are still good
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub config: Option<Input>,
    /// Exit 1 if a size should change: from what --config says, or else from what is installed
    #[arg(long)]
    pub exit_code: bool,
    /// Split by this node label, if at all [default: the best of instance type, pool and CPU bands]
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    pub group_by: Option<String>,
    /// Judge and size each agent for one DaemonSet with one size, as -o patch and -o values do
    #[arg(long, conflicts_with = "group_by")]
    pub one_size: bool,
    /// Print a patch or values although the room for them is lacking, or is not known
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub chart: ChartArgs,
    #[command(flatten)]
    pub measure: MeasureArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "For -o values")]
pub struct ChartArgs {
    /// The agent's chart, as `helm upgrade` takes it
    #[arg(long, value_name = "CHART", required_if_eq("output", "values"), value_hint = clap::ValueHint::AnyPath)]
    pub chart: Option<String>,
    /// The version of a chart from a repository [default: the latest]
    #[arg(long, value_name = "VERSION", requires = "chart")]
    pub chart_version: Option<String>,
    /// The values that the chart is installed with; can be repeated
    #[arg(long, value_name = "FILE", requires = "chart", value_hint = clap::ValueHint::FilePath)]
    pub values: Vec<Input>,
    /// The key of a container's resources, as in agent=agents.main.resources; can be repeated
    #[arg(long, value_name = "CONTAINER=PATH", requires = "chart", value_parser = values_key)]
    pub values_key: Vec<(String, Key)>,
}

fn values_key(text: &str) -> Result<(String, Key), &'static str> {
    let (container, path) = text.split_once('=').ok_or("write CONTAINER=PATH, such as agent=agent.resources")?;
    Ok((container.to_owned(), path.parse()?))
}

/// How usage becomes sizes. The commands that size an agent take these flags too, for an agent that has no rules.
#[derive(clap::Args)]
pub struct MeasureArgs {
    #[command(flatten)]
    pub method: MethodArgs,
    #[command(flatten)]
    pub usage: UsageArgs,
}

impl MeasureArgs {
    pub fn options(&self, group_by: Option<String>) -> Options {
        let method = &self.method;
        Options {
            margin: PerResource { cpu: method.cpu_margin, memory: method.memory_margin },
            min_hours: method.min_history.as_secs_f64() / 3600.0,
            lowers_limits: method.lower_limits,
            adds_limits: method.add_limits,
            group_by,
            prices: PerResource { cpu: method.cpu_price, memory: method.memory_price },
            previous: None,
            has_one_size: false,
            trusts_room: true,
            room: None,
            scales_from_zero: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    Json,
    Yaml,
    Csv,
    Markdown,
    /// One page with charts, which loads nothing from elsewhere
    Html,
    /// The sizes of each group, for --config
    Config,
    /// One size, as a strategic merge patch for kustomize or kubectl
    Patch,
    /// One size, as Helm values for --chart
    Values,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sizes from usage")]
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
    /// The price of a core for an hour [default: OpenCost's series, or else 0.031611]
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub cpu_price: Option<f64>,
    /// The price of a GiB for an hour [default: OpenCost's series, or else 0.004237]
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub memory_price: Option<f64>,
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

fn price(text: &str) -> Result<f64, &'static str> {
    number(text, 0.0..=1e6).ok_or("write a number, such as 0.04")
}
