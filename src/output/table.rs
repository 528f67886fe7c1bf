//! Tables in kubectl's style: no borders, three spaces between columns, `<none>` for nothing.

use anyhow::Result;
use tabled::grid::config::{CompactConfig, Indent, Sides};
use tabled::grid::dimension::Dimension;
use tabled::grid::records::IterRecords;

use super::style::{self, Style};

const GAP: usize = 3;
const NARROW_GAP: usize = 2;
const NARROWEST_NAME: usize = 12;
const NARROWEST_PROSE: usize = 24;
const ROWS_PER_WRITE: usize = 1000;

/// Text that is safe to show on a terminal.
#[derive(Clone, Debug)]
pub struct Cell(String);

impl Cell {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        if text.as_ref().is_empty() { Self::blank() } else { Self(style::paint(style, text.as_ref())) }
    }

    /// Returns a cell that shows nothing. A cell made from empty text shows `<none>`.
    pub fn blank() -> Self {
        Self(String::new())
    }

    pub fn followed_by(self, next: Self) -> Self {
        Self(self.0 + &next.0)
    }

    /// Leaves out the middle, since names differ at their start or at their end.
    fn shorten(&mut self, width: usize) {
        if self.width() > width {
            let plain = console::strip_ansi_codes(&self.0).into_owned();
            let reversed: String = plain.chars().rev().collect();
            let end: String = console::truncate_str(&reversed, width / 3, "").chars().rev().collect();
            let start = console::truncate_str(&plain, width - width / 3, "…");
            self.0 = self.0.replace(&plain, &format!("{start}{end}"));
        }
    }

    fn width(&self) -> usize {
        let plain = self.0.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        if plain { self.0.len() } else { console::measure_text_width(&self.0) }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(style::PLAIN, if text.as_ref().is_empty() { "<none>" } else { text.as_ref() })
    }
}

/// What a table gives up, in this order, on a terminal that is too narrow for it. Columns go by their headers.
#[derive(Clone, Default)]
pub struct Narrowing {
    /// These columns are dropped, the first one first.
    pub spare: Vec<String>,
    /// The words of this column, which is the last, go on in the next line.
    pub prose: Option<String>,
    /// The middle of these columns is left out, one list after another. Amounts are never among them.
    pub shortened: Vec<Vec<String>>,
    /// These columns are dropped only if shortening the others would not be enough.
    pub last_spare: Vec<String>,
}

pub struct Table {
    headers: Vec<String>,
    rows: Vec<Vec<Cell>>,
    layout: Layout,
    pub narrowing: Narrowing,
}

struct Layout {
    widths: Vec<usize>,
    gap: usize,
}

impl Layout {
    fn total(&self, gap: usize) -> usize {
        self.widths.iter().map(|width| width + gap).sum::<usize>().saturating_sub(gap)
    }
}

impl Dimension for Layout {
    fn get_width(&self, column: usize) -> usize {
        self.widths[column] + self.gap
    }

    fn get_height(&self, _row: usize) -> usize {
        1
    }
}

pub fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).to_owned()).collect()
}

impl Table {
    pub fn new(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self::with_hidden_headers(headers);
        table.row(table.headers.clone().into_iter().map(|header| Cell::styled(style::STRONG, header)));
        table
    }

    pub fn with_hidden_headers(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self {
            headers: headers.into_iter().map(|header| header.as_ref().to_owned()).collect(),
            rows: Vec::new(),
            layout: Layout { widths: Vec::new(), gap: GAP },
            narrowing: Narrowing::default(),
        }
    }

    pub fn dropping(mut self, spare: &[&str]) -> Self {
        self.narrowing.spare = owned(spare);
        self
    }

    pub fn folding(mut self, prose: &str) -> Self {
        self.narrowing.prose = Some(prose.to_owned());
        self
    }

    pub fn shortening(mut self, names: &[&str]) -> Self {
        self.narrowing.shortened.push(owned(names));
        self
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let cells: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        let widths = &mut self.layout.widths;
        widths.resize(widths.len().max(cells.len()), 0);
        for (width, cell) in widths.iter_mut().zip(&cells) {
            *width = cell.width().max(*width);
        }
        self.rows.push(cells);
    }

    fn column(&self, header: &str) -> Option<usize> {
        self.headers.iter().position(|other| other == header).filter(|column| *column < self.layout.widths.len())
    }

