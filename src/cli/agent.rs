//! The commands that size an agent and look after it.

use std::num::NonZeroUsize;

use super::recommend::MeasureArgs;
use super::sizing::{AgentArgs, SizingArgs};
use super::values::{Reference, duration};
use super::watch::RepeatArgs;
use crate::calc::agent::plan::wanted::RolloutOptions;
use crate::calc::risks::Consent;
use crate::change::mode::ChangeArgs;
use crate::files::input::Input;
use crate::model::selector::Selector;
use crate::output::data::DataFormat;
use crate::output::listing::ListingArgs;
use crate::output::page::PlanFormat;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the node groups, and the agent's size on each
    #[command(after_help = "Examples:
  kubectl nodeagent groups --demo
  kubectl nodeagent groups --demo --requests cpu=1.5%,memory=100Mi+8Mi/core
  kubectl nodeagent groups --demo -A
  kubectl nodeagent groups daemonset/fluent-bit -n logging
  kubectl nodeagent groups --group-by karpenter.k8s.aws/instance-cpu --bands 4,16,64")]
    Groups(GroupsArgs),
    /// Print manifests with each DaemonSet split into one per group
    #[command(after_help = "Examples:
  kubectl nodeagent render --demo
  kubectl nodeagent render --demo --template builtin
  helm template logs fluent/fluent-bit | kubectl nodeagent render -f - --config sizes.yaml
  kubectl nodeagent render -f agent.yaml --previous deploy/agent.yaml")]
    Render(RenderArgs),
    /// Keep a split agent split through Helm or kustomize
    ///
    /// A filter from standard input to standard output. An agent that is split now gets the same groups, with its
    /// stored rules, so that no pod moves. One that runs unsplit passes through. So does one that is not installed yet,
    /// unless --config or a flag gives its sizes.
    #[command(after_help = "Examples:
  helm template logs fluent/fluent-bit -n logging | kubectl nodeagent post-render -n logging
  kubectl nodeagent post-render --previous deployed.yaml < manifests.yaml")]
    PostRender(PostRenderArgs),
    /// Show what apply would change; exit 1 if anything
    #[command(after_help = "Examples:
  kubectl nodeagent diff --demo
  kubectl nodeagent diff -A --demo
  kubectl nodeagent diff -f agent.yaml --config sizes.yaml --prune")]
    Diff(DiffArgs),
    /// Give an agent, or all of them, its size on each node
    ///
    /// The sizes come from the flags and the config, then from the rules that are stored with the agent, and otherwise
    /// from its usage. They reach the pods through a DaemonSet for each group of nodes, or through a policy.
    /// A lower limit goes to one node of each group first. If pods fail for their size, the earlier sizes are put back.
    #[command(after_help = "Examples:
  kubectl nodeagent apply -A --demo
  kubectl nodeagent apply -A --from-usage
  kubectl nodeagent apply daemonset/fluent-bit -n logging
  kubectl nodeagent apply daemonset/fluent-bit -n logging --requests memory=keep+2Mi/core --via policy
  kubectl nodeagent apply -f agent.yaml --config sizes.yaml --only-group m5.large
  kubectl nodeagent apply -f agent.yaml --watch --dry-run")]
    Apply(ApplyArgs),
    /// Show each agent's coverage, restarts and OOM kills
    ///
    /// Exits with 1 unless every node has exactly one ready agent. After an OOM kill, it prints the command that
    /// raises the limit.
    #[command(after_help = "Examples:
  kubectl nodeagent status -A --demo
  kubectl nodeagent status log-shipper --demo
  kubectl nodeagent status fluent-bit -n logging --fail-on-oom=30m -o json")]
    Status(StatusArgs),
    /// Replace all of the agent's pods, within one budget
    #[command(after_help = "Examples:
  kubectl nodeagent restart log-shipper --demo
  kubectl nodeagent restart fluent-bit -n logging")]
    Restart(RestartArgs),
    /// Go back to the sizes before the last change
    ///
    /// `status NAME` lists the last ten sets of sizes. A second undo goes on further back. No undo changes an image.
    #[command(after_help = "Examples:
  kubectl nodeagent undo fluent-bit -n logging
  kubectl nodeagent undo fluent-bit -n logging --to-revision 3
  kubectl nodeagent undo -A --dry-run")]
    Undo(UndoArgs),
    /// Go back to the single, original DaemonSet and its size
    ///
    /// It undoes a split, a policy or a resize. A pod that cannot be resized back is replaced within the budget.
    #[command(after_help = "Examples:
  kubectl nodeagent revert fluent-bit -n logging --dry-run
  kubectl nodeagent revert fluent-bit -n logging")]
    Revert(RevertArgs),
    /// Uninstall the agent: all its DaemonSets, and their pods
    #[command(after_help = "Examples:
  kubectl nodeagent remove log-shipper --demo
  kubectl nodeagent remove fluent-bit -n logging --dry-run")]
    Remove(RemoveArgs),
    /// Resize running pods in place, without a restart
    ///
    /// Each pod is sized for its own node, and the DaemonSet is left alone. Exits with 2 if a pod does not get its size.
    #[command(after_help = "Examples:
  kubectl nodeagent resize daemonset/log-shipper --demo
  kubectl nodeagent resize log-shipper --demo --only-group t3.medium --limits memory=2Gi
  kubectl nodeagent resize daemonset/fluent-bit -n logging --watch --dry-run")]
    Resize(ResizeArgs),
}

