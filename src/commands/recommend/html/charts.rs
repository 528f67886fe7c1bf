//! Where the marks of the page's charts go, in percent of each axis.
//!
//! Plotting crates lay out a picture of a fixed size, whose text shrinks with it on a phone. Here only the marks are SVG,
//! placed in percent, and the page lays out the text around them.

use jiff::Timestamp;
use serde::Serialize;

use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::report::{Amounts, Basis, ContainerReport, Evidence, Highs, rounded};
use crate::calc::agent::usage::statistics::highest;
use crate::commands::recommend::text::used;
use crate::model::quantity::exact;
use crate::model::resources::{CPU, noun};
use crate::model::usage::{AgentUsage, PerResource, Window};
use crate::model::words::count;

/// A limit of more than this multiple of everything else is not drawn, since it would flatten the rest.
const FURTHEST_LIMIT: f64 = 4.0;
/// Usage is drawn beside the need once it is this multiple of that.
const NOTABLY_MORE: f64 = 1.05;
const MOST_TICKS: f64 = 4.0;

/// One resource of one container.
#[derive(Serialize)]
pub struct Figure {
    title: String,
    /// What a bar or a point stands for.
    measure: String,
    rows: Vec<Row>,
    ticks: Vec<Tick>,
    has_set_aside: bool,
    over_time: Option<OverTime>,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    text: String,
}

/// One size of node.
#[derive(Serialize)]
struct Row {
    nodes: String,
    figures: Vec<String>,
    needed: f64,
    /// Only where a cause has set part of the usage aside.
    measured: Option<f64>,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    /// `request` or `limit`.
    field: &'static str,
    /// `now` or `new`. An amount that stays is `new`.
    age: &'static str,
    /// `None` if it is beyond the axis.
    at: Option<f64>,
    text: String,
}

#[derive(Serialize)]
struct OverTime {
    nodes: String,
    ticks: Vec<Tick>,
    marks: Vec<Mark>,
    needed: Line,
    is_cut_off: bool,
    /// Only where a cause has set part of the usage aside.
    measured: Option<Line>,
    ends: [String; 2],
}

#[derive(Serialize)]
struct Line {
    points: Vec<[f64; 2]>,
    segments: Vec<[[f64; 2]; 2]>,
}

/// It starts at zero, and ends at a round amount.
struct Axis<'a> {
    resource: &'a str,
    step: f64,
    top: f64,
}

impl<'a> Axis<'a> {
    fn new<'b>(resource: &'a str, usage: f64, all: impl Iterator<Item = &'b Amounts> + Clone) -> Self {
        let requests = all.clone().flat_map(|amounts| [amounts.high, amounts.request, amounts.recommended_request]);
        let most = requests.flatten().map(|amount| amount as f64).fold(usage, f64::max);
        let limits = all.flat_map(|amounts| [amounts.limit, amounts.recommended_limit]).flatten();
        let most =
            limits.map(|limit| limit as f64).filter(|limit| *limit <= most * FURTHEST_LIMIT).fold(most, f64::max);
        let least = (most / MOST_TICKS).max(if resource == CPU { 1.0 } else { f64::from(1 << 20) });
        let step = match resource {
            CPU => {
                let decade = 10f64.powf(least.log10().floor());
                [1.0, 2.0, 5.0]
                    .map(|factor| factor * decade)
                    .into_iter()
                    .find(|step| *step >= least)
                    .unwrap_or(decade * 10.0)
            }
            _ => least.log2().ceil().exp2(),
        };
        Self { resource, step, top: (most / step).ceil().max(1.0) * step }
    }

    fn at(&self, amount: f64) -> f64 {
        rounded(amount / self.top * 100.0)
    }

    fn ticks(&self) -> Vec<Tick> {
        let amounts = (0..=(self.top / self.step).round() as i64).map(|index| index as f64 * self.step);
        let text = |amount: f64| match self.resource {
            CPU if self.step < 1000.0 && amount > 0.0 => format!("{amount}m"),
            resource => exact(resource, amount as i64),
        };
        amounts.map(|amount| Tick { at: self.at(amount), text: text(amount) }).collect()
    }

    fn marks(&self, amounts: &Amounts) -> Vec<Mark> {
        let mut marks = Vec::new();
        for (field, now, new) in fields(amounts) {
            let ages = match new.filter(|_| new != now) {
                Some(_) => vec![("now", " now", now), ("new", " recommended", new)],
                None => vec![("new", "", now)],
            };
            for (age, word, amount) in ages {
                let Some(amount) = amount else { continue };
                let at = (amount as f64 <= self.top).then(|| self.at(amount as f64));
                let beyond = if at.is_none() { " (off the scale)" } else { "" };
                marks.push(Mark {
                    field,
                    age,
                    at,
                    text: format!("{field}{word} {}{beyond}", exact(self.resource, amount)),
                });
            }
        }
        marks
    }

    /// Each period's point is at its middle. A period without data leaves a gap.
    fn line(&self, highs: &[Option<f64>]) -> Line {
        let point = |(index, high): (usize, &Option<f64>)| {
            Some([rounded((index as f64 + 0.5) / highs.len() as f64 * 100.0), self.at((*high)?)])
        };
        let points = Vec::from_iter(highs.iter().enumerate().map(point));
        let segments = points.windows(2).filter_map(|pair| Some([pair[0]?, pair[1]?])).collect();
        Line { points: points.into_iter().flatten().collect(), segments }
    }
}

