//! `watch KIND`: prints what changed.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Notify;

use super::list_watch::ListWatch;
use super::time::clock_time;
use crate::calc::mask::mask;
use crate::calc::watch::cached::{CachedObject, Event};
use crate::calc::watch::describe::{sentences, summary, with_reason};
use crate::calc::watch::fields::{FieldChange, changed_fields};
use crate::calc::watch::moves::Moves;
use crate::calc::watch::store::{Delta, Key, Store};
use crate::change::stop::gracefully;
use crate::cli::watch::WatchArgs;
use crate::model::kind;
use crate::outcome::Outcome;
use crate::output::{self, style};

/// One line of `-o json`.
#[derive(Serialize)]
struct Line<'a> {
    time: String,
    event: &'static str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    summary: &'a [String],
    changes: &'a [FieldChange],
    object: &'a Value,
}

struct Printer<'a> {
    list_watch: &'a ListWatch<'a>,
    as_json: bool,
    moves: Moves,
    start: Instant,
}

pub async fn run(args: &WatchArgs, list_watch: &ListWatch<'_>) -> Result<Outcome> {
    let mut printer =
        Printer { list_watch, as_json: args.output.is_some(), moves: Moves::default(), start: Instant::now() };
    let (mut store, reader_left) = (Store::default(), Notify::new());
    let printing = list_watch.run(|update| {
        let arrival = if store.has_listed() { Event::Added } else { Event::Existing };
        let deltas = store.update(update);
        if arrival == Event::Added || args.existing || args.once {
            for delta in deltas {
                printer.report(delta, arrival)?;
            }
        }
        if output::stdout_closed() {
            reader_left.notify_one();
        }
        Ok(())
    });
    gracefully(async {
        tokio::select! {
            result = printing => result?,
            () = reader_left.notified() => {}
        }
        Ok(Outcome::Done)
    })
    .await
}

impl Printer<'_> {
    fn report(&mut self, Delta { key, before, after }: Delta<Rc<CachedObject>>, arrival: Event) -> Result<()> {
        if let (Some(before), Some(after)) = (&before, &after)
            && before.uid == after.uid
        {
            if before.state == after.state {
                return Ok(());
            }
            return self.print(&key, Event::Changed, before.object(), after.object());
        }
        if let Some(removed) = before {
            self.print(&key, Event::Removed, removed.object(), Value::Null)?;
        }
        if let Some(added) = after {
            self.print(&key, arrival, Value::Null, added.object())?;
        }
        Ok(())
    }

    fn print(&mut self, key: &Key, event: Event, before: Value, after: Value) -> Result<()> {
        let kind = &self.list_watch.query.kind;
        let moved = if *kind == kind::POD { self.moves.observe(&before, &after, self.start.elapsed()) } else { None };
        let (changes, mut object) = match event {
            Event::Changed => (changed_fields(before, after.clone()), after),
            Event::Removed => (Vec::new(), before),
            _ => (Vec::new(), after),
        };
        mask(&mut object);
        let mut summary = match event {
            Event::Changed => sentences(&changes, &object),
            _ => vec![with_reason(event.name().into(), &summary(&object))],
        };
        summary.extend(moved);
        if self.as_json {
            let line = Line {
                time: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string(),
                event: event.name(),
                kind: &kind.name,
                namespace: &key.namespace,
                name: &key.name,
                summary: &summary,
                changes: &changes,
                object: &object,
            };
            return output::print(&(serde_json::to_string(&line)? + "\n"));
        }
        let time = style::paint(style::FAINT, &clock_time());
        let name = style::paint(style::STRONG, &self.list_watch.name_of(key));
        let line = |sentence: &String| format!("{time}  {name}  {}\n", style::paint(colour(sentence), sentence));
        output::print(&summary.iter().map(line).collect::<String>())
    }
}

fn colour(sentence: &str) -> style::Style {
    let starts_with = |words: &[&str]| words.iter().any(|word| sentence.starts_with(word));
    if starts_with(&["turned NotReady", "removed"]) {
        style::BAD
    } else if starts_with(&["cordoned", "terminating", "taint ", "moved "]) {
        style::CAUTION
    } else if starts_with(&["turned Ready", "added", "uncordoned"]) {
        style::GOOD
    } else {
        style::PLAIN
    }
}
