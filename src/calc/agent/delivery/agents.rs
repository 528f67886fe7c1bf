//! Gives each agent that was found its rules, its method and the objects of that method.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::found::{FoundAgent, Item, Manifest, agents};
use super::merging::{APPLY_FIRST, Mark, Running};
use super::method::{ByPolicy, Delivery, OneSize};
use super::policy::advice;
use super::policy::sizing::SizingPolicy;
use super::split::render::{self, Split, SplitInput};
use super::split::template;
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::installed::policies::Policies;
use crate::calc::agent::installed::record::{NamedRecord, PolicyRecord};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::config::Via;
use crate::calc::agent::rules::grouping::GroupKey;
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::rules::resolved::Rules;
use crate::error::problem;
use crate::model::node::Node;

/// What a command adds to the rules.
#[derive(Clone, Copy, Default)]
pub struct Choices<'a> {
    pub prune: bool,
    /// The only groups that change. If there are none, every group is rendered.
    pub only_groups: &'a [String],
    /// Whether the other groups are meant to follow.
    pub is_canary: bool,
    pub preference: Preference,
    /// Whether a policy may give a node that joins later a lower memory limit than the manifest's.
    pub may_lower_limits: bool,
    /// Whether a node group can grow from no nodes. A policy would then mislead cluster-autoscaler.
    pub scales_from_zero: bool,
}

/// The method that a command leans to. `--via` wins over it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Preference {
    /// An agent that is not sized is split. One that is split stays so, since only `apply` ends a split gently.
    #[default]
    AsInstalled,
    /// An agent that is not sized gets the method that suits it.
    Suitable,
    /// A flag that is meant for a split wins over the config, though not over an installed policy.
    Split,
}

pub struct RenderedAgent {
    pub namespace: String,
    /// The one DaemonSet that the sizes were calculated from.
    pub manifest: DaemonSet,
    pub delivery: Delivery,
    pub policies: Policies,
    pub installed: InstalledAgent,
    pub rules: Rules,
    pub source: SizeSource,
    /// Whether this run gave sizing flags or a config.
    pub are_rules_given: bool,
    /// Whether `--via` or the config has chosen the method.
    pub is_method_named: bool,
    /// Why it gets this method, if that may be a surprise.
    pub why_this_method: Option<String>,
    /// The records of the split that this one follows.
    pub previous: Vec<NamedRecord>,
    /// What `--previous` holds of it, if that was given.
    pub previous_render: Option<InstalledAgent>,
    /// The new groups that are left to `apply`, since they would take running pods.
    pub withheld: Vec<GroupKey>,
    pub mark: Mark,
}

impl RenderedAgent {
    pub fn name(&self) -> &str {
        &self.installed.name
    }

    pub fn is_from_template(&self) -> bool {
        self.delivery.daemon_sets().is_some_and(|split| split.from_template)
    }

    /// Whether its whole split is left to `apply`.
    pub fn passes_through(&self) -> bool {
        !self.withheld.is_empty() && Running::new(self.previous_render.as_ref(), &self.installed).is_unsplit()
    }

    /// What was read of the agent for the render.
    pub fn state(&self) -> AgentState {
        let (namespace, agent, policies) = (self.namespace.clone(), self.installed.clone(), self.policies.clone());
        AgentState { namespace, agent, policies, ..AgentState::default() }
    }
}

pub struct Renderer<'a> {
    pub rules: &'a RulesInput,
    pub nodes: &'a [Node],
    pub choices: Choices<'a>,
}

