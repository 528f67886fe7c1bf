//! Which series a query is about.

use std::collections::BTreeSet;

use crate::metrics::options::Matcher;

/// The last character of a pod's name is one of these.
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
/// A query is not asked in parts that are smaller than this share of the pods.
const MOST_PARTS: usize = 108;
pub const MOST_NAMES: usize = 50;

/// A PromQL string. Its escapes include all of JSON's.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A regular expression that matches any of these texts, each followed by `suffix`.
fn any_of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>, suffix: &str) -> String {
    let escape = |c: char| if c.is_ascii_punctuation() && c != '-' { format!("\\{c}") } else { c.to_string() };
    let alternatives: BTreeSet<String> =
        texts.into_iter().map(|text| text.as_ref().chars().map(escape).collect::<String>() + suffix).collect();
    Vec::from_iter(alternatives).join("|")
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The user's own matchers.
    given: Vec<String>,
    /// A label, and what follows it.
    matchers: Vec<(&'static str, String)>,
    /// The labels that a scrape without `honor_labels` has renamed, because the exporter's own pod has them too.
    exported: Vec<&'static str>,
    /// The possible characters at the last two places of a pod's name, if this is a part of a selection.
    endings: Option<[&'static str; 2]>,
}

impl Selection {
    pub fn new(matchers: &[Matcher]) -> Self {
        let text = |matcher: &Matcher| format!("{}{}{}", matcher.label, matcher.operator, quoted(&matcher.value));
        Self { given: matchers.iter().map(text).collect(), ..Self::default() }
    }

    pub fn equal(&self, label: &'static str, value: &str) -> Self {
        self.matching(label, "=", value)
    }

    pub fn with<T: AsRef<str>>(&self, label: &'static str, values: impl IntoIterator<Item = T>) -> Self {
        self.matching(label, "=~", &any_of(values, ""))
    }

    pub fn without<T: AsRef<str>>(&self, label: &'static str, values: impl IntoIterator<Item = T>) -> Self {
        self.matching(label, "!~", &any_of(values, ""))
    }

    pub fn with_prefixes<T: AsRef<str>>(&self, label: &'static str, prefixes: impl IntoIterator<Item = T>) -> Self {
        self.matching(label, "=~", &any_of(prefixes, ".*"))
    }

    /// With too many names, it stays as it is, so that the query's URL stays short.
    pub fn narrowed(&self, label: &'static str, names: BTreeSet<&str>) -> Self {
        if names.len() <= MOST_NAMES { self.with(label, names) } else { self.clone() }
    }

    fn matching(&self, label: &'static str, operator: &str, expression: &str) -> Self {
        let matcher = (label, format!("{operator}{}", quoted(expression)));
        Self { matchers: [&self.matchers[..], &[matcher]].concat(), ..self.clone() }
    }

    pub fn exporting(&self, labels: impl IntoIterator<Item = &'static str>) -> Self {
        Self { exported: labels.into_iter().collect(), ..self.clone() }
    }

    pub fn is_exported(&self, label: &str) -> bool {
        self.exported.contains(&label)
    }

    /// The name that the label has in these series.
    pub fn label(&self, label: &str) -> String {
        format!("{}{label}", if self.is_exported(label) { "exported_" } else { "" })
    }

    /// Divides the pods by the random end of their names. There are no parts once they would be too small.
    pub fn parts(&self) -> Vec<Self> {
        let [before, last] = self.endings.unwrap_or([ALPHABET; 2]);
        let thirds = |letters: &'static str| {
            let size = letters.len().div_ceil(3);
            (0..letters.len()).step_by(size).map(move |start| &letters[start..letters.len().min(start + size)])
        };
        let endings: Vec<[&str; 2]> = match last.len() {
            _ if ALPHABET.len().pow(2) / (before.len() * last.len()) >= MOST_PARTS => Vec::new(),
            1 => thirds(before).map(|before| [before, last]).collect(),
            _ => thirds(last).map(|last| [before, last]).collect(),
        };
        endings.into_iter().map(|endings| Self { endings: Some(endings), ..self.clone() }).collect()
    }

    pub fn of(&self, series: &str) -> String {
        let ending = self.endings.map(|[before, last]| match before {
            ALPHABET => ("pod", format!("=~\".*[{last}]\"")),
            _ => ("pod", format!("=~\".*[{before}][{last}]\"")),
        });
        let own = self.matchers.iter().chain(&ending).map(|(label, rest)| format!("{}{rest}", self.label(label)));
        format!("{series}{{{}}}", Vec::from_iter(self.given.iter().cloned().chain(own)).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let matcher = r#"cluster=a"} or up{x="\"#.parse().unwrap();
        let selection = Selection::new(&[matcher]).with_prefixes("pod", ["a.b-", "c|d"]);
        assert_eq!(selection.of("up"), r#"up{cluster="a\"} or up{x=\"\\",pod=~"a\\.b-.*|c\\|d.*"}"#);
    }

    #[test]
    fn the_smallest_parts_hold_each_pod_once() {
        let (mut open, mut endings) = (vec![Selection::default()], Vec::new());
        while let Some(selection) = open.pop() {
            match (selection.parts(), selection.endings) {
                (parts, Some([before, last])) if parts.is_empty() => {
                    endings.extend(before.chars().flat_map(|before| last.chars().map(move |last| (before, last))));
                }
                (parts, _) => open.extend(parts),
            }
        }
        assert_eq!((endings.len(), BTreeSet::from_iter(endings).len()), (36 * 36, 36 * 36));
    }
}