#[derive(clap::Args)]
pub struct GroupsArgs {
    /// Show every agent of every namespace
    #[arg(short = 'A', long, conflicts_with_all = ["live", "filename", "template"])]
    pub all_namespaces: bool,
    /// Only look at nodes with these labels
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: Selector,
    #[command(flatten)]
    pub agent: AgentArgs,
    #[command(flatten)]
    pub sizing: SizingArgs,
    #[command(flatten)]
    pub measure: Box<MeasureArgs>,
    #[command(flatten)]
    pub listing: ListingArgs,
}

#[derive(clap::Args)]
pub struct RenderArgs {
    /// The last render, whose names, sizes and empty groups are kept. With it, no running pod moves to a new group
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub previous: Option<Input>,
    /// Drop the groups that have no nodes
    #[arg(long)]
    pub prune: bool,
    /// Print sizes for which a node, a quota or a LimitRange has no room
    #[arg(long)]
    pub force: bool,
    /// YAML documents, or a JSON List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    pub output: DataFormat,
    #[command(flatten)]
    pub agent: AgentArgs,
    #[command(flatten)]
    pub sizing: SizingArgs,
    #[command(flatten)]
    pub measure: Box<MeasureArgs>,
}

#[derive(clap::Args)]
pub struct PostRenderArgs {
    /// Read the manifests from a file
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = clap::ValueHint::FilePath)]
    pub filename: Input,
    /// What is installed, such as the output of `helm get manifest`, in place of the cluster
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub previous: Option<Input>,
    #[command(flatten)]
    pub sizing: SizingArgs,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// Print the plan as data, or as Markdown for a pull request, instead of a diff
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<PlanFormat>,
    #[command(flatten)]
    pub wanted: WantedArgs,
}

/// What `diff` and `apply` aim for.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("batch").args(["all_namespaces", "all", "selector"]).multiple(true)
    .conflicts_with_all(["live", "filename", "template", "only_group", "owner"])))]
