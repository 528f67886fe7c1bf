//! Following the advice converges, whatever the agent's habits.

use super::fleet::{FLAT, Law, PER_CORE};
use super::world::{Habits, World};
use crate::calc::agent::usage::report::Cause::{self, Cache, FillsLimit, Leader, Leak, Startup, Upgrade};
use crate::model::usage::CacheSeries::{self, ActiveFile, Rss};

const GENTLE: Law = |cores, _| (20.0 + 3.0 * cores, 100.0 + 3.0 * cores);

/// Each with its law, its installed limit, and the causes that the first week shows.
fn agents() -> Vec<(Law, u32, Habits, &'static [Cause])> {
    let none = Habits::default();
    vec![
        (FLAT, 512, none, &[]),
        (PER_CORE, 2048, none, &[]),
        (PER_CORE, 900, none, &[]),
        (GENTLE, 1024, Habits { kernel: 0.6, ..none }, &[]),
        (GENTLE, 1024, Habits { cache: 700.0, ..none }, &[Cache]),
        (GENTLE, 2048, Habits { cache: 100.0, ..none }, &[Cache]),
        (GENTLE, 1024, Habits { cache: 900.0, kernel: 0.6, ..none }, &[Cache]),
        (GENTLE, 4096, Habits { startup: 4.0, ..none }, &[Startup]),
        (GENTLE, 900, Habits { startup: 1.5, ..none }, &[Startup]),
        (GENTLE, 2048, Habits { leader: 1100.0, ..none }, &[Leader]),
        (FLAT, 400, Habits { leader: 250.0, ..none }, &[Leader]),
        (PER_CORE, 4096, Habits { upgrade: -0.6, ..none }, &[Upgrade]),
        (GENTLE, 1024, Habits { upgrade: 0.8, ..none }, &[Upgrade]),
        (FLAT, 256, Habits { fills: true, ..none }, &[FillsLimit]),
        (FLAT, 384, Habits { leak: 190.0, ..none }, &[Leak]),
        (FLAT, 384, Habits { leak: 900.0, ..none }, &[Leak]),
        (GENTLE, 1024, Habits { leak: 40.0, ..none }, &[Leak]),
        (GENTLE, 2560, Habits { cache: 2000.0, startup: 3.0, ..none }, &[Cache, Startup]),
        (GENTLE, 3072, Habits { startup: 2.0, leader: 1100.0, ..none }, &[Startup, Leader]),
        (GENTLE, 2048, Habits { cache: 2000.0, leader: 1100.0, ..none }, &[Cache, Leader]),
        (GENTLE, 1024, Habits { cache: 900.0, upgrade: -0.5, ..none }, &[Cache, Upgrade]),
        (FLAT, 512, Habits { cache: 900.0, leak: 190.0, ..none }, &[Leak]),
        (FLAT, 1024, Habits { leader: 400.0, leak: 120.0, ..none }, &[Leader, Leak]),
        (FLAT, 768, Habits { startup: 4.0, leak: 190.0, ..none }, &[Startup, Leak]),
    ]
}

/// Returns what went wrong in four weeks.
fn run(mut world: World, habits: Habits, causes: Option<&[Cause]>, is_in_place: bool) -> Vec<String> {
    let mut faults = Vec::new();
    for week in 1..=4 {
        world.run_a_week();
        let (summary, before) = (world.fleet.recommend().summary, world.sizes());
        world.apply(&world.fleet.config(), is_in_place);
        let limits =
            || before.iter().zip(world.sizes()).map(|(before, after)| (before.memory.limit, after.memory.limit));
        let is_greedy =
            habits.cache > 0.0 && habits.startup + habits.leader == 0.0 || habits.leak > 0.0 || habits.fills;
        let checks = [
            (
                causes.is_none_or(|causes| summary.causes == causes || week > 1 && !causes.is_empty()),
                "has other causes",
            ),
            (week <= 2 || world.sizes() == before && !summary.needs_action, "changes a size"),
            (week == 1 || world.kills == 0 || habits.leak > 0.0, "has kills"),
            (week == 1 || world.above_request < 0.01 || habits.leak > 0.0, "is above its request"),
            (causes.is_none() || !is_greedy || limits().all(|(before, after)| after <= before), "raises a limit"),
        ];
        let failed = checks.into_iter().filter(|(holds, _)| !holds);
        faults
            .extend(failed.map(|(_, fault)| format!("week {week} {fault}: {:?}, {}", summary.causes, summary.reason)));
    }
    faults
}

fn run_all(series: Option<CacheSeries>, seeds: u64, is_judged: impl Fn(&str) -> bool) {
    let mut faults = Vec::new();
    for (law, limit, habits, causes) in agents() {
        for seed in 0..seeds {
            let (world, causes) =
                (World::new(law, limit, habits, series, seed), Some(causes).filter(|_| series == Some(ActiveFile)));
            let found = run(world, habits, causes, seed % 2 == 1).into_iter().filter(|fault| is_judged(fault));
            faults.extend(found.map(|fault| format!("{habits:?} under {limit}Mi, seed {seed}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_size_changes_after_the_second_week_and_only_a_leak_is_killed() {
    run_all(Some(ActiveFile), 4, |_| true);
}

#[test]
fn a_store_with_fewer_series_gives_sizes_that_are_as_safe() {
    for series in [Some(Rss), None] {
        run_all(series, 2, |fault| !fault.contains("changes a size"));
    }
}

/// The kubelets cannot show a leak, so those agents are left out.
#[test]
fn the_kubelets_alone_give_sizes_that_end_the_kills_and_chase_no_cache() {
    let mut faults = Vec::new();
    for (law, limit, habits, _) in agents().into_iter().filter(|(_, _, habits, _)| habits.leak == 0.0) {
        for seed in 0..2 {
            let mut world = World::new(law, limit, habits, None, seed);
            for week in 1..=4 {
                world.run_a_week();
                world.read_kubelets();
                let before = world.sizes();
                world.apply(&world.fleet.config(), seed % 2 == 1);
                let raises =
                    before.iter().zip(world.sizes()).any(|(before, after)| after.memory.limit > before.memory.limit);
                let is_greedy = habits.cache > 0.0 && habits.startup + habits.leader == 0.0 || habits.fills;
                let checks = [
                    (week == 1 || world.kills == 0, "has kills"),
                    (week == 1 || world.above_request < 0.01, "is above its request"),
                    (!raises || !is_greedy, "raises a limit"),
                ];
                let failed = checks.into_iter().filter(|(holds, _)| !holds);
                faults.extend(
                    failed.map(|(_, fault)| format!("{habits:?} under {limit}Mi, seed {seed}, week {week} {fault}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
