//! Flag values that several commands take.

use std::str::FromStr;
use std::time::Duration;

use crate::model::selector::{Selector, is_label_key};

const LONGEST_DURATION: Duration = Duration::from_hours(24 * 365);

/// `90s`, `1h30m`; a bare number is seconds, as in kubectl.
pub fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let parsed = text.parse().ok().map(Duration::from_secs).or_else(with_unit);
    parsed
        .filter(|length| *length <= LONGEST_DURATION)
        .ok_or_else(|| "write a duration like 30s, 5m or 1h30m, up to a year".into())
}

pub fn label_key(text: &str) -> Result<String, String> {
    is_label_key(text)
        .then(|| text.to_owned())
        .ok_or_else(|| "write a label key like topology.kubernetes.io/zone".into())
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
