//! The flags of every listing.

use std::str::FromStr;

use super::jsonpath::{Path, Template};
use crate::model::selector::label_key;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct ListingArgs {
    /// wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH,...
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<Format>,
    /// Sort by a field of `-o json`, such as .name or .requests.cpu
    #[arg(long, value_name = "PATH")]
    pub sort_by: Option<Path>,
    /// Turn the order around
    #[arg(long)]
    pub reverse: bool,
    /// Print no headers and no total
    #[arg(long)]
    pub no_headers: bool,
    /// Add a column for each of these labels
    #[arg(short = 'L', long, value_name = "LABEL,...", value_delimiter = ',', value_parser = label_key)]
    pub label_columns: Vec<String>,
}

impl ListingArgs {
    pub fn is_wide(&self) -> bool {
        matches!(self.output, Some(Format::Wide))
    }

    /// Whether the output is a table for people to read, which may have a summary beside it.
    pub fn is_table(&self) -> bool {
        matches!(self.output, None | Some(Format::Wide))
    }
}

#[derive(Clone, Debug)]
pub enum Format {
    Wide,
    Json,
    Yaml,
    Csv,
    Name,
    JsonPath(Template),
    CustomColumns(Vec<(String, Path)>),
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.split_once('=').unwrap_or((text, "")) {
            ("wide", "") => Self::Wide,
            ("json", "") => Self::Json,
            ("yaml", "") => Self::Yaml,
            ("csv", "") => Self::Csv,
            ("name", "") => Self::Name,
            ("jsonpath", "") => return Err("write a template, like jsonpath='{.items[*].name}'".into()),
            ("jsonpath", template) => Self::JsonPath(template.parse()?),
            ("custom-columns", columns) => Self::CustomColumns(custom_columns(columns)?),
            _ => {
                return Err("write wide, json, yaml, csv, name, jsonpath=TEMPLATE or custom-columns=HEADER:PATH".into());
            }
        })
    }
}

fn custom_columns(text: &str) -> Result<Vec<(String, Path)>, String> {
    let column = |text: &str| {
        let (header, path) = text.split_once(':').ok_or("write columns like NAME:.name,CPU:.requests.cpu")?;
        Ok((header.to_owned(), path.parse()?))
    };
    text.split(',').map(column).collect()
}
