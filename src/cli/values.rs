//! Flag values that several commands take.

use std::str::FromStr;

pub use crate::model::duration::duration;
use crate::model::selector::Selector;
pub use crate::model::selector::label_key;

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
