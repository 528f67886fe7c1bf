//! The policy that refuses a write which would undo a split, such as a `helm upgrade` without the post-renderer, or the
//! sync of an earlier commit.

use serde_json::{Value, json};

use super::cel::{literal, match_constraints, variable};
use crate::calc::agent::installed::manifest::RESTARTED_AT;
use crate::calc::agent::installed::policies::{Purpose, STABLE};
use crate::calc::agent::installed::record::{Held, Record, Stored};
use crate::model::object::Json;

/// The policy and its binding. They do not depend on the groups, so a later `apply` leaves them as they are.
pub fn objects(namespace: &str, agent: &str) -> [Value; 2] {
    let annotation = |object: &str, key: &str| format!("string({object}.metadata.?annotations[?'{key}'].orValue(''))");
    // We add our requirement at the end of each term.
    let narrowing = |object: &str| {
        format!(
            "{object}.spec.template.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution\n  \
             .?nodeSelectorTerms.orValue([]).filter(t, has(t.matchExpressions)).map(t, t.matchExpressions[size(t.matchExpressions) - 1])"
        )
    };
    // `kubectl rollout restart` may set its annotation. A chart's checksum of its ConfigMap would reach no group.
    let pod_annotations = |object: &str| format!("{object}.spec.template.metadata.?annotations.orValue({{}})");
    let is_same_template = format!(
        "object.spec.template.spec == oldObject.spec.template.spec\n\
         && object.spec.template.metadata.labels == oldObject.spec.template.metadata.labels\n\
         && [[{new}, {old}], [{old}, {new}]]\n  \
         .all(p, p[0].all(key, key == '{RESTARTED_AT}' || key in p[1] && p[0][key] == p[1][key]))",
        new = pod_annotations("object"),
        old = pod_annotations("oldObject"),
    );
    let variables = [
        variable("isSameTemplate", is_same_template),
        variable("record", annotation("object", Record::ANNOTATION)),
        variable("oldRecord", format!("oldObject == null ? '' : {}", annotation("oldObject", Record::ANNOTATION))),
        variable("isHeld", format!("{} != ''", annotation("object", Held::ANNOTATION))),
        variable("narrowing", narrowing("object")),
        variable("oldNarrowing", narrowing("oldObject")),
    ];
    let way_out = format!(
        "Upgrade through `kubectl nodeagent post-render` or `kubectl nodeagent apply -f`, or end the split first with \
         `kubectl nodeagent revert {agent} -n {namespace}`"
    );
    let rule = |expression: &str, message: String| json!({"expression": expression, "message": message, "reason": "Forbidden"});
    let validations = [
        rule(
            "oldObject != null || variables.record != ''",
            format!(
                "{agent} is split into one DaemonSet for each group of nodes, and this one would run beside them. If they \
                 are uninstalled, `kubectl nodeagent remove {agent} -n {namespace}` removes this guard"
            ),
        ),
        // Each render has a record of its own, so a pod template that changes without the record is from elsewhere.
        rule(
            "variables.oldRecord == '' || variables.record != '' &&\n  \
             (variables.record != variables.oldRecord || variables.isSameTemplate)",
            format!("{agent} is split, and this write would reach no group, or put two agents on a node. {way_out}"),
        ),
        // `apply` holds a DaemonSet while it changes its nodes. An earlier render lacks the groups that came since.
        rule(
            "!variables.oldRecord.contains('\"alternatives\":') || variables.oldRecord.contains('\"alternatives\":0')\n\
             || variables.isHeld || size(variables.narrowing) > 0 && variables.narrowing.all(new, variables.oldNarrowing.exists(old,\n  \
             new == old || new.key == old.key && new.operator == 'NotIn' && old.operator == 'NotIn' && old.values.all(v, v in new.values)))",
            format!("{agent} is split, and this write would give it the nodes of a group as well. {way_out}"),
        ),
    ];
    let writes = json!({"apiGroups": ["apps"], "operations": ["CREATE", "UPDATE"], "resources": ["daemonsets"]});
    let [mut policy, mut binding] = Purpose::Guard.objects(STABLE, namespace, agent);
    *policy.make(&["spec"]) = json!({
        "failurePolicy": "Ignore",
        "matchConstraints": match_constraints(namespace, writes, &json!({})),
        "matchConditions": [variable("the-catch-all", format!("object.metadata.?name.orValue('') == {}", literal(agent)))],
        "variables": variables,
        "validations": validations,
    });
    *binding.make(&["spec"]) = json!({"policyName": policy.name(), "validationActions": ["Deny"]});
    [policy, binding]
}
