//! Names for the groups' DaemonSets: valid, distinct, short, and never changed once given.

use std::collections::{BTreeMap, BTreeSet};

use crate::calc::agent::rules::grouping::GroupKey;

const MAX_LENGTH: usize = 63;

/// The first hex digits of the text's SHA-256.
pub fn short_hash(text: &str, digits: usize) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    hash.as_ref()
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .take(digits)
        .map(|digit| format!("{digit:x}"))
        .collect()
}

/// Lower-case letters and digits, with one `-` for each run of anything else.
pub fn slug(text: &str) -> String {
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

pub fn cut(text: &str, length: usize) -> &str {
    text[..text.floor_char_boundary(length)].trim_end_matches(['-', '.'])
}

/// Returns `agent-suffix`. If that is too long, or `attempt` is given, it is shortened and ends in a hash.
pub fn suffixed(agent: &str, suffix: &str, attempt: Option<usize>) -> String {
    let slug = Some(slug(suffix)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "empty".into());
    let plain = format!("{agent}-{slug}");
    if attempt.is_none() && plain.len() <= MAX_LENGTH {
        return plain;
    }
    let hash = short_hash(&format!("{agent}/{suffix}/{}", attempt.unwrap_or_default()), 6);
    let room = MAX_LENGTH - hash.len() - 2;
    let agent = cut(agent, room - slug.len().min(room / 2));
    format!("{agent}-{}-{hash}", cut(&slug, room - agent.len()))
}

/// The agent's name as a label value.
pub fn agent_label(agent: &str) -> String {
    if agent.len() <= MAX_LENGTH { agent.to_owned() } else { suffixed(agent, "agent", None) }
}

/// The name of the DaemonSet that holds the journal and the original during a handover.
pub fn journal_holder(agent: &str) -> String {
    suffixed(agent, "nodeagent-handover", None)
}

/// The name of the Lease that a command holds while it changes the agent.
pub fn lease(agent: &str) -> String {
    format!("kubectl-nodeagent-{}", agent_label(agent))
}

/// The name of the ControllerRevision that holds one set of the agent's sizes.
pub fn revision(agent: &str, number: u32) -> String {
    format!("{}-{number}", lease(agent))
}

/// Returns a name for each key. A key in `names` keeps the one that it has, and `name(key, attempt)` proposes one for
/// the others. If two groups would get the same name, both go on to a numbered attempt.
pub fn assign(
    keys: &[&GroupKey],
    mut names: BTreeMap<GroupKey, String>,
    reserved: &[String],
    name: impl Fn(&GroupKey, Option<usize>) -> String,
) -> Vec<String> {
    let mut taken: BTreeSet<String> = names.values().chain(reserved).cloned().collect();
    let mut new: Vec<&GroupKey> = keys.iter().copied().filter(|key| !names.contains_key(key)).collect();
    new.sort();
    let mut wanted_by = BTreeMap::<String, usize>::new();
    new.iter().for_each(|key| *wanted_by.entry(name(key, None)).or_default() += 1);
    for key in new {
        let plain = Some(name(key, None)).filter(|plain| wanted_by[plain] == 1);
        let free = plain
            .into_iter()
            .chain((0..).map(|attempt| name(key, Some(attempt))))
            .find(|proposed| taken.insert(proposed.clone()));
        names.extend(free.map(|free| (key.clone(), free)));
    }
    keys.iter().map(|key| names[key].clone()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;
    use crate::model::selector::is_dns_subdomain;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn names_are_valid_distinct_and_kept(
            agent in "[a-z]([a-z][.-]?[0-9]){0,30}",
            values in prop::collection::btree_set("[aA._é-]{0,3}|a{55,63}|[a-zA-Z0-9._-]{0,63}", 1..12),
        ) {
            let keys: Vec<GroupKey> = values.into_iter().map(GroupKey::Value).collect();
            let keys: Vec<&GroupKey> = keys.iter().collect();
            let name = |key: &GroupKey, attempt| suffixed(&agent, &key.label(), attempt);
            let first = assign(&keys[..1], BTreeMap::new(), &[], name);
            let all = assign(&keys, [(keys[0].clone(), first[0].clone())].into(), &[], name);
            prop_assert_eq!(&all[0], &first[0]);
            prop_assert_eq!(all.iter().collect::<BTreeSet<_>>().len(), keys.len());
            prop_assert!(all.iter().all(|name| name.len() <= 63 && is_dns_subdomain(name)), "{all:?}");
        }
    }
}
