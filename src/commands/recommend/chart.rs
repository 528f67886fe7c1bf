//! Usage against node size, with the old and the new request drawn in. CPU and memory stand side by side.

use super::text::{headers, used};
use crate::calc::agent::usage::report::{Amounts, Evidence};
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::AgentUsage;
use crate::output::style::{self, Style};

const WIDTH: usize = 27;
const USED: (char, Style) = ('█', style::ACCENT);
const NOW: (char, Style) = ('○', style::CAUTION);
const RECOMMENDED: (char, Style) = ('●', style::GOOD);
const BOTH: (char, Style) = ('◉', style::GOOD);
const EMPTY: (char, Style) = ('·', style::FAINT);

fn paint((symbol, style): (char, Style)) -> String {
    style::paint(style, &symbol.to_string())
}

/// The lines are styled. They hold no text from the cluster.
pub fn lines(sizes: &[Evidence], usage: &AgentUsage) -> Vec<String> {
    let top = |resource| {
        let amounts = sizes.iter().map(|size| size.get(resource));
        amounts
            .flat_map(|amounts| [amounts.high, amounts.request, amounts.recommended_request])
            .flatten()
            .max()
            .unwrap_or(0)
            .max(1)
    };
    let label_width = sizes.iter().map(|size| size.name.len()).max().unwrap_or(0).max("NODE SIZE".len());
    let axis = |name: &str, resource| {
        let name = format!("{name} {}", headers(usage, resource)[1]);
        format!("{name}{:>1$}", used(resource, top(resource)), WIDTH.saturating_sub(name.len()))
    };
    let header = format!("{:label_width$}   {}   {}", "NODE SIZE", axis("CPU", CPU), axis("MEMORY", MEMORY));
    let mut lines = vec![style::paint(style::STRONG, &header)];
    for size in sizes {
        lines.push(format!(
            "{:label_width$}   {}   {}",
            size.name,
            bar(&size.cpu, top(CPU)),
            bar(&size.memory, top(MEMORY))
        ));
    }
    let [bar, now, recommended, both] = [USED, NOW, RECOMMENDED, BOTH].map(paint);
    lines.push(format!(
        "{:label_width$}   {bar} used   {now} request now   {recommended} recommended   {both} both",
        ""
    ));
    lines
}

fn bar(amounts: &Amounts, top: i64) -> String {
    let place = |amount: i64| ((amount as f64 / top as f64 * WIDTH as f64).ceil() as usize).clamp(1, WIDTH) - 1;
    let mut cells = [EMPTY; WIDTH];
    if let Some(used) = amounts.high {
        cells[..=place(used)].fill(USED);
    }
    let (now, recommended) = (amounts.request.map(place), amounts.recommended_request.map(place));
    now.into_iter().for_each(|place| cells[place] = NOW);
    recommended.into_iter().for_each(|place| cells[place] = if now == Some(place) { BOTH } else { RECOMMENDED });
    cells.into_iter().map(paint).collect()
}
