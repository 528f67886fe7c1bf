//! Counts each container's restarts and kills in the window, from kube-state-metrics.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::answer::Sample;
use super::collector::Collector;
use super::promql::{Extreme, Family, Query};
use super::selection::Selection;
use crate::model::pod::{ERROR, OOM_KILLED};

/// What is known of one container's exits.
#[derive(Default)]
struct Exits {
    reasons: BTreeSet<String>,
    /// The lowest and the highest value in the window, of its count of restarts and of its memory limit.
    restarts: [f64; 2],
    limits: [Option<f64>; 2],
    /// These are asked only where the cheap answers leave them open.
    kills: f64,
    suspected_kills: f64,
    limit_of_kills: Option<f64>,
}

impl Exits {
    fn restarts(&self) -> u32 {
        (self.restarts[1] - self.restarts[0]) as u32
    }

    /// Azure's managed Prometheus may change the case of a label's value.
    fn has_reason(&self, reason: &str) -> bool {
        self.reasons.iter().any(|own| own.eq_ignore_ascii_case(reason))
    }

    fn was_killed(&self) -> bool {
        self.has_reason(OOM_KILLED)
    }

    /// The reason of the last exit stays for as long as the pod does, so it may be from before the window.
    fn kills(&self) -> u32 {
        let counted = if self.reasons.len() == 1 { self.restarts() } else { self.kills as u32 };
        let had_never_restarted = self.restarts[0] == 0.0;
        if self.was_killed() { counted.max(had_never_restarted.into()) } else { 0 }
    }
}

/// By namespace, pod and container.
type AllExits = BTreeMap<[String; 3], Exits>;

fn key(sample: &Sample) -> [String; 3] {
    [&sample.labels.namespace, &sample.labels.pod, &sample.labels.container].map(String::clone)
}

impl Collector<'_> {
    /// Finds out whether the store has kube-state-metrics' series of these pods, and under which labels.
    pub async fn find_state(&mut self) -> Result<bool> {
        let query = Query::AnyState { window: self.window.seconds(), period: self.window.period_seconds };
        for exported in [&[][..], &["pod", "namespace"], &["pod"], &["namespace"]] {
            let Some(mut sample) = self.ask(query, &self.pods.exporting(exported.iter().copied())).await?.pop() else {
                continue;
            };
            let labels = sample.labels.exportable().into_iter();
            self.exported = labels.filter(|(.., exported)| !exported.is_empty()).map(|(label, ..)| label).collect();
            // Only some series have a node of their own. It is renamed there if the exporter's node is on all of them.
            self.exported.extend((!exported.is_empty() && !sample.labels.node.is_empty()).then_some("node"));
            return Ok(true);
        }
        Ok(false)
    }

    pub async fn read_kills(&mut self, family: Family) -> Result<()> {
        let (window, mut all) = (self.window.seconds(), AllExits::new());
        for sample in self.ask(Query::ExitReasons { family, window }, &self.in_state(&self.pods)).await? {
            all.entry(key(&sample)).or_default().reasons.insert(sample.labels.reason);
        }
        for (at, extreme) in [Extreme::Lowest, Extreme::Highest].into_iter().enumerate() {
            let restarts = Query::Restarts { family, extreme, window };
            self.fill(&mut all, restarts, |_| true, |exits, value| exits.restarts[at] = value).await?;
            let limit = Query::MemoryLimit { family, extreme, window };
            self.fill(&mut all, limit, Exits::was_killed, |exits, value| exits.limits[at] = Some(value)).await?;
        }
        let is_mixed = |exits: &Exits| exits.was_killed() && exits.reasons.len() > 1 && exits.restarts() > 0;
        self.fill(&mut all, Query::Kills { family, window }, is_mixed, |exits, value| exits.kills = value).await?;
        let has_failed = |exits: &Exits| exits.has_reason(ERROR) && exits.restarts() > 0;
        let suspected = Query::SuspectedKills { family, window };
        self.fill(&mut all, suspected, has_failed, |exits, value| exits.suspected_kills = value).await?;
        let was_resized = |exits: &Exits| exits.kills() > 0 && exits.limits[0] != exits.limits[1];
        let limit = Query::LimitOfKills { family, window };
        self.fill(&mut all, limit, was_resized, |exits, value| exits.limit_of_kills = Some(value)).await?;

        for ([namespace, pod, container], exits) in all.iter().filter(|(_, exits)| exits.restarts() + exits.kills() > 0)
        {
            let Some(row) = self.table.row(namespace, pod, container, "") else { continue };
            (row.restarts, row.oom_kills, row.suspected_kills) =
                (exits.restarts(), exits.kills(), exits.suspected_kills as u32);
            row.killed_at = exits.limit_of_kills.or(exits.limits[0]).filter(|_| row.oom_kills > 0);
        }
        Ok(())
    }

    /// Asks about the containers that raise the question, if any does.
    async fn fill(
        &self,
        all: &mut AllExits,
        query: Query,
        raises_it: impl Fn(&Exits) -> bool,
        store: impl Fn(&mut Exits, f64),
    ) -> Result<()> {
        let keys: Vec<&[String; 3]> = all.iter().filter(|(_, exits)| raises_it(exits)).map(|(key, _)| key).collect();
        if keys.is_empty() {
            return Ok(());
        }
        let pods: Selection =
            self.in_state(&self.pods).narrowed("pod", keys.iter().map(|[_, pod, _]| &**pod).collect());
        let selection = pods.with("container", keys.iter().map(|[.., container]| container));
        for sample in self.ask(query, &selection).await? {
            all.get_mut(&key(&sample)).zip(sample.value()).into_iter().for_each(|(exits, value)| store(exits, value));
        }
        Ok(())
    }
}