pub struct WantedArgs {
    #[command(flatten)]
    pub batch: BatchArgs,
    /// Measure again, and replace the stored rules wherever their values are no longer good
    #[arg(long, conflicts_with_all = ["requests", "limits", "preset", "exact"])]
    pub from_usage: bool,
    /// Delete the groups that have no nodes, and what the template no longer renders
    #[arg(long)]
    pub prune: bool,
    /// Change only this group, as a canary; repeatable
    #[arg(long, value_name = "GROUP", value_delimiter = ',', conflicts_with = "prune")]
    pub only_group: Vec<String>,
    /// Make this object own the DaemonSets, so that they go when it goes; `none` takes the owner away
    #[arg(long, value_name = "KIND/NAME")]
    pub owner: Option<Reference>,
    #[command(flatten)]
    pub guard: GuardArgs,
    #[command(flatten)]
    pub agent: AgentArgs,
    #[command(flatten)]
    pub sizing: SizingArgs,
    #[command(flatten)]
    pub measure: Box<MeasureArgs>,
}

/// Chooses several agents in place of one.
#[derive(clap::Args)]
pub struct BatchArgs {
    /// Every agent of every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Every agent of the namespace
    #[arg(long)]
    pub all: bool,
    /// The agents whose DaemonSet has these labels
    #[arg(short = 'l', long)]
    pub selector: Option<Selector>,
}

impl BatchArgs {
    pub fn is_given(&self) -> bool {
        self.all_namespaces || self.all || self.selector.is_some()
    }
}

#[derive(clap::Args)]
pub struct GuardArgs {
    /// Add a policy that refuses writes which would undo the split [default: for the first split under Helm or Argo CD]
    #[arg(long, conflicts_with = "no_guard")]
    pub guard: bool,
    /// Split without that policy, and delete it if it is there
    #[arg(long)]
    pub no_guard: bool,
}

impl GuardArgs {
    pub fn wanted(&self) -> Option<bool> {
        (self.guard || self.no_guard).then_some(self.guard)
    }
}

#[derive(clap::Args)]
pub struct ApplyArgs {
    /// Evict the fewest replicas that let the new size fit, if each is sure to find another node
    #[arg(long, conflicts_with = "watch")]
    pub make_room: bool,
    #[command(flatten)]
    pub wanted: WantedArgs,
    #[command(flatten)]
    pub consents: ConsentArgs,
    #[command(flatten)]
    pub rollout: SizeRolloutArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
    #[command(flatten)]
    pub repeat: RepeatArgs,
}

#[derive(clap::Args)]
pub struct ConsentArgs {
    /// Accept the harm that a refusal names, such as a lower memory limit or a size that does not fit on a node
    #[arg(long, help_heading = "Consent")]
    pub force: bool,
    /// Overwrite edits by hand, and fields that other tools manage
    #[arg(long, help_heading = "Consent")]
    pub force_conflicts: bool,
    #[command(flatten)]
    pub sync: SyncArgs,
}

impl ConsentArgs {
    pub fn given(&self) -> Vec<Consent> {
        Consent::given([
            (Consent::Force, self.force),
            (Consent::ForceConflicts, self.force_conflicts),
            (Consent::SyncPaused, self.sync.sync_paused),
        ])
    }
}

#[derive(clap::Args)]
pub struct SyncArgs {
    /// Say that Argo CD, Flux or the operator that manages the DaemonSet is paused
    #[arg(long, help_heading = "Consent")]
    pub sync_paused: bool,
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Rollout")]
pub struct RolloutArgs {
    /// Give up after this long without progress. 0 does not wait, and needs --parallel if pods restart
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub timeout: std::time::Duration,
    /// Let all groups roll at once, each with a maxUnavailable of its own
    #[arg(long)]
    pub parallel: bool,
    /// Replace this many pods at a time over all groups [default: the DaemonSet's maxUnavailable or maxSurge]
    #[arg(long, value_name = "COUNT", conflicts_with = "parallel")]
    pub max_unavailable: Option<NonZeroUsize>,
}

impl RolloutArgs {
    pub fn options(self) -> RolloutOptions {
        let max_unavailable = self.max_unavailable.map(NonZeroUsize::get);
        RolloutOptions {
            parallel: self.parallel,
            max_unavailable,
            skips_waiting: self.timeout.is_zero(),
            ..RolloutOptions::default()
        }
    }
}

#[derive(clap::Args, Clone, Copy)]
pub struct VerifyArgs {
    /// Watch a lower limit on one node of each group for this long, before the others get it. 0 skips that
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration)]
    pub verify: std::time::Duration,
}

