//! What runs where, how full it is and who owns it.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::agent::{ConsentArgs, GuardArgs, SizeRolloutArgs};
use super::values::{Reference, ScopeArgs, label_key};
use crate::calc::inventory::permissions::COMMANDS;
use crate::calc::inventory::set_resources::{Setting, Wanted};
use crate::change::mode::ChangeArgs;
use crate::files::input::Input;
use crate::metrics::options::UsageArgs;
use crate::model::kind::Kind;
use crate::model::query::FieldSelector;
use crate::model::selector::Selector;
use crate::model::workload::KINDS;
use crate::output::data::DataFormat;
use crate::output::listing::ListingArgs;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how full each node is
    ///
    /// Requests are counted as the scheduler counts them, over the pods of all namespaces: with init containers,
    /// sidecars, overhead, pod-level resources and resizes under way.
    #[command(after_help = "Examples:
  kubectl nodeagent nodes --demo
  kubectl nodeagent nodes --demo --group-by topology.kubernetes.io/zone
  kubectl nodeagent nodes --demo --sort-by .free.memory -o wide
  kubectl nodeagent nodes --usage -l eks.amazonaws.com/nodegroup=general")]
    Nodes(NodesArgs),
    /// List containers with their resources, restarts and owner
    #[command(after_help = "Examples:
  kubectl nodeagent containers --demo -l app=web
  kubectl nodeagent containers --demo -A --node general-1 -o wide
  kubectl nodeagent containers -A --container istio-proxy -o csv")]
    Containers(ContainersArgs),
    /// List workloads with their resources, per pod and in total
    ///
    /// The defaults of LimitRanges are included. A Deployment's ReplicaSets and a CronJob's Jobs are left out,
    /// so that no pod counts twice.
    #[command(after_help = "Examples:
  kubectl nodeagent workloads --demo
  kubectl nodeagent workloads --demo -A --sort-by .total.requests.cpu --reverse
  kubectl nodeagent workloads --kind sts,ds -o wide")]
    Workloads(WorkloadsArgs),
    /// Show the controllers above a pod or any other object
    #[command(after_help = "Examples:
  kubectl nodeagent find-controller --demo web-7c9f6d5b8-45381
  kubectl nodeagent find-controller --demo rs/web-7c9f6d5b8 -o name
  kubectl nodeagent find-controller --demo web-7c9f6d5b8-45381 --container web")]
    FindController(FindControllerArgs),
    /// Change a workload's requests, limits or replicas
    ///
    /// Values that are not named stay as they are. With --only-group, the amount is stored in the agent's rules, and
    /// only that group's pods get it. A DaemonSet that is not sized yet gets a DaemonSet for that group.
    #[command(after_help = "Examples:
  kubectl nodeagent set-resources --demo deployment/web --requests cpu=250m --replicas 10
  kubectl nodeagent set-resources --demo ds/log-shipper --only-group t3.medium --limits memory=2Gi
  kubectl nodeagent set-resources pod/db-0 --container postgres --limits memory=8Gi,cpu=none --dry-run")]
    SetResources(SetResourcesArgs),
    /// Save what the other commands read, for use with --snapshot
    ///
    /// Env values, args, commands and whatever looks like a credential are masked, and Secrets are never saved.
    /// It covers all namespaces unless -n names one.
    #[command(after_help = "Examples:
  kubectl nodeagent snapshot cluster.json
  kubectl nodeagent snapshot cluster.yaml --include rollouts.argoproj.io
  kubectl nodeagent snapshot --demo")]
    Snapshot(SnapshotArgs),
    /// Show the server's version, and which commands you may run
    ///
    /// Exits with 1 if a command lacks a permission that it needs.
    #[command(after_help = "Examples:
  kubectl nodeagent doctor
  kubectl nodeagent doctor apply status -n logging --as system:serviceaccount:ci:deployer")]
    Doctor(DoctorArgs),
}

#[derive(clap::Args)]
pub struct NodesArgs {
    /// Only these nodes
    #[arg(value_name = "NODE", value_parser = node_name)]
    pub names: Vec<String>,
    /// Only nodes with these labels: key=value, key!=value, key in (a,b), key, !key
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: Selector,
    /// Only nodes with these fields, such as spec.unschedulable=false
    #[arg(long, value_name = "SELECTOR", default_value = "", hide_default_value = true)]
    pub field_selector: FieldSelector,
    /// Sum the nodes by these labels, and add a total
    #[arg(long, value_name = "LABEL,...", value_delimiter = ',', value_parser = label_key)]
    pub group_by: Vec<String>,
    /// The resources in the table [default: cpu, memory, and any GPU or other device in use]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = label_key)]
    pub resources: Vec<String>,
    /// Add what is really in use, from metrics-server
    #[arg(long)]
    pub usage: bool,
    /// Accepted out of habit: pods of all namespaces always count
    #[arg(short = 'A', long, hide = true)]
    pub all_namespaces: bool,
    #[command(flatten)]
    pub listing: ListingArgs,
}

/// Also takes what `-o name` prints.
fn node_name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.strip_prefix("node/").unwrap_or(text).to_owned())
}

