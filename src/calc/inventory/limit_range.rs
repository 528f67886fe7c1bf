//! What a namespace's LimitRanges add to a pod, and what they refuse (upstream: the LimitRanger admission plugin).

use serde::Deserialize;

use crate::model::object::Meta;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::{CPU, Requirements, Resources};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct LimitRange {
    pub metadata: Meta,
    spec: Spec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    limits: Vec<Rule>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    #[serde(rename = "type")]
    subject: String,
    min: Resources,
    max: Resources,
    default: Resources,
    default_request: Resources,
    max_limit_request_ratio: Resources,
}

impl LimitRange {
    fn rules(&self, subject: &str) -> impl Iterator<Item = &Rule> {
        self.spec.limits.iter().filter(move |rule| rule.subject == subject)
    }

    /// Returns a container's defaults, where later entries win.
    /// Upstream: `SetDefaults_LimitRangeItem` and `defaultContainerResourceRequirements`.
    fn defaults(&self) -> Requirements {
        let rules = || self.rules("Container");
        let limits = rules().flat_map(|rule| [&rule.max, &rule.default]);
        let requests = rules().flat_map(|rule| [&rule.min, &rule.max, &rule.default, &rule.default_request]);
        Requirements {
            requests: requests.flat_map(Resources::iter).collect(),
            limits: limits.flat_map(Resources::iter).collect(),
        }
    }
}

/// What the LimitRanges allow one container of one resource, in millicores or bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allowed {
    pub min: Option<i64>,
    pub max: Option<i64>,
    /// The most that the limit may be, as a multiple of the request.
    pub ratio: Option<f64>,
    /// The limit that a container without one gets.
    pub default_limit: Option<i64>,
}

impl Allowed {
    /// A pod's maximum holds for each of its containers. Its other bounds do so only if it has just one.
    pub fn of(ranges: &[LimitRange], resource: &str, is_only_container: bool) -> Self {
        let amounts = |with_pod: bool, of: fn(&Rule) -> &Resources| {
            let applies = move |rule: &&Rule| rule.subject == "Container" || with_pod && rule.subject == "Pod";
            let rules = ranges.iter().flat_map(|range| &range.spec.limits).filter(applies);
            rules.filter_map(move |rule| of(rule).get(resource))
        };
        let ratios = amounts(is_only_container, |rule| &rule.max_limit_request_ratio);
        Self {
            min: amounts(is_only_container, |rule| &rule.min).map(|min| min.amount(resource)).max(),
            max: amounts(true, |rule| &rule.max).map(|max| max.amount(resource)).min(),
            ratio: ratios
                .map(|ratio| ratio.amount(CPU))
                .min()
                .map(|thousandths| (thousandths as f64 / 1000.0).max(1.0)),
            default_limit: ranges.iter().find_map(|range| range.defaults().limit(resource)),
        }
    }
}

/// Returns the spec that a pod gets from this template once the defaults are filled in.
pub fn admitted(template: &PodSpec, ranges: &[&LimitRange]) -> PodSpec {
    let defaults: Vec<Requirements> = ranges.iter().map(|range| range.defaults()).collect();
    let mut spec = template.clone();
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let resources = &mut container.resources;
        resources.requests = resources.defaulted_requests();
        for default in &defaults {
            resources.requests = default.requests.iter().chain(resources.requests.iter()).collect();
            resources.limits = default.limits.iter().chain(resources.limits.iter()).collect();
        }
    }
    spec
}

/// Returns the reasons why the server would refuse a pod made from this template.
pub fn violations(template: &PodSpec, ranges: &[&LimitRange]) -> Vec<String> {
    let spec = admitted(template, ranges);
    let mut reasons = Vec::new();
    let containers = spec.containers.iter().chain(&spec.init_containers);
    for (container, written) in containers.zip(template.containers.iter().chain(&template.init_containers)) {
        let (subject, resources) = (format!("container {}", container.name), &container.resources);
        for (resource, request) in resources.requests.iter() {
            if let Some(limit) = resources.limits.get(resource).filter(|limit| request > *limit) {
                let origin =
                    if written.resources.limits.get(resource).is_some() { "its" } else { "the LimitRange's default" };
                let (request, limit) = (spelled(resource, request), spelled(resource, limit));
                reasons.push(format!("{subject}: the {resource} request {request} is above {origin} limit {limit}"));
            }
        }
        reasons.extend(outside(ranges, "Container", resources).map(|reason| format!("{subject}: {reason}")));
    }
    let pod = PodSpec { overhead: Resources::default(), ..spec }.effective();
    reasons.extend(outside(ranges, "Pod", &pod).map(|reason| format!("the pod: {reason}")));
    reasons
}

