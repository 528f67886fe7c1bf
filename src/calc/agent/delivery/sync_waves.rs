//! The order in which Argo CD applies a render. It starts a wave only when the earlier ones are healthy.

use serde_json::Value;

use crate::calc::agent::installed::managers::SYNC_WAVE;
use crate::model::object::Json;

fn wave_of(object: &Value) -> i64 {
    object.annotation(SYNC_WAVE).and_then(|wave| wave.trim().parse().ok()).unwrap_or(0)
}

fn set_wave(object: &mut Value, wave: i64) {
    *object.make(&["metadata", "annotations", SYNC_WAVE]) = wave.to_string().into();
}

/// Gives each group a wave of its own after the catch-all, which comes first. Every group has the original's
/// `maxUnavailable`, so they keep one budget if they roll in turn.
pub fn one_group_at_a_time(daemon_sets: &mut [Value]) {
    let Some((catch_all, groups)) = daemon_sets.split_first_mut() else { return };
    for (group, later) in groups.iter_mut().zip(1..) {
        set_wave(group, wave_of(catch_all).saturating_add(later));
    }
}

/// Puts policies in the wave before their DaemonSet, so that they are in force when its pods are replaced.
pub fn before(daemon_set: &Value, policies: &mut [Value]) {
    policies.iter_mut().for_each(|policy| set_wave(policy, wave_of(daemon_set).saturating_sub(1)));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_waves_are_counted_from_the_manifests_own() {
        for (own, groups, policy) in [(None, [1, 2], -1), (Some("-5"), [-4, -3], -6), (Some("soon"), [1, 2], -1)] {
            let manifest = json!({"metadata": {"annotations": {SYNC_WAVE: own}}});
            let (mut split, mut policies) = ([(); 3].map(|()| manifest.clone()), [json!({})]);
            one_group_at_a_time(&mut split);
            before(&manifest, &mut policies);
            assert_eq!((&split[0], [wave_of(&split[1]), wave_of(&split[2])]), (&manifest, groups));
            assert_eq!(wave_of(&policies[0]), policy);
        }
    }
}
