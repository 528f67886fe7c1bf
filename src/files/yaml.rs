//! Converts YAML of any size to JSON, so that one reader serves both.

use std::fmt;
use std::io::{self, BufWriter, Read, Seek, Write};

use anyhow::Result;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::options::DuplicateKeyPolicy;
use tempfile::SpooledTempFile;

use super::input::spool;
use super::window::decoded;
use crate::error::problem;

pub const DEEPEST_NESTING: usize = 100;

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
            legacy_octal_numbers: true,
            // Charts repeat keys, and kubectl takes the last.
            duplicate_keys: DuplicateKeyPolicy::LastWins,
    // An error must not quote the text, which could be a Secret.
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_depth: DEEPEST_NESTING,
                max_documents: usize::MAX,
                max_nodes: usize::MAX,
                max_events: usize::MAX,
                max_total_scalar_bytes: 1 << 30,
                max_reader_input_bytes: None,
            },
        }
}

pub fn to_json(yaml: impl Read, origin: &str, looks_templated: bool) -> Result<SpooledTempFile> {
    let (mut yaml, mut json) = (io::BufReader::new(decoded(yaml)), spool());
    let hint = if looks_templated {
        "correct the file at that place; a chart goes through `helm template` first, a template to --template"
    } else {
        "correct the file at that place"
    };
    for document in serde_saphyr::read_with_options::<_, Document>(&mut yaml, options()) {
        let Document(mut text) =
            document.map_err(|error| problem(format!("{origin} is not valid YAML: {error}"), hint))?;
        text.rewind()?;
        io::copy(&mut text.chain(&b"\n"[..]), &mut json)?;
    }
    Ok(json)
}

/// One document as JSON text.
struct Document(SpooledTempFile);

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = BufWriter::new(spool());
        Rewrite { json: &mut json, before: "" }.deserialize(deserializer)?;
        json.into_inner().map(Self).map_err(de::Error::custom)
    }
}

struct Rewrite<'a> {
    json: &'a mut BufWriter<SpooledTempFile>,
    /// The separator to write before the value, if there turns out to be one.
    before: &'static str,
}

impl Rewrite<'_> {
    fn write<E: de::Error>(&mut self, text: &str) -> Result<(), E> {
        self.json.write_all(text.as_bytes()).map_err(E::custom)
    }

    fn scalar<E: de::Error>(&mut self, value: impl serde::Serialize) -> Result<(), E> {
        serde_json::to_writer(&mut *self.json, &value).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Rewrite<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<(), D::Error> {
        self.write(self.before)?;
        let Err(error) = deserializer.deserialize_any(Rewrite { json: self.json, before: "" }) else { return Ok(()) };
        match overflowing_number(&error.to_string()) {
            Some(text) => self.scalar(text),
            None => Err(error),
        }
    }
}

/// kubectl leaves a hash like `41071e6595` unquoted, because Go reads a number that overflows a float as a string.
/// Our parser refuses it, and its error message is the only place from which to get the original text.
fn overflowing_number(error: &str) -> Option<&str> {
    Some(error.strip_prefix("non-finite float `")?.split_once('`')?.0)
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(mut self, value: $type) -> Result<(), E> {
            self.scalar(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Rewrite<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(mut self) -> Result<(), E> {
        self.write("null")
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.write("[")?;
        let mut before = "";
        while items.next_element_seed(Rewrite { json: self.json, before })?.is_some() {
            before = ",";
        }
        self.write("]")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        self.write("{")?;
        let mut before = "";
        while let Some(key) = fields.next_key::<String>()? {
            self.write(std::mem::replace(&mut before, ","))?;
            self.scalar(key)?;
            fields.next_value_seed(Rewrite { json: self.json, before: ":" })?;
        }
        self.write("}")
    }
}
