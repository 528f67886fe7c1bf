//! Where usage comes from, and how much of it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;

use crate::error::problem;
use crate::files::input::Input;
use crate::model::duration::duration;

const DEFAULT_WINDOW: Duration = Duration::from_hours(7 * 24);
const DEFAULT_PERCENTILE: f64 = 95.0;
const SHORTEST_WINDOW: Duration = Duration::from_mins(5);
const LONGEST_WINDOW: Duration = Duration::from_hours(90 * 24);

/// The URL and the headers are checked later, because clap would repeat a password in its error.
#[derive(clap::Args)]
#[command(next_help_heading = "Usage history")]
pub struct UsageArgs {
    /// Where to read usage [default: the first of these that the cluster has]
    #[arg(long, value_name = "SOURCE")]
    pub usage_from: Option<SourceKind>,
    /// A Prometheus-compatible store: a URL, or NAMESPACE/SERVICE:PORT[/PATH] [default: look for one in the cluster]
    #[arg(long, value_name = "ADDRESS")]
    pub prometheus: Option<String>,
    /// A header for the store, such as 'X-Scope-OrgID: prod'; repeatable
    #[arg(long, value_name = "NAME: VALUE")]
    pub prometheus_header: Vec<String>,
    /// A file that holds a bearer token for the store
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, requires = "prometheus")]
    pub prometheus_token_file: Option<Input>,
    /// A shell command that prints such a token
    #[arg(long, value_name = "COMMAND", requires = "prometheus", conflicts_with = "prometheus_token_file")]
    pub prometheus_token_command: Option<String>,
    /// Send the cluster's own token to the store that --prometheus names, or else to OpenShift's monitoring
    #[arg(long, conflicts_with_all = ["prometheus_token_file", "prometheus_token_command"])]
    pub prometheus_cluster_token: bool,
    /// Sign the requests for Amazon's managed Prometheus in this region [default: the region in its URL]
    #[arg(
        long,
        value_name = "REGION",
        requires = "prometheus",
        conflicts_with_all = ["prometheus_token_file", "prometheus_token_command", "prometheus_cluster_token"]
    )]
    pub prometheus_aws_region: Option<String>,
    /// Send a token, a password or a secret header unencrypted, to a store that is not on this machine
    #[arg(long)]
    pub prometheus_allow_http: bool,
    /// The certificate authority of the store, in PEM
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
    /// Sample metrics-server for this long, in place of a store or the kubelets [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with_all = ["prometheus", "window"])]
    pub sample_for: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SourceKind {
    /// The history in a Prometheus-compatible store
    Prometheus,
    /// Each running container's peak and average since its start
    Kubelet,
    /// What is used now
    MetricsServer,
}

impl UsageArgs {
    /// The source that the flags choose, if they do.
    pub fn source_kind(&self) -> Result<Option<SourceKind>> {
        let implying = [
            ("--prometheus", self.prometheus.is_some(), SourceKind::Prometheus),
            ("--prometheus-cluster-token", self.prometheus_cluster_token, SourceKind::Prometheus),
            ("--sample-for", self.sample_for.is_some(), SourceKind::MetricsServer),
        ];
        let mut chosen = self.usage_from.map(|kind| ("--usage-from", kind));
        for (flag, _, kind) in implying.into_iter().filter(|(_, is_given, _)| *is_given) {
            if let Some((other, _)) = chosen.replace((flag, kind)).filter(|(_, other)| *other != kind) {
                return Err(problem(format!("{other} and {flag} choose different sources"), "leave one of them out"));
            }
        }
        Ok(chosen.map(|(_, kind)| kind))
    }

    pub fn window(&self) -> Duration {
        self.window.unwrap_or(DEFAULT_WINDOW)
    }

    pub fn percentile(&self) -> f64 {
        self.percentile.unwrap_or(DEFAULT_PERCENTILE)
    }
}

/// Any header may hold a credential, except those that choose a tenant or a format.
pub fn is_secret_header(name: &str) -> bool {
    const HARMLESS: [&str; 9] = [
        "x-scope-orgid",
        "x-org-id",
        "thanos-tenant",
        "x-tenant",
        "x-tenant-id",
        "accountid",
        "projectid",
        "accept",
        "user-agent",
    ];
    !HARMLESS.iter().any(|harmless| name.trim().eq_ignore_ascii_case(harmless))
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

fn percentile(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_start_matches('p').trim_end_matches('%').trim().parse().ok();
    number.filter(|number| (50.0..=100.0).contains(number)).ok_or("write a number from 50 to 100, such as 99")
}

fn window(text: &str) -> Result<Duration, &'static str> {
    let length = duration(text).ok().filter(|length| (SHORTEST_WINDOW..=LONGEST_WINDOW).contains(length));
    length.ok_or("write a duration from 5m to 90d, such as 36h or 14d")
}
