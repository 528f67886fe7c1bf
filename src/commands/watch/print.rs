//! `watch KIND`: prints what changed.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Notify;

use super::clock_time;
use super::feed::Feed;
use crate::calc::mask::mask;
use crate::calc::watch::fields::{FieldChange, changed_fields};
use crate::calc::watch::known::{Difference, Key, Known};
use crate::calc::watch::moves::Moves;
use crate::calc::watch::seen::{Event, Seen};
use crate::calc::watch::story::{outline, sentences, with_reason};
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
    feed: &'a Feed<'a>,
    as_json: bool,
    moves: Moves,
    start: Instant,
}

pub async fn run(args: &WatchArgs, feed: &Feed<'_>) -> Result<Outcome> {
    let mut printer = Printer { feed, as_json: args.output.is_some(), moves: Moves::default(), start: Instant::now() };
    let (mut known, reader_left) = (Known::default(), Notify::new());
    let printing = feed.run(|update| {
        let arrival = if known.has_listed() { Event::Added } else { Event::Existing };
        let differences = known.absorb(update);
        if arrival == Event::Added || args.existing || args.once {
            differences.into_iter().try_for_each(|difference| printer.tell(difference, arrival))?;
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
    fn tell(&mut self, Difference { key, before, after }: Difference<Rc<Seen>>, arrival: Event) -> Result<()> {
        match (before, after) {
            (Some(before), Some(after)) if before.uid == after.uid => match before.state == after.state {
                true => Ok(()),
                false => self.print(&key, Event::Changed, before.object(), after.object()),
            },
            (before, after) => {
                before.map_or(Ok(()), |gone| self.print(&key, Event::Removed, gone.object(), Value::Null))?;
                after.map_or(Ok(()), |new| self.print(&key, arrival, Value::Null, new.object()))
            }
        }
    }

    fn print(&mut self, key: &Key, event: Event, before: Value, after: Value) -> Result<()> {
        let kind = &self.feed.query.kind;
        let moved = (*kind == kind::POD).then(|| self.moves.observe(&before, &after, self.start.elapsed())).flatten();
        let (changes, mut object) = match event {
            Event::Changed => (changed_fields(before, after.clone()), after),
            Event::Removed => (Vec::new(), before),
            _ => (Vec::new(), after),
        };
        mask(&mut object);
        let mut summary = match event {
            Event::Changed => sentences(&changes, &object),
            _ => vec![with_reason(event.name().into(), &outline(&object))],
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
        let name = style::paint(style::STRONG, &self.feed.name_of(key));
        let line = |sentence: &String| format!("{time}  {name}  {}\n", style::paint(tone(sentence), sentence));
        output::print(&summary.iter().map(line).collect::<String>())
    }
}

fn tone(sentence: &str) -> style::Style {
    let starts_with = |words: &[&str]| words.iter().any(|word| sentence.starts_with(word));
    match () {
        () if starts_with(&["turned NotReady", "removed"]) => style::BAD,
        () if starts_with(&["cordoned", "terminating", "taint ", "moved "]) => style::CAUTION,
        () if starts_with(&["turned Ready", "added", "uncordoned"]) => style::GOOD,
        () => style::PLAIN,
    }
}
