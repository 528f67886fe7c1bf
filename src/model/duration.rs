//! A length of time as a user writes it.

use std::time::Duration;

use jiff::SpanRelativeTo;

const LONGEST_DURATION: Duration = Duration::from_hours(24 * 365);

/// Parses a duration such as `90s`, `1h30m` or `7d`. A bare number is seconds, as in kubectl.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => {
            let signed =
                text.parse::<jiff::Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
            signed.ok().and_then(|signed| signed.try_into().ok())
        }
    };
    match parsed {
        Some(length) if length <= LONGEST_DURATION => Ok(length),
        _ => Err("write a duration like 30s, 5m or 1h30m, up to a year".into()),
    }
}
