//! How amounts look in a table.

use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::output::style;
use crate::output::table::Cell;

const BAR_LENGTH: i128 = 5;

pub fn amount(resources: &Resources, resource: &str) -> String {
    resources.get(resource).map_or("-".into(), |quantity| approximate(resource, quantity.amount(resource)))
}

/// Returns text such as `250m/1`.
pub fn request_and_limit(requests: &Resources, limits: &Resources, resource: &str) -> String {
    format!("{}/{}", amount(requests, resource), amount(limits, resource))
}

/// Lists every resource but CPU and memory, each as `name=amount`.
pub fn others(resources: &Resources) -> String {
    let others = resources.iter().filter(|(resource, _)| ![CPU, MEMORY].contains(resource));
    others.map(|(resource, _)| format!("{resource}={}", amount(resources, resource))).collect::<Vec<_>>().join(",")
}

/// Rounds down, as `kubectl describe node` does.
pub fn percent(part: i64, whole: i64) -> Option<i128> {
    (whole > 0).then(|| i128::from(part) * 100 / i128::from(whole))
}

/// Returns text such as `1.2(62%)`. It has no space, so that `awk` can count columns.
pub fn with_percent(resource: &str, part: i64, whole: i64) -> String {
    let share = percent(part, whole).map(|percent| format!("({percent}%)"));
    approximate(resource, part) + &share.unwrap_or_default()
}

/// Returns a bar such as `███░░ 62%`.
pub fn bar(part: i64, whole: i64) -> Cell {
    let Some(percent) = percent(part, whole) else { return "-".into() };
    let colour = match percent {
        90.. => style::BAD,
        75.. => style::CAUTION,
        _ => style::GOOD,
    };
    let filled = ((percent * BAR_LENGTH + 50) / 100).clamp(0, BAR_LENGTH);
    Cell::styled(colour, "█".repeat(filled as usize))
        .followed_by(Cell::styled(style::FAINT, "░".repeat((BAR_LENGTH - filled) as usize)))
        .followed_by(format!(" {percent:>3}%").into())
}

/// Returns the note that takes the place of an empty table.
pub fn nothing_in(namespace: Option<&str>) -> String {
    match namespace {
        Some(namespace) => format!("No resources found in {namespace} namespace."),
        None => "No resources found.".into(),
    }
}