/// How a change of size reaches the pods.
#[derive(clap::Args, Clone, Copy)]
pub struct SizeRolloutArgs {
    #[command(flatten)]
    pub pace: RolloutArgs,
    #[command(flatten)]
    pub proof: VerifyArgs,
}

impl SizeRolloutArgs {
    pub fn options(self) -> RolloutOptions {
        RolloutOptions { verify: self.proof.verify, ..self.pace.options() }
    }
}

#[derive(clap::Args)]
pub struct AgentName {
    /// The agent: NAME or daemonset/NAME
    #[arg(value_name = "NAME")]
    pub name: Reference,
}

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The agent: NAME or daemonset/NAME [default: every agent of the namespace]
    #[arg(value_name = "NAME")]
    pub name: Option<Reference>,
    /// Show the agents of every namespace
    #[arg(short = 'A', long, conflicts_with = "name")]
    pub all_namespaces: bool,
    /// Also exit with 1 if a container ran out of memory this recently [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1h")]
    pub fail_on_oom: Option<std::time::Duration>,
    /// Print the findings as data
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<DataFormat>,
}

#[derive(clap::Args)]
pub struct RestartArgs {
    #[command(flatten)]
    pub agent: AgentName,
    /// Accept the harm that a refusal names, such as losing a higher memory limit that `resize` gave
    #[arg(long, help_heading = "Consent")]
    pub force: bool,
    #[command(flatten)]
    pub rollout: RolloutArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("batch").args(["all_namespaces", "all", "selector"]).multiple(true)
    .conflicts_with_all(["name", "to_revision", "template"])))]
pub struct UndoArgs {
    /// The agent: NAME or daemonset/NAME. With -A, --all or -l, the last run over several agents is undone
    #[arg(value_name = "NAME", required_unless_present = "batch")]
    pub name: Option<Reference>,
    /// The sizes to go back to, as `status NAME` numbers them
    #[arg(long, value_name = "N")]
    pub to_revision: Option<u32>,
    /// The template that the agent was made from, if it was
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub template: Option<Input>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub consents: ConsentArgs,
    #[command(flatten)]
    pub rollout: SizeRolloutArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct RevertArgs {
    #[command(flatten)]
    pub agent: AgentName,
    /// Accept the harm that a refusal names, such as a memory limit at which the agent was being killed
    #[arg(long, help_heading = "Consent")]
    pub force: bool,
    /// Discard an upgrade or another edit that reached only the catch-all
    #[arg(long, help_heading = "Consent")]
    pub force_conflicts: bool,
    #[command(flatten)]
    pub sync: SyncArgs,
    #[command(flatten)]
    pub rollout: SizeRolloutArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    #[command(flatten)]
    pub agent: AgentName,
    #[command(flatten)]
    pub sync: SyncArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct ResizeArgs {
    #[command(flatten)]
    pub agent: AgentName,
    /// Only the pods in this group; repeatable
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    pub only_group: Vec<String>,
    /// Only the pods on nodes with these labels
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: Selector,
    /// Accept the harm that a refusal names, such as a lower memory limit
    #[arg(long)]
    pub force: bool,
    /// Stop waiting for the kubelets after this long without progress. 0 does not wait
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    pub timeout: std::time::Duration,
    #[command(flatten)]
    pub proof: VerifyArgs,
    #[command(flatten)]
    pub sizing: SizingArgs,
    #[command(flatten)]
    pub measure: Box<MeasureArgs>,
    #[command(flatten)]
    pub change: ChangeArgs,
    #[command(flatten)]
    pub repeat: RepeatArgs,
}
