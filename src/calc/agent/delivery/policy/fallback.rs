//! The policy that keeps a LimitRange from refusing a pod for the size that we gave it. Its parameter is the LimitRange.
//!
//! A policy has one kind of parameter, so the one that sizes cannot look at LimitRanges itself. The server runs
//! policies in no fixed order, so this one asks to be run again after any other has changed the pod.

use serde_json::Value;

use super::cel::{self, FALLBACK_ANNOTATION, WRITTEN_ANNOTATION, annotate, variable};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::Purpose;
use crate::model::object::Json;

/// By container and field, in whole millicores and bytes, so that sums are exact. A field that is not set is -1.
const AMOUNTS: &str = "\
variables.texts.transformMap(name, texts, texts.transformMap(field, text,
  text == '' || field == 'GOMEMLIMIT' ? -1.0 :
  double(int(quantity(text).asApproximateFloat() * (field.endsWith('cpu') ? 1000.0 : 1.0) + 0.5))))";

/// The same for the whole pod: the sum over its containers and sidecars, or an init container if that is more.
const POD_AMOUNTS: &str = "\
{'requests/cpu': 0, 'limits/cpu': 0, 'requests/memory': 0, 'limits/memory': 0}.transformMap(field, unused, (
  variables.all.map(c, variables.amounts[c.name][field]) +
  [variables.all.filter(c, variables.places[c.name].startsWith('/spec/containers/') || has(c.restartPolicy))
    .map(c, variables.amounts[c.name][field]).filter(amount, amount >= 0.0)]
    .map(set, size(set) == 0 ? -1.0 : set.sum())).max())";

/// Upstream: the LimitRanger's `minConstraint`, `maxConstraint` and `limitRequestRatioConstraint`. A default limit can
/// also end up below our request.
const IS_FORBIDDEN: &str = "\
params.spec.?limits.orValue([]).exists(rule,
  (rule.type == 'Container' ? variables.all.map(c, variables.amounts[c.name]) : rule.type == 'Pod' ? [variables.pod] : [])
  .exists(amounts, ['cpu', 'memory'].exists(r, [[amounts['requests/' + r], amounts['limits/' + r]]
    + ['min', 'max', 'maxLimitRequestRatio'].map(bound, !rule[?bound][?r].hasValue() ? -1.0 : double(int(
      quantity(string(rule[bound][r])).asApproximateFloat() * (r == 'cpu' || bound.endsWith('Ratio') ? 1000.0 : 1.0) + 0.5)))]
    .exists(v,
      rule.type == 'Container' && v[1] >= 0.0 && v[0] > v[1]
      || v[2] >= 0.0 && (v[0] < v[2] || v[1] >= 0.0 && v[1] < v[2])
      || v[3] >= 0.0 && (v[1] < 0.0 || v[1] > v[3] || v[0] > v[3])
      || v[4] >= 0.0 && (v[0] <= 0.0 || v[1] <= 0.0 || v[1] / v[0] * 1000.0 > v[4])))))";

const RESTORE: &str = "\
variables.written.filter(w, w[0] in variables.texts && variables.texts[w[0]][w[1]] != w[2]).map(w,
  w[2] == '' ? JSONPatch{op: 'remove', path: variables.paths[w[0]][w[1]]} :
  JSONPatch{op: 'add', path: variables.paths[w[0]][w[1]], value: w[2]})";

/// A side that the sizing left empty is gone by now, and must be there before a field is added to it.
const ADD_SIDES: &str = "\
variables.written.filter(w, w[0] in variables.containers && w[1].endsWith('/cpu')
    && !(w[1].split('/')[0] in variables.containers[w[0]].resources))
  .map(w, JSONPatch{op: 'add', path: variables.places[w[0]] + '/resources/' + w[1].split('/')[0], value: {}})";

pub fn objects(api_version: &str, namespace: &str, daemon_set: &DaemonSet) -> [Value; 2] {
    let written = format!(
        "string(object.metadata.?annotations[?'{WRITTEN_ANNOTATION}'].orValue(''))\n  \
         .split(' ').map(entry, entry.split(',', 3)).filter(w, size(w) == 3)"
    );
    let own = [
        variable("written", written),
        variable("amounts", AMOUNTS),
        variable("pod", POD_AMOUNTS),
        variable("isForbidden", IS_FORBIDDEN),
    ];
    let mark = annotate(FALLBACK_ANNOTATION, "params.metadata.name");
    let patches =
        format!("size(variables.written) == 0 || !variables.isForbidden ? [] :\n{ADD_SIDES}\n+ {RESTORE}\n+ {mark}");
    let mut spec = cel::mutating_spec(
        namespace,
        daemon_set,
        "LimitRange",
        [cel::pod_variables(), own.to_vec()].concat(),
        &patches,
    );
    *spec.make(&["reinvocationPolicy"]) = "IfNeeded".into();
    cel::bind(Purpose::Fallback.objects(api_version, namespace, daemon_set.name()), spec, Some(namespace))
}
