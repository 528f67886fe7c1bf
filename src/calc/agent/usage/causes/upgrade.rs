//! A new version, whose usage has little to do with the old one's. The version that runs now decides.

use std::collections::{BTreeMap, BTreeSet};

use super::diagnosis::Diagnosis;
use super::effects::Keep;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::history::{History, Life};
use crate::calc::agent::usage::readings::NEARLY_ALL;
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::{highest, median};
use crate::model::image::Image;
use crate::model::resources::MEMORY;
use crate::model::usage::{PerResource, Period};
use crate::model::words::length_of_time;

/// Versions whose usage differs by less than this factor share their history.
const NOTABLE: f64 = 1.15;

/// Says for each pod whether it ran an earlier version. One whose image is not known did not.
fn find_earlier(history: &History) -> Vec<bool> {
    let name = &history.container.name;
    let mut running: BTreeSet<&str> =
        history.agent.pods.iter().filter_map(|pod| Some(pod.spec.container(name)?.image.as_str())).collect();
    // In the middle of a rollout, the version that every pod is about to have decides.
    let written = history.agent.installed.members.iter().filter_map(|member| member.template.spec.container(name));
    let rolled_out: BTreeSet<&str> =
        written.map(|container| &*container.image).filter(|image| running.contains(image)).collect();
    if !rolled_out.is_empty() {
        running = rolled_out;
    }
    // Without the pods, the last one to start on each node is taken to run.
    let first_seen = |life: &Life| life.used.periods.iter().position(|period| period.seen != 0);
    let mut latest = BTreeMap::new();
    for life in &history.lives {
        let known = latest.entry(life.node).or_insert(None);
        *known = first_seen(life).max(*known);
    }
    let is_latest = |life: &Life| history.nodes.all[life.node].is_live && first_seen(life) == latest[&life.node];
    let is_current = |life: &&Life| match life.pod.and_then(|pod| pod.spec.container(name)) {
        Some(container) => running.contains(&*container.image),
        None => running.is_empty() && is_latest(life),
    };
    let mut labels: BTreeSet<&str> = history.lives.iter().filter(is_current).map(|life| &*life.used.image).collect();
    // The manifest then says which of the latest images is the new one.
    let is_written = |label: &&str| Image::parse(label) == Image::parse(&history.container.image);
    if running.is_empty() && labels.iter().any(is_written) {
        labels.retain(is_written);
    }
    labels.remove("");
    let running: Vec<Image> = running.into_iter().filter_map(Image::parse).collect();
    let is_earlier = |life: &Life| {
        let tagged = Image::parse(&life.used.image).filter(|image| !image.tag.is_empty());
        let differs = tagged.map_or(!labels.is_empty(), |image| !running.contains(&image));
        !life.used.image.is_empty() && !labels.contains(&*life.used.image) && differs
    };
    history.lives.iter().map(is_earlier).collect()
}

/// The usage of the version that runs now, as a multiple of the earlier one's: the median over the sizes of node.
fn change(history: &History, is_earlier: &[bool], resource: &str) -> Option<f64> {
    let mut by_size = BTreeMap::<_, [Vec<f64>; 2]>::new();
    for (life, is_earlier) in history.lives.iter().zip(is_earlier) {
        // A kill shows that it needed at least its limit.
        let killed_at = life.used.killed_at.filter(|_| life.has_unexplained_kills() && resource == MEMORY);
        let level = highest([median(life.used.highs(resource)), killed_at]);
        by_size.entry(history.size_of(life)).or_default()[usize::from(*is_earlier)].extend(level);
    }
    let ratios = by_size.into_values().filter_map(|[now, earlier]| Some(median(now)? / median(earlier)?));
    median(ratios.filter(|ratio| ratio.is_finite() && *ratio > 0.0))
}

pub fn set_aside(diagnosis: &mut Diagnosis) {
    let (history, min_hours) = (&diagnosis.history, diagnosis.min_hours * NEARLY_ALL);
    let is_earlier = find_earlier(history);
    if !is_earlier.contains(&true) {
        return;
    }
    let mut seen = BTreeMap::<_, Vec<u32>>::new();
    for (life, _) in history.lives.iter().zip(&is_earlier).filter(|(_, is_earlier)| !**is_earlier) {
        let all = seen.entry(history.size_of(life)).or_insert_with(|| vec![0; life.used.periods.len()]);
        all.iter_mut().zip(&life.used.periods).for_each(|(all, period)| *all |= period.seen);
    }
    let by_size: BTreeMap<_, f64> =
        seen.into_iter().map(|(size, seen)| (size, history.usage.window.hours_seen(&seen))).collect();
    let (hours, change) = (
        highest(by_size.values().copied()).unwrap_or(0.0),
        PerResource::from_fn(|resource| change(history, &is_earlier, resource)),
    );
    let is_notable = |change: &f64| !(1.0 / NOTABLE..=NOTABLE).contains(change);
    let has_earlier_kills =
        history.lives.iter().zip(&is_earlier).any(|(life, is_earlier)| *is_earlier && life.has_unexplained_kills());
    if hours >= min_hours && ![change.cpu, change.memory].iter().flatten().any(is_notable) {
        return;
    }
    let percent =
        |change: Option<f64>| change.map_or("an unknown share".into(), |change| format!("{:.0}%", change * 100.0));
    let evidence = match hours < min_hours {
        true => format!(
            "Its image has changed, and the new one has only {} of history. No size falls until it has more.",
            length_of_time(hours)
        ),
        false => format!(
            "Its new image uses {} of the old one's CPU and {} of its memory{}. The {} of the new one decide.",
            percent(change.cpu),
            percent(change.memory),
            if has_earlier_kills { ", and the old one's kills are over" } else { "" },
            length_of_time(hours)
        ),
    };
    diagnosis.young_version = (hours < min_hours).then_some(hours);
    for (index, is_earlier) in is_earlier.into_iter().enumerate() {
        let size = diagnosis.history.size_of(&diagnosis.history.lives[index]);
        let life = &mut diagnosis.history.lives[index];
        // A size of node that the new version has hardly run on keeps the history of both.
        if by_size.get(&size).is_none_or(|hours| *hours < min_hours) {
            SIZED_RESOURCES
                .iter()
                .for_each(|resource| diagnosis.effects.get_mut(resource).keep_on(life.node, Keep::BOTH));
        } else if is_earlier {
            life.used.periods.fill(Period::default());
            (life.used.typical, life.used.cpu_in_window, life.used.trace) = Default::default();
            (life.used.throttled, life.used.suspected_kills, life.killed_by) = (None, 0, Some(Cause::Upgrade));
        }
    }
    for resource in SIZED_RESOURCES {
        let effects = diagnosis.effects.get_mut(resource);
        effects.rollback = change.get(resource).map_or(0.0, |change| (1.0 / change - 1.0).max(0.0));
        effects.keep = effects.keep.or(if hours < min_hours { Keep::BOTH } else { Keep::default() });
    }
    diagnosis.report(Cause::Upgrade, evidence, None);
}
