//! A list of machines as a spreadsheet saves it.

use anyhow::{Context, Result};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::plain_list::{self, Column};
use crate::calc::sync::instance::Instance;
use crate::error::problem;
use crate::model::words::count;

/// A title or a note may stand above the headings.
const MOST_LINES_ABOVE: usize = 20;
/// Even an empty cell takes memory, so the size of the text is what bounds a row.
const LARGEST_SHEET: usize = 32 << 20;
const LONGEST_HEADINGS: usize = 1 << 20;

pub struct Sheet<'a> {
    /// The text from the line of headings to the end.
    text: &'a str,
    lines_above: usize,
    delimiter: u8,
    pub headings: StringRecord,
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).from_reader(text.as_bytes())
}

impl<'a> Sheet<'a> {
    /// Looks in the first lines for the headings. They must include a provider ID or an internal IP column.
    pub fn find(mut text: &'a str) -> Option<Self> {
        for lines_above in 0..=MOST_LINES_ABOVE {
            let (line, rest) = text.split_at(text.find('\n').map_or(text.len(), |end| end + 1));
            if line.len() > LONGEST_HEADINGS {
                return None;
            }
            for delimiter in *b",;\t|" {
                let headings = reader(line, delimiter).records().next().and_then(Result::ok).unwrap_or_default();
                let is_yaml_item = line.trim_start().starts_with("- ");
                if !is_yaml_item && headings.iter().filter_map(Column::named).any(Column::identifies) {
                    return Some(Self { text, lines_above, delimiter, headings });
                }
            }
            text = rest;
        }
        None
    }

    /// Visits each machine with its place in the file, such as `line 3`.
    pub fn each_row(&self, origin: &str, mut visit: impl FnMut(Instance, &str) -> Result<()>) -> Result<()> {
        if self.text.len() > LARGEST_SHEET {
            let message = format!("{origin} is over the limit of {} MiB for CSV", LARGEST_SHEET >> 20);
            return Err(problem(message, "list only the cluster's machines"));
        }
        let headings: Vec<&str> = self.headings.iter().collect();
        let width = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        let (mut counted, mut line) = (0, self.lines_above + 1);
        let mut records = reader(self.text, self.delimiter).into_records();
        records.next();
        while let Some(record) = records.next() {
            let record = record.with_context(|| format!("{origin} is not valid CSV"))?;
            // Lines are counted here, because the csv crate leaves out blank lines and miscounts CRLF.
            let (bytes, after_previous) = (self.text.as_bytes(), record.position().map_or(0, |at| at.byte() as usize));
            let start = after_previous + bytes[after_previous..].iter().take_while(|c| b"\r\n".contains(c)).count();
            line += memchr::memchr_iter(b'\n', &bytes[counted..start]).count();
            counted = start;
            let place = format!("line {line}");
            // The csv crate accepts a quote that is never closed, and reads the later rows as part of that cell.
            let written = self.text.get(start..records.reader().position().byte() as usize).unwrap_or_default();
            if record.iter().any(|cell| cell.contains('\n')) && written.matches('"').count() % 2 == 1 {
                return Err(problem(format!("{origin}, {place}: a quote is never closed"), "close or remove it"));
            }
            if self.is_filler(&record, width) {
                continue;
            }
            if record.len() < width || record.iter().skip(self.headings.len()).any(|cell| !cell.is_empty()) {
                let message =
                    format!("{origin}, {place}: {} under {}", count(record.len(), "cell"), count(width, "heading"));
                let hint = "give each row a cell for every heading; if the file was cut off, save it again";
                return Err(problem(message, hint));
            }
            let instance = plain_list::instance(self.headings.iter().zip(&record));
            instance.and_then(|instance| visit(instance, &place)).with_context(|| format!("{origin}, {place}"))?;
        }
        Ok(())
    }

    /// Whether the row is empty, repeats the headings or is a comment. A full row that starts with `#` in an unknown
    /// column is data, because that cell may be a note.
    fn is_filler(&self, record: &StringRecord, width: usize) -> bool {
        let may_be_note = record.len() >= width && Column::named(&self.headings[0]).is_none();
        record.iter().all(str::is_empty) || *record == self.headings || record[0].starts_with('#') && !may_be_note
    }
}
