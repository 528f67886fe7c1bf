//! The lines that `-v LEVEL` adds to standard error.

use std::fmt::Display;
use std::sync::atomic::{AtomicU8, Ordering};

/// From this level on, each operation of a change and each decision of a rollout is logged.
const DECISIONS: u8 = 1;
/// From this level on, each request is logged. kubectl starts logging its requests at the same level.
const REQUESTS: u8 = 6;

static LEVEL: AtomicU8 = AtomicU8::new(0);

pub fn set_level(level: u8) {
    LEVEL.store(level, Ordering::Relaxed);
}

pub fn decision(text: impl Display) {
    write(DECISIONS, text);
}

/// Logs one attempt of a request. Headers and bodies are never logged, because they hold credentials.
pub fn request(method: &http::Method, url: impl Display, result: impl Display, elapsed: std::time::Duration) {
    write(REQUESTS, format_args!("{method} {url} {result} in {} ms", elapsed.as_millis()));
}

fn write(level: u8, text: impl Display) {
    if LEVEL.load(Ordering::Relaxed) >= level {
        super::note(format!("{} {text}", jiff::Timestamp::now().strftime("%H:%M:%S%.3fZ")));
    }
}