fn fields(amounts: &Amounts) -> [(&'static str, Option<i64>, Option<i64>); 2] {
    [("request", amounts.request, amounts.recommended_request), ("limit", amounts.limit, amounts.recommended_limit)]
}

pub fn of_container(container: &ContainerReport, usage: &AgentUsage) -> Vec<Figure> {
    let sizes =
        Vec::from_iter(container.node_sizes.iter().zip(&container.over_time).filter(|(size, _)| size.nodes > 0));
    let figure = |resource: &str| {
        let measured =
            |highs: &PerResource<Highs>| highest(highs.get(resource).measured.iter().copied()).unwrap_or(0.0);
        let most = sizes.iter().map(|(_, highs)| measured(highs)).fold(0.0, f64::max);
        let axis = Axis::new(
            resource,
            if resource == CPU { 0.0 } else { most },
            sizes.iter().map(|(size, _)| size.get(resource)),
        );
        let busiest =
            sizes.iter().rev().find(|(_, highs)| measured(highs) == most && most > 0.0 && !usage.is_from_kubelets);
        let rows = Vec::from_iter(sizes.iter().map(|(size, highs)| row(size, measured(highs), &axis)));
        Figure {
            title: format!("{} of container {}", if resource == CPU { "CPU" } else { "Memory" }, container.name),
            measure: match (usage.is_from_kubelets, resource) {
                (true, _) => format!("estimated busy {}", noun(resource)),
                (false, CPU) => format!("p{} of CPU", usage.percentile),
                (false, _) => "peak of memory".into(),
            },
            has_set_aside: rows.iter().any(|row| row.measured.is_some()),
            rows,
            ticks: axis.ticks(),
            over_time: busiest.map(|(size, highs)| over_time(size, highs.get(resource), resource, usage.window)),
        }
    };
    SIZED_RESOURCES.into_iter().filter(|_| !sizes.is_empty()).map(figure).collect()
}

/// `measured` is the highest usage before any cause was set aside. For CPU that is one busy period, which says little.
fn row(size: &Evidence, measured: f64, axis: &Axis) -> Row {
    let (resource, amounts) = (axis.resource, size.get(axis.resource));
    let mut figures = vec![match (amounts.high, amounts.basis) {
        (None, _) => "no history".into(),
        (Some(high), Some(Basis::CutOff | Basis::Guessed)) => format!("needs more than {}", used(resource, high)),
        (Some(high), _) => format!("needs {}", used(resource, high)),
    }];
    let is_notable = |measured: &f64| resource != CPU && *measured > amounts.high.unwrap_or(0) as f64 * NOTABLY_MORE;
    let measured = Some(measured).filter(is_notable);
    figures.extend(measured.map(|measured| format!("used {}", used(resource, measured as i64))));
    let text = |amount: Option<i64>| amount.map_or("none".into(), |amount| exact(resource, amount));
    for (field, now, new) in fields(amounts).into_iter().filter(|(_, now, new)| now.or(*new).is_some()) {
        let change = new.filter(|_| new != now).map(|_| format!(" → {}", text(new))).unwrap_or_default();
        let beyond = if new.or(now).is_some_and(|amount| amount as f64 > axis.top) { " (off the scale)" } else { "" };
        figures.push(format!("{field} {}{change}{beyond}", text(now)));
    }
    let kills =
        (resource != CPU && size.oom_kills > 0).then(|| format!(", {}", count(size.oom_kills as usize, "OOM kill")));
    Row {
        nodes: format!("{} ({}{})", size.name, count(size.nodes, "node"), kills.unwrap_or_default()),
        figures,
        needed: axis.at(amounts.high.unwrap_or(0) as f64),
        measured: measured.map(|measured| axis.at(measured)),
        marks: axis.marks(amounts),
    }
}

fn over_time(size: &Evidence, highs: &Highs, resource: &str, window: Window) -> OverTime {
    let most = highest(highs.measured.iter().chain(&highs.needed).copied()).unwrap_or(0.0);
    let axis = Axis::new(resource, most, [size.get(resource)].into_iter());
    let is_set_aside =
        |(measured, needed): (&Option<f64>, &Option<f64>)| *measured > needed.map(|needed| needed * NOTABLY_MORE);
    let format = if window.hours() < 72.0 { "%b %-d %H:%M" } else { "%b %-d" };
    let date = |second: i64| Timestamp::from_second(second).unwrap_or_default().strftime(format).to_string();
    OverTime {
        nodes: size.name.clone(),
        ticks: axis.ticks(),
        marks: axis.marks(size.get(resource)),
        needed: axis.line(&highs.needed),
        is_cut_off: size.get(resource).basis >= Some(Basis::CutOff),
        measured: highs.measured.iter().zip(&highs.needed).any(is_set_aside).then(|| axis.line(&highs.measured)),
        ends: [window.end.as_second() - window.seconds(), window.end.as_second()].map(date),
    }
}
