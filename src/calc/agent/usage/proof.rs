//! Says how an agent has fared since its sizes changed.

use super::agent::Agent;
use super::report::{Outcome, SinceChange, rounded};
use crate::model::usage::{AgentUsage, PerResource, Stretch};

/// There is nothing to tell until the new sizes have this many hours of history.
pub const LEAST_HOURS: f64 = 1.0;

/// `reserved` is what its pods request now.
pub fn since_change(agent: &Agent, usage: &AgentUsage, reserved: PerResource<i64>) -> Option<SinceChange> {
    let change = usage.change.as_ref()?;
    let hours = match usage.is_from_kubelets {
        true => usage.window.end.duration_since(change.at).as_secs_f64() / 3600.0,
        false => change.after.map_or(0.0, |after| after.hours),
    };
    let too_early = hours < LEAST_HOURS;
    let killed_since = |time: i64| {
        let exits = agent.pods.iter().flat_map(|pod| &pod.exits).filter(|exit| exit.is_oom_kill());
        exits.filter(|exit| exit.at.is_some_and(|at| at.as_second() > time)).count() as u32
    };
    let killed = killed_since(change.at.as_second());
    // The store may not have the latest kills yet.
    let at_least = killed_since(usage.window.end.as_second() - (hours * 3600.0) as i64);
    let after =
        change.after.map(|after| Stretch { oom_kills: after.oom_kills.map(|kills| kills.max(at_least)), ..after });
    let after = outcome(after.filter(|_| !too_early));
    Some(SinceChange {
        at: change.at,
        found_in: change.found_in,
        too_early,
        before: Outcome {
            reserved: change.reserved_before,
            killed_containers: change.killed_before,
            ..outcome(change.before)
        },
        after: Outcome { reserved: Some(reserved), killed_containers: Some(killed), ..after },
    })
}

fn outcome(stretch: Option<Stretch>) -> Outcome {
    let Some(Stretch { hours, oom_kills, throttled, above_request }) = stretch.filter(|stretch| stretch.hours > 0.0)
    else {
        return Outcome::default();
    };
    let share = |share: Option<f64>| share.map(|share| (share * 1e4).round() / 1e4);
    Outcome {
        hours: rounded(hours),
        oom_kills,
        oom_kills_per_day: oom_kills.map(|kills| rounded(f64::from(kills) * 24.0 / hours)),
        throttled: share(throttled),
        above_request: PerResource::from_fn(|resource| share(*above_request.get(resource))),
        ..Outcome::default()
    }
}
