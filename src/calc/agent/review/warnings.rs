//! What is easy to miss in a table of sizes.

use super::{KeepSource, Review, Transition};
use crate::calc::agent::delivery::agents::RenderedAgent;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::{Bound, MEBIBYTE, Overridden};
use crate::error::hint;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::exact;
use crate::model::resources::{CPU, MEMORY};
use crate::model::words::count;

/// Growth is large from a factor on, if it also adds so many millicores or mebibytes to a pod.
struct Threshold {
    factor: i64,
    millicores: i64,
    mebibytes: i64,
}

const OVER_ALL_NODES: Threshold = Threshold { factor: 2, millicores: 50, mebibytes: 64 };
const IN_ONE_GROUP: Threshold = Threshold { factor: 10, millicores: 500, mebibytes: 512 };

impl Threshold {
    fn is_reached(&self, resource: &str, before: i64, after: i64, pods: usize) -> bool {
        let least = if resource == CPU { self.millicores } else { self.mebibytes * MEBIBYTE };
        after >= before.saturating_mul(self.factor) && after - before >= least.saturating_mul(pods as i64).max(1)
    }
}

impl Review {
    /// `is_measured` says that no preset has guessed the amounts, so that the user needs no advice on where to get them.
    pub fn warnings(&self, is_measured: bool) -> Vec<String> {
        let growth = self.large_growth(is_measured).map(|warning| format!("{}: {warning}", self.agent));
        growth.into_iter().chain(self.warnings_of_harm()).collect()
    }

    /// The same, without the one about growth.
    pub fn warnings_of_harm(&self) -> Vec<String> {
        [self.new_qos_class(), self.lower_limit(CPU)]
            .into_iter()
            .flatten()
            .map(|warning| format!("{}: {warning}", self.agent))
            .collect()
    }

    /// This is apart from the other warnings, because for a running agent the demand for --force says the same.
    pub fn lower_memory_limit(&self) -> Option<String> {
        Some(format!("{}: {}", self.agent, self.lower_limit(MEMORY)?))
    }

    fn with_nodes(&self) -> impl Iterator<Item = &Transition> {
        self.transitions.iter().filter(|transition| transition.nodes > 0)
    }

    fn large_growth(&self, is_measured: bool) -> Option<String> {
        let total = self.reservation();
        let before = total.before.as_ref()?;
        let by_group = self.with_nodes().filter_map(|transition| {
            Some((transition, transition.before.as_ref()?.effective().requests, transition.after.effective().requests))
        });
        let by_group: Vec<_> = by_group.collect();
        let is_large = |resource: &str| {
            OVER_ALL_NODES.is_reached(resource, before.amount(resource), total.after.amount(resource), self.nodes())
                || by_group.iter().any(|(_, old, new)| {
                    IN_ONE_GROUP.is_reached(resource, old.amount(resource), new.amount(resource), 1)
                })
        };
        let resource = SIZED_RESOURCES.into_iter().find(|resource| is_large(resource))?;
        let (most, old, new) =
            by_group.iter().max_by_key(|(_, old, new)| new.amount(resource) - old.amount(resource))?;
        let advice = match is_measured {
            true => String::new(),
            false => format!(
                ". {} finds out what it needs",
                hint::for_agent("recommend", (&self.namespace, &self.agent), &[])
            ),
        };
        Some(format!(
            "this reserves much more: {}. A whole pod on {} goes from {} to {}{advice}",
            total.describe(),
            most.group,
            old.pair(),
            new.pair()
        ))
    }

    fn new_qos_class(&self) -> Option<String> {
        let classes = |transition: &Transition| {
            Some((transition.before.as_ref()?.qos_class(), transition.after.qos_class()))
                .filter(|(old, new)| old != new)
        };
        let is_loss = |(old, new): &(&str, &str)| *old == "Guaranteed" || *new == "BestEffort";
        let (old, new) = self.with_nodes().filter_map(classes).max_by_key(is_loss)?;
        let alike = self.with_nodes().filter(|transition| classes(transition) == Some((old, new)));
        let nodes = count(alike.map(|transition| transition.nodes).sum(), "node");
        let meaning = match (old, new) {
            ("Guaranteed", _) => {
                ", so its pods are evicted and killed sooner; equal --requests and --limits avoid that"
            }
            (_, "BestEffort") => ", so its pods are the first to be evicted",
            _ => "",
        };
        Some(format!("its QoS class changes from {old} to {new} on {nodes}{meaning}"))
    }

