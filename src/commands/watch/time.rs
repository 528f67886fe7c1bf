//! Times and durations as the watch prints them.

use std::time::Duration;

/// Returns the time of day in UTC, which is the zone of every timestamp in a cluster.
pub fn clock_time() -> String {
    jiff::Timestamp::now().strftime("%H:%M:%SZ").to_string()
}

/// Formats a duration the way a flag takes it, such as `1m30s`.
pub fn format_duration(length: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(length.as_secs_f64().round() as i64)).replace(' ', "")
}