#[derive(clap::Args)]
pub struct ContainersArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Only pods with these fields, such as status.phase=Pending
    #[arg(long, value_name = "SELECTOR", default_value = "", hide_default_value = true)]
    pub field_selector: FieldSelector,
    /// Only pods on this node
    #[arg(long, value_name = "NAME")]
    pub node: Option<String>,
    /// Only this pod, finished or not
    #[arg(long, value_name = "NAME")]
    pub pod: Option<String>,
    /// Only containers of this name
    #[arg(short, long, value_name = "NAME")]
    pub container: Option<String>,
    /// Also list pods that have succeeded or failed
    #[arg(long)]
    pub include_finished: bool,
    /// Add what is really in use, from metrics-server, with its share of the request and of the limit
    #[arg(long)]
    pub usage: bool,
    #[command(flatten)]
    pub listing: ListingArgs,
}

#[derive(clap::Args)]
pub struct WorkloadsArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Only workloads with these fields, such as metadata.namespace!=kube-system
    #[arg(long, value_name = "SELECTOR", default_value = "", hide_default_value = true)]
    pub field_selector: FieldSelector,
    /// Only these kinds
    #[arg(long = "kind", value_name = "KIND,...", value_delimiter = ',', value_parser = workload_kind)]
    pub kinds: Vec<Kind>,
    /// Also list a Deployment's ReplicaSets and a CronJob's Jobs
    #[arg(long)]
    pub include_owned: bool,
    /// Sum the DaemonSets of a split agent in one row
    #[arg(long)]
    pub by_agent: bool,
    #[command(flatten)]
    pub listing: ListingArgs,
}

fn workload_kind(text: &str) -> Result<Kind, String> {
    let known = Kind::typed(text).filter(|kind| KINDS.contains(kind));
    known.ok_or_else(|| format!("the kinds are {}", KINDS.map(|kind| kind.plural).join(", ")))
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ChainFormat {
    Name,
    Json,
    Yaml,
}

#[derive(clap::Args)]
pub struct FindControllerArgs {
    /// A pod's name, or any object as KIND/NAME
    #[arg(value_name = "POD")]
    pub object: Reference,
    /// Show this container as the root controller defines it
    #[arg(short, long, value_name = "NAME")]
    pub container: Option<String>,
    /// Show the container's env values, args and command, which are otherwise masked
    #[arg(long, requires = "container")]
    pub no_mask: bool,
    /// With `name`, print only the root, as kind/name
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<ChainFormat>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct SetResourcesArgs {
    /// The workload; a pod means its root controller
    #[arg(value_name = "KIND/NAME")]
    pub object: Reference,
    /// Such as cpu=250m,memory=512Mi; cpu=none removes a value
    #[arg(long, group = "what", value_name = "RESOURCE=QUANTITY,...", value_delimiter = ',')]
    pub requests: Vec<Setting>,
    /// As --requests
    #[arg(long, group = "what", value_name = "RESOURCE=QUANTITY,...", value_delimiter = ',')]
    pub limits: Vec<Setting>,
    /// The number of pods
    #[arg(long, group = "what", value_name = "COUNT", value_parser = clap::value_parser!(i32).range(0..))]
    pub replicas: Option<i32>,
    /// The containers to change, needed if there are several; '*' is every regular one
    #[arg(short, long = "container", value_name = "NAME,...", value_delimiter = ',')]
    pub containers: Vec<String>,
    #[command(flatten)]
    pub change: ChangeArgs,
    #[command(flatten)]
    pub group: OnlyGroupArgs,
}

impl SetResourcesArgs {
    pub fn wanted(&self) -> Wanted<'_> {
        Wanted { containers: &self.containers, requests: &self.requests, limits: &self.limits, replicas: self.replicas }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "DaemonSets")]
pub struct OnlyGroupArgs {
    /// Change a DaemonSet only on the nodes of this group, for good; repeatable
    #[arg(long, value_name = "GROUP", value_delimiter = ',', conflicts_with = "replicas")]
    pub only_group: Vec<String>,
    /// The template, if the agent was made from one
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub template: Option<Input>,
    #[command(flatten)]
    pub guard: GuardArgs,
    #[command(flatten)]
    pub consents: ConsentArgs,
    #[command(flatten)]
    pub rollout: SizeRolloutArgs,
}

#[derive(clap::Args)]
pub struct SnapshotArgs {
    /// Where to save it; `-` is standard output
    #[arg(default_value = "-", value_hint = clap::ValueHint::FilePath)]
    pub file: PathBuf,
    /// More kinds to save, such as the custom resources that own pods
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    pub include: Vec<String>,
    /// [default: yaml for a .yaml or .yml file, else json, which is read much faster]
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<DataFormat>,
    /// Accepted out of habit: all namespaces are the default
    #[arg(short = 'A', long, hide = true)]
    pub all_namespaces: bool,
    /// Also save a summary of each agent's usage, for `recommend`. A flag that chooses its source implies it
    #[arg(long)]
    pub usage: bool,
    #[command(flatten)]
    pub history: Box<UsageArgs>,
}

#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Check only these commands
    #[arg(value_name = "COMMAND", value_parser = PossibleValuesParser::new(COMMANDS.iter().map(|(name, _)| name)))]
    pub commands: Vec<String>,
    /// Check for work in every namespace, as with -A on those commands
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Print the findings as data
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<DataFormat>,
    #[command(flatten)]
    pub usage: Box<UsageArgs>,
}
