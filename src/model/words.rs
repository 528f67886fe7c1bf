//! Small pieces of English for reasons and summaries.

/// Returns `1 node` or `2 nodes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns the first few names followed by `and 4 more`, so that a message stays short on a large cluster.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let names: Vec<T> = names.into_iter().collect();
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Such as `7 days`, `5.5 hours` or `2 minutes`.
pub fn length_of_time(hours: f64) -> String {
    let (number, unit) = match hours {
        _ if hours * 60.0 < 1.0 => ((hours * 3600.0).round(), "second"),
        ..1.0 => ((hours * 60.0).round(), "minute"),
        ..24.0 => ((hours * 10.0).round() / 10.0, "hour"),
        _ => ((hours / 2.4).round() / 10.0, "day"),
    };
    format!("{number} {unit}{}", if number == 1.0 { "" } else { "s" })
}

/// An indented line for each reason, which starts with the things that share it.
pub fn lines_by_reason(reasons_and_things: impl IntoIterator<Item = (String, String)>) -> String {
    let mut by_reason = std::collections::BTreeMap::<String, Vec<String>>::new();
    reasons_and_things.into_iter().for_each(|(reason, thing)| by_reason.entry(reason).or_default().push(thing));
    by_reason.into_iter().map(|(reason, things)| format!("\n  {}: {reason}", some_of(things))).collect()
}
