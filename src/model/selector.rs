//! Label selectors, in their object form and as typed after `-l`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    /// An operator that a later Kubernetes added. It matches nothing.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

impl Requirement {
    pub fn new<V: ToString>(key: &str, operator: Operator, values: impl IntoIterator<Item = V>) -> Self {
        Self { key: key.to_owned(), operator, values: values.into_iter().map(|value| value.to_string()).collect() }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.get(&self.key).map(String::as_str))
    }

    /// Upstream: `labels.Requirement.Matches`. A malformed requirement accepts nothing.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let numbers = || match self.values.as_slice() {
            [bound] => Some((value?.parse::<i64>().ok()?, bound.parse::<i64>().ok()?)),
            _ => None,
        };
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !self.values.is_empty() && !listed(),
            Operator::Exists => self.values.is_empty() && value.is_some(),
            Operator::DoesNotExist => self.values.is_empty() && value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
            Operator::Unknown => false,
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
            (Operator::Unknown, _) => write!(f, "{key}?{values}"),
        }
    }
}

/// The default selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

impl Selector {
    pub fn of(key: &str, value: &str) -> Self {
        Self { match_labels: [(key.to_owned(), value.to_owned())].into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.matches(labels))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let parts: Vec<_> = pairs.chain(self.match_expressions.iter().map(ToString::to_string)).collect();
        f.write_str(&parts.join(","))
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_brackets = false;
        let parts = text.split(|c| {
            in_brackets = c == '(' || in_brackets && c != ')';
            c == ',' && !in_brackets
        });
        let parsed = parts.map(|part| {
            parse_requirement(part.trim()).ok_or_else(|| {
                format!("{part:?} is not a label selector; write key=value, key!=value, key in (a,b), key or !key")
            })
        });
        Ok(Self { match_labels: Labels::new(), match_expressions: parsed.collect::<Result<_, _>>()? })
    }
}

fn parse_requirement(text: &str) -> Option<Requirement> {
    if let Some(key) = text.strip_prefix('!').map(str::trim) {
        return is_label_key(key).then(|| Requirement::new::<&str>(key, Operator::DoesNotExist, []));
    }
    let (key, rest) = text.split_at(text.find([' ', '=', '!', '<', '>']).unwrap_or(text.len()));
    let rest = rest.trim();
    let signs =
        [("==", Operator::In), ("=", Operator::In), ("!=", Operator::NotIn), (">", Operator::Gt), ("<", Operator::Lt)];
    let words = [("in", Operator::In), ("notin", Operator::NotIn)];
    let after = |(prefix, operator): (&str, Operator)| Some((operator, rest.strip_prefix(prefix)?.trim()));
    let (operator, values) = if rest.is_empty() {
        (Operator::Exists, Vec::new())
    } else if let Some((operator, value)) = signs.into_iter().find_map(after) {
        (operator, vec![value])
    } else {
        let (operator, set) = words.into_iter().find_map(after)?;
        (operator, set.strip_prefix('(')?.strip_suffix(')')?.split(',').map(str::trim).collect())
    };
    let numeric = matches!(operator, Operator::Gt | Operator::Lt);
    let valid = |value: &&str| is_label_value(value) && (!numeric || value.parse::<i64>().is_ok());
    (is_label_key(key) && values.iter().all(valid)).then(|| Requirement::new(key, operator, values))
}

/// Upstream: `validation.IsValidLabelValue`.
pub fn is_label_value(text: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.is_empty()
        || text.len() <= 63
            && text.starts_with(alphanumeric)
            && text.ends_with(alphanumeric)
            && text.chars().all(|c| alphanumeric(c) || "-_.".contains(c))
}

/// Upstream: `validation.IsQualifiedName`.
pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Checks a label key that the user typed.
pub fn label_key(text: &str) -> Result<String, String> {
    if !is_label_key(text) {
        return Err("write a label key like topology.kubernetes.io/zone".into());
    }
    Ok(text.to_owned())
}

/// Upstream: `validation.IsDNS1123Subdomain`, the rule for most object names.
pub fn is_dns_subdomain(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let valid =
        |part: &str| part.starts_with(plain) && part.ends_with(plain) && part.chars().all(|c| plain(c) || c == '-');
    text.len() <= 253 && text.split('.').all(valid)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    #[test]
    fn typed_selectors_match_as_in_kubectl() {
        let labels = Labels::from([("app".into(), "web".into()), ("x.io/cpu".into(), "8".into())]);
        for (text, expected) in [
            ("", true),
            ("app=web", true),
            ("app == web, x.io/cpu>4", true),
            ("app!=web", false),
            ("tier!=db", true),
            ("app in (api, web),!tier", true),
            ("app notin (web)", false),
            ("app<4", false),
            ("tier", false),
        ] {
            assert_eq!(text.parse::<Selector>().unwrap().matches(&labels), expected, "{text}");
        }
    }

    #[test]
    fn a_malformed_selector_is_refused() {
        for text in ["=web", "a=b,", "a in (b", "a in b", "a>x", "a=b c", "!", "a/b/c", "a=b&watch=1"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn whatever_parses_prints_back_to_itself(text in "([ab1é/.-]|[ ,=!<>()]| in | notin ){0,10}") {
            if let Ok(selector) = text.parse::<Selector>() {
                prop_assert_eq!(selector.to_string().parse(), Ok(selector));
            }
        }
    }
}
