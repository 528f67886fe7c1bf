//! Changes single amounts in an agent's stored rules, and leaves every other size as those rules have it.

use anyhow::Result;

use super::amount::{Amount, FromText, SIZED_RESOURCES};
use super::config::{Config, EVERY_CONTAINER, Sizing};
use super::resolved::{ContainerNames, Rules};
use super::size::AmountRule;
use super::spelled::{Pair, Spelled};
use crate::error::problem;

/// One request or limit. Without an amount, it is removed.
#[derive(Clone, Copy, Debug)]
pub struct NamedAmount<'a> {
    /// `requests` or `limits`.
    pub field: &'static str,
    pub resource: &'a str,
    pub amount: Option<i64>,
}

impl NamedAmount<'_> {
    /// Chooses the one of a pair that is for this amount's field.
    fn of<T>(&self, requests: T, limits: T) -> T {
        if self.field == "requests" { requests } else { limits }
    }

    /// Refuses what a config could not say, since the rules must be read again.
    fn spelled<T: FromText>(&self, amount: i64) -> Result<Spelled<T>> {
        let refused = |reason| problem(format!("{}.{}: {reason}", self.field, self.resource), "correct that value");
        Spelled::quantity(self.resource, amount).map_err(refused)
    }

    fn set_in(&self, requests: &mut Pair<Amount>, limits: &mut Pair<Amount>) -> Result<()> {
        let amount = self.amount.map_or(Ok(Spelled::fixed(self.resource, None)), |amount| self.spelled(amount))?;
        self.of(requests, limits).set(self.resource, amount);
        Ok(())
    }
}

pub struct GroupEdit<'a> {
    /// `None` stands for every node: those of all groups, of later groups, and of no group.
    pub groups: Option<&'a [String]>,
    /// A template's container has the empty name.
    pub containers: Vec<String>,
    pub amounts: Vec<NamedAmount<'a>>,
}

impl GroupEdit<'_> {
    /// Returns the new rules. An agent that has none gets rules that change nothing else.
    pub fn apply_to(&self, stored: Option<Rules>, pod: &ContainerNames) -> Result<Rules> {
        let mut rules = stored.unwrap_or_else(Rules::as_written);
        for container in self.containers.iter().filter(|name| *name != EVERY_CONTAINER) {
            match self.groups {
                Some(groups) => {
                    groups.iter().try_for_each(|group| self.set_in_group(&mut rules, group, container, pod))?
                }
                None => self.set_everywhere(&mut rules.config, container)?,
            }
        }
        Rules::new(rules.config, rules.defaults)
    }

    fn set_everywhere(&self, config: &mut Config, container: &str) -> Result<()> {
        for named in &self.amounts {
            let fixed = config.fixed.entry(container.to_owned()).or_default();
            named.set_in(&mut fixed.requests, &mut fixed.limits)?;
            for group in config.groups.values_mut().filter(|group| group.section_for(container).is_some()) {
                let own = group.make_section_for(container);
                *named.of(&mut own.requests, &mut own.limits).get_mut(named.resource) = None;
            }
        }
        Ok(())
    }

    fn set_in_group(&self, rules: &mut Rules, group: &str, container: &str, pod: &ContainerNames) -> Result<()> {
        let rules_in = |rules: &Rules| {
            let sized = rules.containers(Some(group), pod);
            sized.into_iter().find(|(name, _)| name == container).map(|(_, rules)| rules)
        };
        rules.config.split = None;
        // A section makes the container one that is sized, and the top level would then reach its other amounts.
        let mut unfixed = rules.clone();
        let fixed = unfixed.config.fixed.remove(container).unwrap_or_default();
        if rules_in(&unfixed).is_none() {
            let own = own_section(rules, group, container);
            for (amounts, fixed) in [(&mut own.requests, &fixed.requests), (&mut own.limits, &fixed.limits)] {
                SIZED_RESOURCES.into_iter().for_each(|resource| amounts.set(resource, Spelled::keep()));
                amounts.remove(fixed);
            }
        }
        for named in &self.amounts {
            let own = own_section(rules, group, container);
            named.set_in(&mut own.requests, &mut own.limits)?;
            let Some((amount, sized)) = named.amount.zip(rules_in(rules)) else { continue };
            let rule = named
                .of(AmountRule::for_request(&sized, named.resource), AmountRule::for_limit(&sized, named.resource));
            let AmountRule::Formula { range, .. } = rule? else { continue };
            let own = own_section(rules, group, container);
            let bounds = named.of(&mut own.request_bounds, &mut own.limit_bounds);
            if amount < range.min || range.is_written_the_min {
                bounds.min.set(named.resource, named.spelled(amount)?);
            }
            if amount > range.max || range.is_written_the_max {
                bounds.max.set(named.resource, named.spelled(amount)?);
            }
        }
        Ok(())
    }
}

fn own_section<'a>(rules: &'a mut Rules, group: &str, container: &str) -> &'a mut Sizing {
    rules.config.groups.entry(group.to_owned()).or_default().make_section_for(container)
}
