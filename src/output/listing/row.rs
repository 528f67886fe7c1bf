//! One item of a listing.

use serde::Serialize;

use crate::model::selector::Labels;

/// A row serializes to an item of `-o json`. `--sort-by`, `-o csv` and the path formats work on that item.
pub trait Row: Serialize {
    /// Returns what `-o name` prints.
    fn reference(&self) -> String;

    /// Returns the labels from which `-L` picks.
    fn labels(&self) -> Option<&Labels> {
        None
    }
}

pub fn label<'a>(row: &'a impl Row, key: &str) -> &'a str {
    row.labels().and_then(|labels| labels.get(key)).map_or("", String::as_str)
}