fn outside<'a>(
    ranges: &'a [&LimitRange],
    subject: &'a str,
    resources: &'a Requirements,
) -> impl Iterator<Item = String> {
    ranges.iter().flat_map(move |range| {
        let reasons = range.rules(subject).flat_map(|rule| rule.broken_by(resources));
        reasons.map(|reason| format!("{reason} of LimitRange {}", range.metadata.name))
    })
}

impl Rule {
    /// Upstream: `minConstraint`, `maxConstraint` and `limitRequestRatioConstraint`.
    fn broken_by(&self, resources: &Requirements) -> Vec<String> {
        let mut reasons = Vec::new();
        let bounds = [(&self.min, "minimum", "below", "request"), (&self.max, "maximum", "above", "limit")];
        for (bounds, name, side, required) in bounds {
            for (resource, bound) in bounds.iter() {
                let stated = format!("the {name} {}", spelled(resource, bound));
                for (field, value) in
                    [("request", resources.requests.get(resource)), ("limit", resources.limits.get(resource))]
                {
                    match value {
                        None if field == required => {
                            reasons.push(format!("a {resource} {field} is needed for {stated}"))
                        }
                        Some(value) if value != bound && (value < bound) == (side == "below") => {
                            reasons.push(format!(
                                "the {resource} {field} {} is {side} {stated}",
                                spelled(resource, value)
                            ));
                        }
                        _ => {}
                    }
                }
            }
        }
        for (resource, ratio) in self.max_limit_request_ratio.iter() {
            let [request, limit] =
                [&resources.requests, &resources.limits].map(|amounts| i128::from(amounts.amount(resource)));
            let thousandths = ratio.amount(CPU);
            if request == 0 || limit == 0 || limit * 1000 > request * i128::from(thousandths) {
                let ratio = thousandths as f64 / 1000.0;
                reasons
                    .push(format!("the {resource} limit must be set and at most {ratio} times the request, the ratio"));
            }
        }
        reasons
    }
}

fn spelled(resource: &str, quantity: Quantity) -> String {
    exact(resource, quantity.amount(resource))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::object::decode;

    fn inputs(rule: Value, resources: Value) -> (LimitRange, PodSpec) {
        let range = decode(&json!({"metadata": {"name": "r"}, "spec": {"limits": [rule]}})).unwrap();
        (range, decode(&json!({"containers": [{"name": "app", "resources": resources}]})).unwrap())
    }

    #[test]
    fn defaults_fill_only_what_the_template_leaves_open() {
        let both = json!({"type": "Container", "default": {"cpu": "1"}, "defaultRequest": {"cpu": "100m"}});
        for (case, rule, resources, expected) in [
            ("nothing set", both.clone(), json!({}), (100, 1000)),
            ("a limit is also the request", both.clone(), json!({"limits": {"cpu": "2"}}), (2000, 2000)),
            ("a request stays", both, json!({"requests": {"cpu": "5m"}}), (5, 1000)),
            ("the maximum stands in", json!({"type": "Container", "max": {"cpu": "3"}}), json!({}), (3000, 3000)),
            ("the minimum stands in", json!({"type": "Container", "min": {"cpu": "9m"}}), json!({}), (9, 0)),
            ("a pod rule has no defaults", json!({"type": "Pod", "max": {"cpu": "3"}}), json!({}), (0, 0)),
        ] {
            let (range, spec) = inputs(rule, resources);
            let held = admitted(&spec, &[&range]).effective();
            assert_eq!((held.requests.amount(CPU), held.limits.amount(CPU)), expected, "{case}");
        }
    }

    #[test]
    fn each_kind_of_bound_gives_its_reason() {
        let sized = json!({"requests": {"cpu": "100m"}, "limits": {"cpu": "1"}});
        let request_only = json!({"requests": {"cpu": "2"}});
        for (subject, bound, value, resources, expected) in [
            ("Container", "min", "100m", &sized, ""),
            ("Container", "max", "1", &sized, ""),
            ("Container", "maxLimitRequestRatio", "10", &sized, ""),
            (
                "Container",
                "min",
                "101m",
                &sized,
                "container app: the cpu request 100m is below the minimum 101m of LimitRange r",
            ),
            (
                "Container",
                "max",
                "999m",
                &sized,
                "container app: the cpu limit 1 is above the maximum 999m of LimitRange r",
            ),
            (
                "Container",
                "maxLimitRequestRatio",
                "9.5",
                &sized,
                "container app: the cpu limit must be set and at most 9.5 times the request, the ratio of LimitRange r",
            ),
            (
                "Container",
                "default",
                "1",
                &request_only,
                "container app: the cpu request 2 is above the LimitRange's default limit 1",
            ),
            ("Pod", "max", "4", &request_only, "the pod: a cpu limit is needed for the maximum 4 of LimitRange r"),
        ] {
            let (range, spec) = inputs(json!({"type": subject, bound: {"cpu": value}}), resources.clone());
            assert_eq!(violations(&spec, &[&range]).join("\n"), expected);
        }
    }
}
