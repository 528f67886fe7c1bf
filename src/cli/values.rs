//! Flag values that several commands take.

use std::str::FromStr;
use std::time::Duration;

use jiff::SpanRelativeTo;

use crate::model::selector::Selector;
pub use crate::model::selector::label_key;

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

/// `KIND/NAME`, or a bare name whose kind the command implies.
#[derive(Clone, Debug)]
pub struct Reference {
    pub kind: Option<String>,
    pub name: String,
}

impl FromStr for Reference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, name) = text.split_once('/').map_or((None, text), |(kind, name)| (Some(kind), name));
        if kind == Some("") || name.is_empty() || name.contains('/') {
            return Err("write NAME or KIND/NAME");
        }
        Ok(Self { kind: kind.map(str::to_owned), name: name.to_owned() })
    }
}

#[derive(clap::Args, Clone)]
pub struct ScopeArgs {
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Only objects with these labels: key=value, key!=value, key in (a,b), key, !key
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: Selector,
}
