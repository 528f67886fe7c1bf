//! Tables in kubectl's style: no borders, three spaces between columns, `<none>` for nothing.

use anyhow::Result;
use tabled::builder::Builder;
use tabled::settings::{Padding, Style as Borders};

use super::style::{self, Style};

/// Text that is safe to show on a terminal.
#[derive(Clone, Debug)]
pub struct Cell(String);

impl Cell {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self(style::paint(style, text.as_ref()))
    }

    /// Empty, where plain empty text would show as `<none>`.
    pub fn blank() -> Self {
        Self(String::new())
    }

    pub fn followed_by(self, next: Self) -> Self {
        Self(self.0 + &next.0)
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(style::PLAIN, if text.as_ref().is_empty() { "<none>" } else { text.as_ref() })
    }
}

#[derive(Default)]
pub struct Table(Builder);

impl Table {
    pub fn new(headers: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self::default();
        table.row(headers.into_iter().map(|header| Cell::styled(style::STRONG, header)));
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.0.push_record(cells.into_iter().map(|cell| cell.into().0));
    }

    pub fn print(self) -> Result<()> {
        let text = self.0.build().with(Borders::empty()).with(Padding::new(0, 3, 0, 0)).to_string();
        super::print(&text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>())
    }
}
