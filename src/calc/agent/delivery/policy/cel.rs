//! The parts that the policies share. They use only the CEL libraries of Kubernetes 1.33.

use serde::Serialize;
use serde_json::{Value, json};

use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::model::object::Json;

/// The digest of the policy that sized a pod.
pub const SIZED_ANNOTATION: &str = "kubectl-nodeagent/sized";
/// What the pod had before, as `CONTAINER,FIELD,VALUE` with a space between two of them.
pub const WRITTEN_ANNOTATION: &str = "kubectl-nodeagent/written";
/// The LimitRange because of which the pod has its written size after all.
pub const FALLBACK_ANNOTATION: &str = "kubectl-nodeagent/fallback";

/// The server does not parse an expression of more characters.
pub const LONGEST_EXPRESSION: usize = 100_000;

/// The fields of a container that a policy sets.
pub const AMOUNT_FIELDS: [&str; 4] = ["requests/cpu", "limits/cpu", "requests/memory", "limits/memory"];
pub const GO_MEM_LIMIT: &str = "GOMEMLIMIT";

/// Text, a number or a list of them as a CEL literal. CEL has all of JSON's escapes, so text stays text.
pub fn literal(value: impl Serialize) -> String {
    json!(value).to_string()
}

pub fn variable(name: &str, expression: impl Into<String>) -> Value {
    json!({"name": name, "expression": expression.into()})
}

/// A list with the one patch that sets an annotation.
pub fn annotate(key: &str, value: &str) -> String {
    format!("[JSONPatch{{op: 'add', path: '/metadata/annotations/{}', value: {value}}}]", key.replace('/', "~1"))
}

/// Variables that describe the pod, each by container name: `containers`, the `places` of those in the pod, and for
/// each field its `paths` and its `texts`. A field that is not set has an empty text.
pub fn pod_variables() -> Vec<Value> {
    let last_variable = "c.?env.orValue([]).map(e, e.name).lastIndexOf('GOMEMLIMIT')";
    let by_field = |amount: &dyn Fn(&str) -> String, go_mem_limit: String| {
        let amounts = AMOUNT_FIELDS.map(|field| format!("  '{field}': {},\n", amount(field))).concat();
        format!("variables.containers.transformMap(name, c, {{\n{amounts}  '{GO_MEM_LIMIT}': {go_mem_limit}\n}})")
    };
    vec![
        variable("all", "object.spec.containers + object.spec.?initContainers.orValue([])"),
        variable("containers", "variables.all.transformMapEntry(i, c, {string(c.name): c})"),
        variable(
            "places",
            "variables.all.transformMapEntry(i, c, {string(c.name): i < size(object.spec.containers)\n  \
             ? '/spec/containers/' + string(i)\n  : '/spec/initContainers/' + string(i - size(object.spec.containers))})",
        ),
        variable(
            "paths",
            by_field(
                &|field| format!("variables.places[name] + '/resources/{field}'"),
                format!("variables.places[name] + '/env/' + string({last_variable}) + '/value'"),
            ),
        ),
        variable(
            "texts",
            by_field(
                &|field| format!("string(c.?resources.?{}.orValue(''))", field.replace('/', ".?")),
                format!("[{last_variable}].map(i, i < 0 ? '' : string(c.env[i].?value.orValue('')))[0]"),
            ),
        ),
    ]
}

fn namespace_selector(namespace: &str) -> Value {
    json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}})
}

/// The objects of one kind in one namespace. Every default is spelled out, so that a live policy compares equal.
pub fn match_constraints(namespace: &str, mut rule: Value, object_selector: &Value) -> Value {
    json_patch::merge(&mut rule, &json!({"apiVersions": ["v1"], "scope": "Namespaced"}));
    json!({
        "matchPolicy": "Equivalent", "namespaceSelector": namespace_selector(namespace),
        "objectSelector": object_selector, "resourceRules": [rule],
    })
}

/// The spec of a policy that changes the new pods of one DaemonSet, and never refuses one.
pub fn mutating_spec(
    namespace: &str,
    daemon_set: &DaemonSet,
    parameter_kind: &str,
    variables: Vec<Value>,
    patches: &str,
) -> Value {
    let rule = json!({"apiGroups": [""], "operations": ["CREATE"], "resources": ["pods"]});
    let is_owned = format!(
        "object.metadata.?ownerReferences.orValue([]).exists(o,\n  o.apiVersion == 'apps/v1' && o.kind == 'DaemonSet' && o.name == {})",
        literal(daemon_set.name())
    );
    json!({
        "failurePolicy": "Ignore",
        "paramKind": {"apiVersion": "v1", "kind": parameter_kind},
        "matchConstraints": match_constraints(namespace, rule, daemon_set.object.at(&["spec", "selector"])),
        "matchConditions": [variable("of-the-daemonset", is_owned)],
        "variables": variables,
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patches}}],
    })
}

/// Gives a mutating policy its spec, and binds it to every parameter that there is, in this namespace if one is given.
pub fn bind([mut policy, mut binding]: [Value; 2], spec: Value, namespace: Option<&str>) -> [Value; 2] {
    let mut parameters = json!({"selector": {}, "parameterNotFoundAction": "Allow"});
    if let Some(namespace) = namespace {
        *parameters.make(&["namespace"]) = namespace.into();
    }
    *binding.make(&["spec"]) = json!({"policyName": policy.name(), "paramRef": parameters});
    *policy.make(&["spec"]) = spec;
    [policy, binding]
}