impl Renderer<'_> {
    pub fn render(&self, found: Vec<Item<FoundAgent>>) -> Result<Vec<Item<RenderedAgent>>> {
        let render = |item| match item {
            Item::Agent(agent) => self.agent(*agent).map(|agent| Item::Agent(agent.into())),
            Item::Other(object) => Ok(Item::Other(object)),
            Item::Skipped(object) => Ok(Item::Skipped(object)),
        };
        let items: Vec<Item<RenderedAgent>> = found.into_iter().map(render).collect::<Result<_>>()?;
        let mut names = BTreeSet::new();
        for agent in agents(&items) {
            let groups = agent.delivery.daemon_sets().into_iter().flat_map(|split| split.rendered.iter().rev().skip(1));
            for name in [agent.name()].into_iter().chain(groups.map(|rendered| rendered.daemon_set.name())) {
                if !names.insert((&agent.namespace, name)) {
                    let message = format!("two DaemonSets would be named {name}");
                    return Err(problem(message, "give each agent once, or rename one"));
                }
            }
        }
        Ok(items)
    }

    fn agent(&self, mut found: FoundAgent) -> Result<RenderedAgent> {
        let source = match &found.measured {
            Some(_) => SizeSource::Usage,
            None if self.rules.config.is_some() => SizeSource::Config,
            None if self.rules.is_given() => SizeSource::Flags,
            None => SizeSource::Stored,
        };
        let rules = match found.measured.take() {
            Some(section) => self.rules.for_measured(section)?,
            None => found.take_rules(self.rules)?,
        };
        let (via, why_this_method) = self.method(&found, &rules)?;
        let (running, name) = (Running::new(found.previous.as_ref(), &found.state.agent), &found.state.agent.name);
        let withheld = match via {
            Via::Split if rules.config.is_split() => running.new_groups(&rules.grouping, self.nodes),
            Via::Split | Via::Policy => Vec::new(),
        };
        // Any other agent can pass through as it is until `apply` has split it.
        let is_plain = found.policy.is_none() && matches!(found.manifest, Manifest::Plain(_));
        if running.is_unsplit() && !withheld.is_empty() && !is_plain {
            return Err(problem(format!("{name} runs as one DaemonSet, and a sync cannot split it"), APPLY_FIRST));
        }
        // A group that `apply` has made since the last commit keeps its name and its size.
        for applied in running.groups(&rules.grouping, self.nodes) {
            if found.records.iter().all(|known| known.name != applied.name) {
                found.records.push(applied);
            }
        }
        let (manifest, delivery) = self.deliver(via, &found, &rules, &withheld).with_context(|| name.clone())?;
        running.require_same_owners(&manifest, &delivery, self.nodes).with_context(|| name.clone())?;
        let [previous, live] = [found.previous.as_ref(), Some(&found.state.agent)]
            .map(|agent| agent.and_then(InstalledAgent::catch_all).map(|member| &member.object));
        let has_these_rules = |policy: Option<&PolicyRecord>| policy.is_some_and(|policy| policy.rules == rules);
        let mark =
            match (has_these_rules(found.policy.as_ref()), has_these_rules(found.state.policies.record()?.as_ref())) {
                (true, _) => Mark::of([Some(&manifest.object), previous, live].into_iter().flatten()),
                // `apply` has been first, or the last commit is not synced yet.
                (false, true) => Mark::of(live),
                (false, false) => Mark::New,
            };
        let AgentState { namespace, agent: installed, policies, .. } = found.state;
        Ok(RenderedAgent {
            namespace,
            manifest,
            delivery,
            policies,
            installed,
            source,
            are_rules_given: self.rules.is_given(),
            is_method_named: self.rules.via.or(rules.config.via).is_some(),
            rules,
            why_this_method,
            previous: found.records,
            previous_render: found.previous,
            withheld,
            mark,
        })
    }

    fn method(&self, found: &FoundAgent, rules: &Rules) -> Result<(Via, Option<String>)> {
        let AgentState { agent, policies, .. } = &found.state;
        let (is_split, has_policy) = (agent.is_split() || !found.records.is_empty(), found.policy.is_some());
        let is_template = matches!(found.manifest, Manifest::Template(_));
        Ok(match (self.rules.via, self.choices.preference, rules.config.via) {
            (Some(via), ..) => (via, None),
            (None, Preference::Split, _) if !has_policy => (Via::Split, None),
            (None, Preference::AsInstalled, Some(Via::Policy)) if is_split && !has_policy => (
                Via::Split,
                Some("It stays split, though the config names a policy. Only `apply` ends a split.".into()),
            ),
            (None, _, Some(via)) => (via, None),
            (None, _, None) if is_template => (Via::Split, None),
            (None, _, None) if has_policy => (Via::Policy, None),
            (None, Preference::Suitable, None) => {
                match advice::choose(agent, policies, self.nodes, self.choices.scales_from_zero)? {
                    // The gate says what a split means for the owner.
                    (Via::Split, _) => (Via::Split, None),
                    (Via::Policy, reason) => (Via::Policy, reason),
                }
            }
            (None, Preference::AsInstalled | Preference::Split, None) => (Via::Split, None),
        })
    }

    /// Returns the one DaemonSet that the sizes are calculated from, and their delivery.
    fn deliver(
        &self,
        via: Via,
        found: &FoundAgent,
        rules: &Rules,
        withheld: &[GroupKey],
    ) -> Result<(DaemonSet, Delivery)> {
        let (nodes, previous, prune) = (self.nodes, &found.records[..], self.choices.prune);
        let input = SplitInput { rules, nodes, previous, prune, withheld };
        let split = match (via, &found.manifest) {
            (Via::Policy, Manifest::Template(_)) => {
                return Err(problem("a policy cannot render a template", "leave out --template, or use --via split"));
            }
            (Via::Policy, Manifest::Plain(manifest)) => {
                let mut policy = SizingPolicy::new(rules, manifest);
                policy.rules.keeps_memory_limits = !self.choices.may_lower_limits
                    && policy.should_keep_memory_limits(found.policy.as_ref(), manifest, self.nodes)?;
                if !self.choices.only_groups.is_empty() {
                    self.limit_to_canary(&mut policy, found, manifest)?;
                }
                let by_policy = ByPolicy::new(policy, manifest, self.nodes)?;
                return Ok((by_policy.manifest.clone(), Delivery::Policy(by_policy.into())));
            }
            (Via::Split, Manifest::Plain(manifest)) => render::split(manifest, &input)?,
            (Via::Split, Manifest::Template(template)) => template::split(*template, &input, &found.state.namespace)?,
        };
        self.as_daemon_sets(split, &found.state.agent, &input)
    }

    fn limit_to_canary(&self, policy: &mut SizingPolicy, found: &FoundAgent, manifest: &DaemonSet) -> Result<()> {
        if found.state.agent.is_split() {
            return Err(problem("ending a split moves every node, so it has no canary", "leave out --only-group"));
        }
        let eligible = self.nodes.iter().filter(|node| manifest.is_for(node));
        let groups = eligible.filter_map(|node| policy.rules.grouping.key_of(node)).map(|key| key.label());
        require_known(&found.state.agent.name, self.choices.only_groups, groups)?;
        policy.limit_to(self.choices.only_groups, found.policy.as_ref())
    }

    fn as_daemon_sets(
        &self,
        mut split: Split,
        installed: &InstalledAgent,
        input: &SplitInput,
    ) -> Result<(DaemonSet, Delivery)> {
        let (manifest, Choices { only_groups, is_canary, .. }) = (split.original.clone(), self.choices);
        if !only_groups.is_empty() {
            // The catch-all keeps the manifest that runs. A template's stored original may be older than the template.
            let running = match installed.catch_all() {
                Some(catch_all) if split.from_template && catch_all.record.is_some() => Some(catch_all.unsplit()?),
                _ => installed.original()?.map(|original| original.manifest),
            };
            let running = running.map(DaemonSet::new).transpose()?;
            split.limit_to(only_groups, is_canary, running.as_ref().unwrap_or(&manifest), input)?;
        }
        Ok(match input.rules.config.is_split() {
            true => (manifest, Delivery::Split(split.into())),
            false => (manifest, Delivery::OneSize(OneSize::Rendered(split.into()))),
        })
    }
}
