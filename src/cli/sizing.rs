//! Which agent, and how large.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::values::{Reference, label_key};
use crate::calc::agent::rules::amount::{Amount, BoundAmount, FromText, SIZED_RESOURCES};
use crate::calc::agent::rules::config::{Config, Preset, Sizing, Via};
use crate::calc::agent::rules::spelled::{Pair, Spelled};
use crate::files::input::Input;

#[derive(clap::Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentArgs {
    /// A DaemonSet in the cluster
    #[arg(value_name = "daemonset/NAME", conflicts_with_all = ["filename", "template"])]
    pub live: Option<Reference>,
    /// Manifests: a file, a folder, or `-` for standard input; repeatable
    #[arg(short, long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath, conflicts_with = "template")]
    pub filename: Vec<Input>,
    /// Also read the subfolders of -f
    #[arg(short = 'R', long, requires = "filename")]
    pub recursive: bool,
    /// A Tera template, kubescape's Go template, or `builtin`
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub template: Option<Input>,
    /// split makes a DaemonSet for each group; policy has the API server size each pod [default: as now, or what suits the agent; split for render]
    #[arg(long, value_name = "METHOD", value_parser = PossibleValuesParser::new(["split", "policy"]).try_map(|text| text.parse::<Via>()))]
    pub via: Option<Via>,
    /// Start from the rules that are stored with the agent; =false starts afresh, from its usage if nothing else is given
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, action = clap::ArgAction::Set)]
    #[arg(default_value = "true", default_missing_value = "true", hide_possible_values = true)]
    pub keep_rules: bool,
}

type Setting<T> = (String, Spelled<T>);

#[derive(clap::Args)]
#[command(next_help_heading = "Sizing")]
pub struct SizingArgs {
    /// A share of the node (2%), an amount (250m), a sum (100Mi+8Mi/core+1Mi/pod, keep+2Mi/core), keep or none
    #[arg(long, value_name = "cpu=X,memory=Y", value_delimiter = ',', value_parser = setting::<Amount>)]
    pub requests: Vec<Setting<Amount>>,
    /// Likewise. What neither flag names stays as it is
    #[arg(long, value_name = "cpu=X,memory=Y", value_delimiter = ',', value_parser = setting::<Amount>)]
    pub limits: Vec<Setting<Amount>>,
    /// The least that a request or limit can be; keep is the manifest's value
    #[arg(long, value_name = "cpu=X,memory=Y", value_delimiter = ',', value_parser = setting::<BoundAmount>)]
    pub min: Vec<Setting<BoundAmount>>,
    /// The most that a request or limit can be
    #[arg(long, value_name = "cpu=X,memory=Y", value_delimiter = ',', value_parser = setting::<BoundAmount>)]
    pub max: Vec<Setting<BoundAmount>>,
    /// The node label whose values are the groups [default: node.kubernetes.io/instance-type]
    #[arg(long, value_name = "LABEL", value_parser = label_key)]
    pub group_by: Option<String>,
    /// Group a numeric label in bands that begin at these numbers: 4,16 gives under-4, 4-to-15 and 16-up
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    pub bands: Vec<i64>,
    /// The containers to size; '*' is every regular one and sidecar [default: the pod's default container]
    #[arg(short, long, value_name = "NAME,...", value_delimiter = ',')]
    pub container: Vec<String>,
    /// kubescape's rule for its own agent: requests of 2% and limits of 5% of the node, from 100m/180Mi to 2/4Gi
    #[arg(long, value_name = "NAME", overrides_with = "exact")]
    #[arg(value_parser = PossibleValuesParser::new(["kubescape", "none"]).try_map(|text| text.parse::<Preset>()))]
    pub preset: Option<Preset>,
    /// Use no preset, even if the config or the stored rules have one
    #[arg(long, overrides_with = "preset")]
    pub exact: bool,
    /// A file that says the same and more, or kubescape's config.json. A flag wins over it
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub config: Option<Input>,
}

impl SizingArgs {
    /// The flags that were given.
    pub fn as_config(&self) -> Config {
        let (requests, limits, min, max) = (pair(&self.requests), pair(&self.limits), pair(&self.min), pair(&self.max));
        Config {
            group_by: self.group_by.clone(),
            bands: self.bands.clone(),
            container: self.container.clone(),
            preset: self.preset.or(self.exact.then_some(Preset::None)),
            sizing: Sizing { requests, limits, min, max, ..Sizing::default() },
            ..Config::default()
        }
    }
}

fn pair<T: Copy>(settings: &[Setting<T>]) -> Pair<T> {
    let mut pair = Pair::default();
    settings.iter().for_each(|(resource, value)| pair.set(resource, value.clone()));
    pair
}

fn setting<T: FromText>(text: &str) -> Result<Setting<T>, String> {
    let parts = text.split_once('=').map(|(resource, amount)| (resource.trim(), amount.trim()));
    let (resource, amount) =
        parts.filter(|(resource, _)| SIZED_RESOURCES.contains(resource)).ok_or("write cpu=AMOUNT or memory=AMOUNT")?;
    Ok((resource.to_owned(), Spelled::parse(resource, amount)?))
}