    fn fit(&mut self, room: usize) {
        let Narrowing { spare, prose, shortened, last_spare } = std::mem::take(&mut self.narrowing);
        if spare.is_empty() && prose.is_none() && shortened.is_empty() {
            return;
        }
        let excess = |table: &Self| table.layout.total(NARROW_GAP).saturating_sub(room);
        let shortenable = shortened.iter().flatten().filter_map(|header| self.column(header));
        let slack: usize = shortenable.map(|column| self.layout.widths[column].saturating_sub(NARROWEST_NAME)).sum();
        let to_drop = spare.iter().map(|header| (header, 0)).chain(last_spare.iter().map(|header| (header, slack)));
        for (header, slack) in to_drop {
            if let Some(column) = self.column(header).filter(|_| excess(self) > slack) {
                self.headers.remove(column);
                self.layout.widths.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        if self.layout.total(GAP) <= room {
            return;
        }
        self.layout.gap = NARROW_GAP;
        if let Some(column) = prose.and_then(|header| self.column(&header)) {
            let width = self.layout.widths[column];
            self.fold(column, width.saturating_sub(excess(self)).max(NARROWEST_PROSE).min(width));
        }
        for headers in shortened {
            let columns: Vec<usize> = headers.iter().filter_map(|header| self.column(header)).collect();
            for _ in 0..excess(self) {
                let widths = &mut self.layout.widths;
                let widest = columns.iter().max_by_key(|column| widths[**column]);
                if let Some(widest) = widest.filter(|column| widths[**column] > NARROWEST_NAME) {
                    widths[*widest] -= 1;
                }
            }
            for column in columns {
                self.rows.iter_mut().for_each(|row| row[column].shorten(self.layout.widths[column]));
            }
        }
    }

    fn fold(&mut self, column: usize, width: usize) {
        self.layout.widths[column] = width;
        for mut row in std::mem::take(&mut self.rows) {
            let text = std::mem::replace(&mut row[column], Cell::blank()).0;
            for line in textwrap::wrap(&text, width) {
                row[column] = Cell(line.into_owned());
                self.rows.push(std::mem::replace(&mut row, vec![Cell::blank(); column + 1]));
            }
        }
    }

    /// The text of each row without its styles, starting with the headers.
    pub fn plain_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.rows.iter().map(|row| row.iter().map(|cell| console::strip_ansi_codes(&cell.0).into_owned()).collect())
    }

    pub fn print(mut self) -> Result<()> {
        if let Some(room) = style::terminal_width() {
            self.fit(room);
        }
        self.rows.chunks(ROWS_PER_WRITE).try_for_each(|rows| super::print(&self.render(rows)))
    }

    fn render(&self, rows: &[Vec<Cell>]) -> String {
        let columns = self.layout.widths.len();
        let texts = rows.iter().map(|row| (0..columns).map(|index| row.get(index).map_or("", |cell| cell.0.as_str())));
        let records = IterRecords::new(texts, columns, Some(rows.len()));
        let padding = Sides::new(Indent::zero(), Indent::spaced(self.layout.gap), Indent::zero(), Indent::zero());
        let config = CompactConfig::new().set_padding(padding);
        let text =
            tabled::grid::CompactGrid::new(records, config, &self.layout, tabled::grid::colors::NoColors).to_string();
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(mut table: Table, room: usize) -> String {
        table.fit(room);
        console::strip_ansi_codes(&table.render(&table.rows)).into_owned()
    }

    #[test]
    fn columns_line_up_and_spare_ones_make_room() {
        for (room, expected) in [
            (20, "a      日本   last\nlong   \\n     <none>\n"),
            (18, "a     日本  last\nlong  \\n    <none>\n"),
            (17, "a      last\nlong   <none>\n"),
        ] {
            let mut table = Table::new(["a", "日本", "last"]).dropping(&["日本", "last"]);
            table.row(["long", "\n", ""]);
            assert_eq!(fitted(table, room), expected);
        }
    }

    #[test]
    fn prose_folds_before_names_are_shortened() {
        for (room, expected) in [
            (
                50,
                "NODE                  WHY\nip-10-0-1-2.internal  its instance is gone and its\n                      kubelet is silent\n",
            ),
            (
                41,
                "NODE             WHY\nip-10-0-1…ernal  its instance is gone and\n                 its kubelet is silent\n",
            ),
        ] {
            let mut table = Table::new(["NODE", "WHY"]).folding("WHY").shortening(&["NODE"]);
            table.row(["ip-10-0-1-2.internal", "its instance is gone and its kubelet is silent"]);
            assert_eq!(fitted(table, room), expected);
        }
    }
}
