//! Merges the sizing flags into a config. A flag wins over every section.

use super::amount::{BoundAmount, SIZED_RESOURCES};
use super::config::{Config, EVERY_CONTAINER, Fixed, Sizing};
use super::spelled::Spelled;

pub fn merge(config: &mut Config, flags: &Config) {
    let Sizing { requests, limits, min, max, .. } = &flags.sizing;
    for section in config.every_section() {
        section.requests.remove(requests);
        section.limits.remove(limits);
        for bound in [&mut section.min, &mut section.request_bounds.min, &mut section.limit_bounds.min] {
            bound.remove(min);
        }
        for bound in [&mut section.max, &mut section.request_bounds.max, &mut section.limit_bounds.max] {
            bound.remove(max);
        }
    }
    config.sizing.requests.overwrite(requests);
    config.sizing.limits.overwrite(limits);
    config.sizing.min.overwrite(min);
    config.sizing.max.overwrite(max);
    config.preset = flags.preset.or(config.preset);

    if flags.group_by.is_some() {
        // Bands make sense only for the label that they were written for.
        if flags.group_by != config.group_by {
            config.bands.clear();
        }
        config.group_by.clone_from(&flags.group_by);
        // A flag that chooses the groups asks for a split.
        config.split.take_if(|split| !*split);
    }
    if !flags.bands.is_empty() {
        config.bands.clone_from(&flags.bands);
    }

    let is_chosen = |name: &str| {
        flags.container.is_empty() || flags.container.iter().any(|chosen| chosen == name || chosen == EVERY_CONTAINER)
    };
    config.containers.retain(|name, _| is_chosen(name));
    if !flags.container.is_empty() {
        config.container.clone_from(&flags.container);
    }
    config
        .fixed
        .iter_mut()
        .filter(|(name, _)| is_chosen(name))
        .for_each(|(_, fixed)| drop_what_flags_name(fixed, &flags.sizing));
    config.fixed.retain(|_, fixed| *fixed != Fixed::default());
}

/// Gives the flags' amounts and bounds to these containers alone. The others keep the rules that they have.
pub fn merge_into_containers(config: &mut Config, flags: &Sizing, containers: &[String]) {
    let has_amounts = |sizing: &Sizing| sizing.requests.values().chain(sizing.limits.values()).next().is_some();
    let has_shared_amounts = config.has_preset() || has_amounts(&config.sizing);
    for name in containers {
        let is_sized = config.container.iter().any(|chosen| chosen == name || chosen == EVERY_CONTAINER)
            || config.containers.contains_key(name);
        // A container that joins must not inherit the amounts that were meant for the others.
        let give = |section: &mut Sizing, inherits: bool| {
            for resource in SIZED_RESOURCES.into_iter().filter(|_| inherits && !is_sized) {
                section.requests.get_mut(resource).get_or_insert(Spelled::keep());
                section.limits.get_mut(resource).get_or_insert(Spelled::keep());
            }
            section.requests.overwrite(&flags.requests);
            section.limits.overwrite(&flags.limits);
            section.min.overwrite(&flags.min);
            section.max.overwrite(&flags.max);
            for bounds in [&mut section.request_bounds, &mut section.limit_bounds] {
                bounds.min.remove(&flags.min);
                bounds.max.remove(&flags.max);
            }
        };
        give(&mut config.containers.entry(name.clone()).or_default().sizing, has_shared_amounts);
        for group in config.groups.values_mut() {
            if group.sizing != Sizing::default() || group.containers.contains_key(name) {
                let inherits = has_amounts(&group.sizing);
                give(group.make_section_for(name), inherits);
            }
        }
        config.fixed.get_mut(name).into_iter().for_each(|fixed| drop_what_flags_name(fixed, flags));
    }
    config.fixed.retain(|_, fixed| *fixed != Fixed::default());
}

/// A fixed amount ends when a flag names it, and moves within the bounds that the flags give.
fn drop_what_flags_name(fixed: &mut Fixed, flags: &Sizing) {
    for (amounts, named) in [(&mut fixed.requests, &flags.requests), (&mut fixed.limits, &flags.limits)] {
        amounts.remove(named);
        for (resource, amount) in amounts.clone().values() {
            let Some(amount) = amount.quantity() else { continue };
            let bounded = match (flags.min.get(resource), flags.max.get(resource)) {
                (Some(BoundAmount::Fixed(min)), _) if amount < min => min,
                (_, Some(BoundAmount::Fixed(max))) if amount > max => max,
                _ => continue,
            };
            amounts.set(resource, Spelled::fixed(resource, Some(bounded)));
        }
    }
}