    fn lower_limit(&self, resource: &str) -> Option<String> {
        let lowest = |transition: &Transition| {
            let lowered = transition.after.all_containers().filter_map(|container| {
                let (old, new) =
                    (transition.of_container(&container.name).0?.limit(resource), container.resources.limit(resource)?);
                old.is_none_or(|old| new < old).then(|| (new, old, container.name.clone()))
            });
            Some((lowered.min()?, transition.group.clone(), transition.nodes))
        };
        let lowered: Vec<_> = self.with_nodes().filter_map(lowest).collect();
        let ((new, old, container), group, _) = lowered.iter().min()?;
        let (name, harm) = if resource == CPU { ("CPU", "throttled") } else { ("memory", "killed") };
        // With --limits, `keep` would be an error in a group whose new request is above the old limit.
        let flag = if self.has_request_above_old_limit(resource) { "--min" } else { "--limits" };
        let advice = if self.keep_lowers_no_limit(resource) {
            format!("; {flag} {resource}=keep avoids that")
        } else {
            String::new()
        };
        Some(format!(
            "a {name} limit falls on {}. On {group}, that of {container} goes from {} to {}, so it may be {harm}{advice}",
            count(lowered.iter().map(|(_, _, nodes)| nodes).sum(), "node"),
            old.map_or("none".into(), |old| exact(resource, old)),
            exact(resource, *new),
        ))
    }

    /// Returns whether `keep` is safe to advise. It is not if a running limit is above the manifest's.
    fn keep_lowers_no_limit(&self, resource: &str) -> bool {
        let manifest = match &self.keep_source {
            Some(KeepSource::Manifest(manifest)) => manifest,
            Some(KeepSource::RunningPod) => return true,
            None => return false,
        };
        let mut running =
            self.with_nodes().filter_map(|transition| transition.before.as_ref()).flat_map(PodSpec::all_containers);
        running.all(|old| {
            let kept = manifest.container(&old.name).and_then(|written| written.resources.limit(resource));
            kept.is_none_or(|kept| old.resources.limit(resource).is_some_and(|old| old <= kept))
        })
    }

    fn has_request_above_old_limit(&self, resource: &str) -> bool {
        self.transitions.iter().any(|transition| {
            transition.after.all_containers().any(|container| {
                let old_limit = transition.of_container(&container.name).0.and_then(|old| old.limit(resource));
                old_limit.is_some_and(|limit| container.resources.requests.amount(resource) > limit)
            })
        })
    }
}

/// For `groups` and `render`. They compare with the DaemonSet, which says nothing about the pods that a policy sizes.
pub fn of_render(agent: &RenderedAgent, review: &Review) -> Vec<String> {
    let is_in_force = agent.policies.sizing().is_some() && !agent.are_rules_given;
    let of_sizes = review.warnings(!agent.rules.config.has_preset()).into_iter().chain(review.lower_memory_limit());
    of_sizes.filter(|_| !is_in_force).chain(of_rules(agent)).collect()
}

/// What is surprising about the rules themselves.
pub fn of_rules(agent: &RenderedAgent) -> Vec<String> {
    let name = agent.name();
    let with_nodes =
        agent.delivery.groups().iter().filter(|rendered| agent.are_rules_given && !rendered.nodes.is_empty());
    of_bounds(name, with_nodes.flat_map(|rendered| &rendered.sizes).flat_map(|size| &size.overridden))
}

/// One warning for each bound of the preset that replaced an amount of the user's, with the amount that was furthest off.
pub fn of_bounds<'a>(agent: &str, overridden: impl Iterator<Item = &'a Overridden>) -> Vec<String> {
    let mut furthest: Vec<&Overridden> = overridden.collect();
    let key = |one: &Overridden| (one.resource, one.field, one.bound == Bound::Max);
    furthest.sort_by_key(|one| (key(one), -(one.asked - one.given).abs()));
    furthest.dedup_by_key(|one| key(one));
    let describe = |Overridden { resource, field, bound, asked, given }: &Overridden| {
        let (verb, flag) = if *bound == Bound::Max { ("lowers", "--max") } else { ("raises", "--min") };
        let asked = if *resource == CPU || *asked < MEBIBYTE { *asked } else { asked / MEBIBYTE * MEBIBYTE };
        let (asked, given) = (exact(resource, asked), exact(resource, *given));
        format!(
            "{agent}: the preset's {flag} {verb} the {resource} {field} that you gave from {asked} to {given}; \
             pass {flag} {resource}={asked}, or --exact"
        )
    };
    furthest.into_iter().map(describe).collect()
}

/// A canary stores its rules for every group.
pub fn of_canary(agent: &RenderedAgent, groups: &[String]) -> Option<String> {
    let message = "--only-group is a canary, and the next `apply` without it takes these rules to every group. To change \
        one group for good, use `set-resources --only-group`";
    (agent.are_rules_given && !groups.is_empty()).then(|| format!("{}: {message}", agent.name()))
}
