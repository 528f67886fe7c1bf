//! The words for how an agent has fared since its sizes changed.

use jiff::Timestamp;

use super::text::pair;
use crate::calc::agent::usage::report::{Outcome, SinceChange};
use crate::model::words::length_of_time;

pub fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn heading(since: &SinceChange) -> String {
    let early = if since.too_early { ": too early to tell" } else { "" };
    format!("Since its sizes changed on {}{early}", date(since.at))
}

/// A share above zero is never shown as 0%.
fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "under 1%".into() } else { format!("{:.0}%", share * 100.0) }
}

pub fn a_day(kills: f64) -> String {
    if kills >= 10.0 { format!("{kills:.0}") } else { kills.to_string() }
}

fn kills(outcome: &Outcome) -> Option<String> {
    let (each_day, all) = outcome.oom_kills_per_day.zip(outcome.oom_kills)?;
    Some(if all == 0 { "0".into() } else { format!("{} ({all} in all)", a_day(each_day)) })
}

/// Each figure's name, and its value before and after. A figure that is known on neither side is left out.
pub fn rows(since: &SinceChange) -> Vec<[String; 3]> {
    type Figure = (&'static str, fn(&Outcome) -> Option<String>);
    let has_store = since.before.oom_kills.is_some() || since.after.oom_kills.is_some();
    let kills: Figure = match has_store {
        true => ("OOM kills a day", kills),
        false => {
            ("containers whose last exit was a kill", |side| side.killed_containers.map(|killed| killed.to_string()))
        }
    };
    let figures: [Figure; 6] = [
        ("reserved CPU/memory", |side| side.reserved.map(pair)),
        kills,
        ("throttled periods", |side| side.throttled.map(percent)),
        ("time above the CPU request", |side| side.above_request.cpu.map(percent)),
        ("time above the memory request", |side| side.above_request.memory.map(percent)),
        ("history", |side| (side.hours > 0.0).then(|| length_of_time(side.hours))),
    ];
    let row = |(index, (name, of)): (usize, Figure)| {
        let is_open = since.too_early && index > 0;
        let (before, after) = (of(&since.before), of(&since.after).filter(|_| !is_open));
        let missing = if is_open { "too early" } else { "unknown" };
        (before.is_some() || after.is_some())
            .then(|| [name.into(), before.unwrap_or("unknown".into()), after.unwrap_or(missing.into())])
    };
    figures.into_iter().enumerate().filter_map(row).collect()
}

/// The same as one item of a list.
pub fn in_brief(agent: &str, since: &SinceChange) -> String {
    let figures = rows(since).into_iter().take(if since.too_early { 1 } else { usize::MAX });
    let figures = Vec::from_iter(figures.map(|[name, before, after]| format!("{name} {before} -> {after}")));
    let early = if since.too_early { "too early to tell; " } else { "" };
    format!("{agent}, since its sizes changed on {}: {early}{}.", date(since.at), figures.join("; "))
}
