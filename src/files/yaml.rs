//! Converts YAML of any size to JSON, so that one reader serves both.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, BufWriter, Read, Write};

use anyhow::{Context, Result};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::options::DuplicateKeyPolicy;
use tempfile::SpooledTempFile;

use super::spool::{spool, spool_failed};
use super::window::decoded;
use crate::calc::footprint::Footprint;

pub const DEEPEST_NESTING: usize = 100;

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        // Charts repeat keys, and kubectl takes the last.
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // An error must not quote the text, which could be a Secret.
        with_snippet: false,
        // If comments are kept, the parser refuses a long block of them.
        emit_comments: false,
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST_NESTING,
            max_documents: usize::MAX,
            max_nodes: usize::MAX,
            max_events: usize::MAX,
            max_merge_keys: usize::MAX,
            max_total_scalar_bytes: 1 << 30,
            max_reader_input_bytes: None,
            // One anchor may be used any number of times, since the limit on expanded nodes bounds the result.
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// A syntax error, or a breach of one of the parser's limits.
pub struct NotYaml(pub String);

/// With a footprint, the JSON is counted against it and stays in memory. Without one, it may go to a temporary file.
pub fn to_json(
    yaml: impl Read,
    origin: &str,
    footprint: Option<Footprint>,
) -> Result<Result<SpooledTempFile, NotYaml>> {
    let text = BufWriter::new(if footprint.is_some() { SpooledTempFile::new(usize::MAX) } else { spool() });
    OUTPUT.set(Some(Output { text, origin: origin.to_owned(), footprint, failure: None }));
    let mut yaml = io::BufReader::new(UntilOutputFails(decoded(yaml)));
    let error = serde_saphyr::read_with_options::<_, Document>(&mut yaml, options()).find_map(Result::err);
    let output = OUTPUT.take().context("the converted text is missing")?;
    match (output.failure, error) {
        (Some(failure), _) => Err(failure),
        (None, Some(error)) => Ok(Err(NotYaml(error.to_string()))),
        (None, None) => output.text.into_inner().map(Ok).map_err(|error| spool_failed(origin, error.error())),
    }
}

thread_local! {
    /// The parser has no way to pass state to the documents of a stream, so they find their output here.
    static OUTPUT: RefCell<Option<Output>> = const { RefCell::new(None) };
}

struct Output {
    text: BufWriter<SpooledTempFile>,
    origin: String,
    footprint: Option<Footprint>,
    /// Why a write failed. It is kept here, because the parser would report it as a fault in the YAML.
    failure: Option<anyhow::Error>,
}

impl Write for Output {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let counted = self.footprint.as_mut().map_or(Ok(()), |footprint| footprint.add(json, &self.origin));
        match counted.and_then(|()| self.text.write_all(json).map_err(|cause| spool_failed(&self.origin, &cause))) {
            Ok(()) => Ok(json.len()),
            Err(failure) => {
                self.failure = Some(failure);
                Err(io::ErrorKind::Other.into())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.text.flush()
    }
}

/// After an error, the parser reads on to the end of the document. This ends the text there instead.
struct UntilOutputFails<R>(R);

impl<R: Read> Read for UntilOutputFails<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let has_failed = OUTPUT.with_borrow(|output| output.as_ref().is_some_and(|output| output.failure.is_some()));
        if has_failed { Ok(0) } else { self.0.read(buffer) }
    }
}

/// Deserializing a document adds it to [`OUTPUT`] as a line of JSON.
struct Document;

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = OUTPUT.take().ok_or_else(|| de::Error::custom("no conversion is under way"))?;
        let written = Rewrite { json: &mut json, before: "" }.deserialize(deserializer);
        let ended = written.and_then(|()| json.write_all(b"\n").map_err(de::Error::custom));
        OUTPUT.set(Some(json));
        ended.map(|()| Self)
    }
}

struct Rewrite<'a> {
    json: &'a mut Output,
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
