//! Tables in kubectl's style: no borders, three spaces between columns, `<none>` for nothing.

use anyhow::Result;
use tabled::grid::config::{CompactConfig, Indent, Sides};
use tabled::grid::dimension::Dimension;
use tabled::grid::records::IterRecords;

use super::style::{self, Style};

const GAP: usize = 3;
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

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Cell>>,
    widths: Widths,
}

#[derive(Default)]
struct Widths(Vec<usize>);

impl Dimension for Widths {
    fn get_width(&self, column: usize) -> usize {
        self.0[column] + GAP
    }

    fn get_height(&self, _row: usize) -> usize {
        1
    }
}

impl Table {
    pub fn new(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self::default();
        table.row(headers.into_iter().map(|header| Cell::styled(style::STRONG, header)));
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let cells: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        let widths = &mut self.widths.0;
        widths.resize(widths.len().max(cells.len()), 0);
        for (width, cell) in widths.iter_mut().zip(&cells) {
            *width = cell.width().max(*width);
        }
        self.rows.push(cells);
    }

    /// On a terminal, drops columns until the rest fit. `spare` lists the columns that may go, from right to left.
    pub fn fit_terminal(&mut self, spare: impl Iterator<Item = usize>) {
        if let Some((_, columns)) = console::Term::stdout().size_checked() {
            self.fit(columns.into(), spare);
        }
    }

    fn fit(&mut self, room: usize, spare: impl Iterator<Item = usize>) {
        for column in spare {
            if self.widths.0.iter().map(|width| width + GAP).sum::<usize>() <= room + GAP {
                return;
            }
            self.widths.0.remove(column);
            for row in &mut self.rows {
                row.remove(column);
            }
        }
    }

    /// The text of each row without its styles, starting with the headers.
    pub fn plain_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.rows.iter().map(|row| row.iter().map(|cell| console::strip_ansi_codes(&cell.0).into_owned()).collect())
    }

    pub fn print(self) -> Result<()> {
        self.rows.chunks(ROWS_PER_WRITE).try_for_each(|rows| super::print(&self.render(rows)))
    }

    fn render(&self, rows: &[Vec<Cell>]) -> String {
        let columns = self.widths.0.len();
        let texts = rows.iter().map(|row| (0..columns).map(|index| row.get(index).map_or("", |cell| cell.0.as_str())));
        let records = IterRecords::new(texts, columns, Some(rows.len()));
        let padding = Sides::new(Indent::zero(), Indent::spaced(GAP), Indent::zero(), Indent::zero());
        let config = CompactConfig::new().set_padding(padding);
        let text =
            tabled::grid::CompactGrid::new(records, config, &self.widths, tabled::grid::colors::NoColors).to_string();
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_spare_ones_make_room() {
        for (room, expected) in
            [(18, "a      日本   last\nlong   \\n     <none>\n"), (13, "a      last\nlong   <none>\n")]
        {
            let mut table = Table::default();
            table.row([Cell::styled(style::BAD, "a"), "日本".into(), "last".into()]);
            table.row(["long", "\n", ""]);
            table.fit(room + 2, [1].into_iter());
            assert_eq!(console::strip_ansi_codes(&table.render(&table.rows)), expected);
        }
    }
}
