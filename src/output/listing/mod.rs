//! Lists of things, in every format that `-o` offers.

mod csv;
mod format;
mod jsonpath;
mod row;
mod sort;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

pub use self::csv::print_csv;
pub use self::format::{Format, ListingArgs};
pub use self::row::Row;
use self::row::label;
use super::data::{DataFormat, Items};
use super::table::{Cell, Narrowing, Table, owned};

struct Column<'a, T> {
    header: String,
    is_only_wide: bool,
    cell: Box<dyn Fn(&T) -> Cell + 'a>,
}

pub struct Listing<'a, T> {
    args: &'a ListingArgs,
    columns: Vec<Column<'a, T>>,
    narrowing: Narrowing,
    total: Option<T>,
    when_empty: String,
}

impl<'a, T: Row> Listing<'a, T> {
    pub fn new(args: &'a ListingArgs) -> Self {
        let when_empty = "No resources found.".into();
        Self { args, columns: Vec::new(), narrowing: Narrowing::default(), total: None, when_empty }
    }

    pub fn column<C: Into<Cell>>(self, header: &str, cell: impl Fn(&T) -> C + 'a) -> Self {
        self.add(header, false, cell)
    }

    /// Adds a column that is dropped if the terminal is too narrow. The last such column is dropped first.
    pub fn if_room<C: Into<Cell>>(mut self, header: &str, cell: impl Fn(&T) -> C + 'a) -> Self {
        self.narrowing.spare.insert(0, header.to_owned());
        self.add(header, false, cell)
    }

    /// Names the columns that a narrow terminal drops after those of [`Self::if_room`], the first one first.
    pub fn dropping(mut self, spare: &[&str]) -> Self {
        self.narrowing.spare.extend(owned(spare));
        self
    }

    /// Names the columns that are shortened if dropping others is not enough. An earlier call goes first.
    pub fn shortening(mut self, names: &[&str]) -> Self {
        self.narrowing.shortened.push(owned(names));
        self
    }

    /// Names the columns that are dropped only if shortening is not enough.
    pub fn dropping_last(mut self, spare: &[&str]) -> Self {
        self.narrowing.last_spare = owned(spare);
        self
    }

    /// Adds a column that only `-o wide` shows.
    pub fn wide<C: Into<Cell>>(self, header: &str, cell: impl Fn(&T) -> C + 'a) -> Self {
        self.add(header, true, cell)
    }

    /// Sets the last row of a table with headers. JSON and YAML print it as `total`, beside `items`.
    pub fn total(self, total: T) -> Self {
        Self { total: Some(total), ..self }
    }

    /// Sets the note that goes to standard error in place of an empty table.
    pub fn when_empty(self, note: impl Into<String>) -> Self {
        Self { when_empty: note.into(), ..self }
    }

    fn add<C: Into<Cell>>(mut self, header: &str, is_only_wide: bool, cell: impl Fn(&T) -> C + 'a) -> Self {
        self.columns.push(Column {
            header: header.to_owned(),
            is_only_wide,
            cell: Box::new(move |row| cell(row).into()),
        });
        self
    }

    pub fn print(self, rows: &[T]) -> Result<()> {
        let rows = sort::sorted(rows, self.args)?;
        let document = Document { list: Items { items: &rows }, total: self.total.as_ref() };
        match &self.args.output {
            Some(Format::Json) => DataFormat::Json.print(&document),
            Some(Format::Yaml) => DataFormat::Yaml.print(&document),
            Some(Format::JsonPath(template)) => super::print(&template.render(&serde_json::to_value(document)?)),
            _ if rows.is_empty() => {
                super::note(&self.when_empty);
                Ok(())
            }
            Some(Format::Name) => super::print(
                &rows.iter().map(|row| format!("{}\n", super::printable(&row.reference()))).collect::<String>(),
            ),
            Some(Format::Csv) => super::print(&csv::render(&rows, self.args)?),
            Some(Format::CustomColumns(columns)) => self.print_custom(&rows, columns),
            Some(Format::Wide) | None => self.print_table(&rows),
        }
    }

    fn print_custom(&self, rows: &[&T], columns: &[(String, jsonpath::Path)]) -> Result<()> {
        let mut table = self.table(columns.iter().map(|(header, _)| header.clone()));
        for row in rows {
            let item: Value = serde_json::to_value(row)?;
            table.row(columns.iter().map(|(_, path)| path.text(&item, ",")));
        }
        table.print()
    }

    fn print_table(&self, rows: &[&T]) -> Result<()> {
        let wide = self.args.is_wide();
        let columns: Vec<_> = self.columns.iter().filter(|column| wide || !column.is_only_wide).collect();
        let keys = &self.args.label_columns;
        let headers = columns.iter().map(|column| column.header.clone());
        let mut table = self.table(headers.chain(keys.iter().map(|key| label_header(key))));
        for row in rows.iter().copied().chain(self.total.as_ref().filter(|_| !self.args.no_headers)) {
            let labels = keys.iter().map(|key| Cell::from(label(row, key)));
            table.row(columns.iter().map(|column| (column.cell)(row)).chain(labels));
        }
        if !wide {
            table.narrowing = self.narrowing.clone();
        }
        table.print()
    }

    fn table(&self, headers: impl Iterator<Item = String>) -> Table {
        if self.args.no_headers { Table::with_hidden_headers(headers) } else { Table::new(headers) }
    }
}

#[derive(Serialize)]
struct Document<'a, T> {
    #[serde(flatten)]
    list: Items<&'a [&'a T]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<&'a T>,
}

/// Returns `ZONE` for `topology.kubernetes.io/zone`, as kubectl does.
pub fn label_header(key: &str) -> String {
    key.rsplit('/').next().unwrap_or(key).to_uppercase()
}
