//! Reads the config's serde types from a JSON value, with errors that name the key and the fix.
//!
//! serde_json's own reader would do, except that its errors are only text. Ours keep an unknown key apart from the
//! keys that were expected, which is what "did you mean" needs.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

use crate::error::{closest, problem};

pub fn read<T: DeserializeOwned>(document: &Value) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(Reader(document)).map_err(|error| {
        let ReadError { message, hint } = error.inner();
        match error.path().iter().next() {
            Some(_) => problem(format!("{}: {message}", error.path()), hint),
            None => problem(message, hint),
        }
    })
}

#[derive(Debug)]
struct ReadError {
    message: String,
    hint: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ReadError {}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), hint: "correct that value".into() }
    }

    fn unknown_field(key: &str, expected: &'static [&'static str]) -> Self {
        let hint = match closest(key, expected.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys here are {}", expected.join(", ")),
        };
        Self { message: "unknown key".into(), hint }
    }
}

struct Reader<'de>(&'de Value);

impl<'de> IntoDeserializer<'de, ReadError> for Reader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.0 {
            Value::Object(_) => self.deserialize_map(visitor),
            Value::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.iter().map(Reader))),
            scalar => scalar.deserialize_any(visitor).map_err(de::Error::custom),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// YAML reads a key with nothing under it as null, which counts as an empty section here.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if !self.0.is_object() && !self.0.is_null() {
            return Err(ReadError {
                message: "expected keys with values".into(),
                hint: "write `key: value` on each line, such as `cpu: 2%`".into(),
            });
        }
        let entries = self.0.as_object().into_iter().flatten();
        visitor.visit_map(MapDeserializer::new(entries.map(|(key, value)| (key.as_str(), Reader(value)))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        self.deserialize_map(visitor)
    }

    /// YAML reads `cpu: 2` as a number, which is the text "2" here.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.0 {
            Value::String(text) => visitor.visit_str(text),
            Value::Number(number) => visitor.visit_string(number.to_string()),
            _ => Err(ReadError {
                message: "expected one value".into(),
                hint: "write it after the colon, such as `2%` or `100Mi + 8Mi/core`".into(),
            }),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct enum identifier ignored_any
    }
}
