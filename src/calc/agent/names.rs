//! Names for the groups' DaemonSets: valid, distinct, short, and never changed once given.

use std::collections::{BTreeMap, BTreeSet};

use super::grouping::GroupKey;

const LONGEST: usize = 63;

/// The first hex digits of the text's SHA-256.
pub fn digest(text: &str, digits: usize) -> String {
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

/// `agent-suffix`, shortened and made unique by a hash if it is too long or `hashed` is asked for.
pub fn suffixed(agent: &str, suffix: &str, hashed: Option<usize>) -> String {
    let slug = Some(slug(suffix)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "empty".into());
    let plain = format!("{agent}-{slug}");
    if hashed.is_none() && plain.len() <= LONGEST {
        return plain;
    }
    let hash = digest(&format!("{agent}/{suffix}/{}", hashed.unwrap_or_default()), 6);
    let room = LONGEST - hash.len() - 2;
    let agent = cut(agent, room - slug.len().min(room / 2));
    format!("{agent}-{}-{hash}", cut(&slug, room - agent.len()))
}

/// The agent's name as a label value.
pub fn agent_label(agent: &str) -> String {
    if agent.len() <= LONGEST { agent.to_owned() } else { suffixed(agent, "agent", None) }
}

/// The DaemonSet that keeps the original safe while a handover is under way.
pub fn journal(agent: &str) -> String {
    suffixed(agent, "nodeagent-handover", None)
}

/// The Lease of the run that is changing the agent.
pub fn lease(agent: &str) -> String {
    format!("kubectl-nodeagent-{}", agent_label(agent))
}

/// A name for each key. `name(key, attempt)` proposes one; groups that would share theirs each get a later attempt.
pub fn assign(
    keys: &[&GroupKey],
    mut given: BTreeMap<GroupKey, String>,
    reserved: &[String],
    name: impl Fn(&GroupKey, Option<usize>) -> String,
) -> Vec<String> {
    let mut taken: BTreeSet<String> = given.values().chain(reserved).cloned().collect();
    let mut new: Vec<&GroupKey> = keys.iter().copied().filter(|key| !given.contains_key(key)).collect();
    new.sort();
    let mut claims = BTreeMap::<String, usize>::new();
    new.iter().for_each(|key| *claims.entry(name(key, None)).or_default() += 1);
    for key in new {
        let plain = Some(name(key, None)).filter(|plain| claims[plain] == 1);
        let free = plain
            .into_iter()
            .chain((0..).map(|attempt| name(key, Some(attempt))))
            .find(|own| taken.insert(own.clone()));
        given.extend(free.map(|free| (key.clone(), free)));
    }
    keys.iter().map(|key| given[key].clone()).collect()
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
