//! Estimates the memory that a JSON text takes once it is parsed, so that it can be refused before it does.
//!
//! The size of a file says little about that: the eight bytes of `{"a":1},` become some 700.

use anyhow::Result;

use crate::error::problem;

/// A key or a value has a slot in its parent, and often an allocation of its own.
const PER_SCALAR: usize = 64;
/// A list starts with room for four values.
const PER_LIST: usize = 192;
/// With its first key, a map gets room for eleven entries.
const PER_FILLED_MAP: usize = 640;
/// Text is also held as the file, and in the parser's buffer.
const PER_BYTE_OF_TEXT: usize = 3;

#[derive(Clone, Copy)]
pub struct Footprint {
    limit: usize,
    bytes: usize,
    state: State,
    is_map_empty: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Between,
    /// In a number, `true`, `false` or `null`.
    Word,
    Text,
    Escape,
}

impl Footprint {
    /// A command holds a few copies of its manifests, and all of them must fit in 2 GB.
    pub const MANIFESTS: Self = Self::of_at_most(384 << 20);
    /// A cloud's listing is held only once, and may cover many clusters.
    pub const INSTANCES: Self = Self::of_at_most(768 << 20);
    /// A DaemonSet is copied for each of its groups.
    pub const DAEMON_SET: Self = Self::of_at_most(8 << 20);

    const fn of_at_most(limit: usize) -> Self {
        Self { limit, bytes: 0, state: State::Between, is_map_empty: false }
    }

    /// Counts the next piece of JSON, which may end anywhere. `origin` names the text in the error.
    pub fn add(&mut self, json: &[u8], origin: &str) -> Result<()> {
        for byte in json {
            self.bytes += self.step(*byte);
            if self.bytes > self.limit {
                let message = format!("{origin} is over the limit of {} MiB of memory once parsed", self.limit >> 20);
                return Err(problem(message, "check that it is the right file, and leave out what is not needed"));
            }
        }
        Ok(())
    }

    /// Returns the memory that this byte adds.
    fn step(&mut self, byte: u8) -> usize {
        let bytes;
        (self.state, bytes) = match (self.state, byte) {
            (State::Text, b'"') => (State::Between, 0),
            (State::Text, b'\\') => (State::Escape, PER_BYTE_OF_TEXT),
            (State::Text | State::Escape, _) => (State::Text, PER_BYTE_OF_TEXT),
            (_, b'"') => (State::Text, PER_SCALAR),
            (_, b'[') => (State::Between, PER_LIST),
            (_, b'{') => {
                self.is_map_empty = true;
                (State::Between, PER_SCALAR)
            }
            (_, b':') if self.is_map_empty => {
                self.is_map_empty = false;
                (State::Between, PER_FILLED_MAP)
            }
            (_, b'}') => {
                self.is_map_empty = false;
                (State::Between, 0)
            }
            (_, b']' | b':' | b',' | b' ' | b'\t' | b'\r' | b'\n') => (State::Between, 0),
            (State::Word, _) => (State::Word, 0),
            (State::Between, _) => (State::Word, PER_SCALAR),
        };
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_structure_wherever_the_text_is_cut() {
        for (json, expected) in [
            ("1234 true", 2 * PER_SCALAR),
            ("[{}, []]", 2 * PER_LIST + PER_SCALAR),
            (r#"{"": {}, "": 1}"#, PER_FILLED_MAP + 5 * PER_SCALAR),
            (r#""{\":[""#, PER_SCALAR + 5 * PER_BYTE_OF_TEXT),
        ] {
            for (start, end) in (0..json.len()).map(|cut| json.as_bytes().split_at(cut)) {
                let mut footprint = Footprint::of_at_most(expected);
                footprint.add(start, "text").and_then(|()| footprint.add(end, "text")).unwrap();
                assert_eq!(footprint.bytes, expected, "{json}");
                assert!(footprint.add(b" 1", "text").is_err());
            }
        }
    }
}
