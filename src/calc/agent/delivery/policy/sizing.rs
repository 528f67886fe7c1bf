//! The policy that gives each new pod the size for its own node. Its parameter is the Node.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::cel::{
    self, AMOUNT_FIELDS, GO_MEM_LIMIT, SIZED_ANNOTATION, WRITTEN_ANNOTATION, annotate, literal, variable,
};
use super::{amounts, fallback};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{PolicyRecord, Stored};
use crate::calc::agent::rules::config::EVERY_CONTAINER;
use crate::calc::agent::rules::grouping::Grouping;
use crate::calc::agent::rules::resolved::{ContainerNames, Rules};
use crate::model::object::Json;

const DIGEST_DIGITS: usize = 12;
/// No label value is this text.
const NO_GROUP: &str = "/";

/// A DaemonSet's controller names the node in the pod's affinity. The server tries this once for every node.
/// Pod-level resources could be too small for the containers' sizes, so such a pod is left as it is.
const IS_FOR_THIS_NODE: &str = "\
object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution
  .?nodeSelectorTerms[?0].?matchFields[?0].?values[?0].orValue('') == params.metadata.name
&& !has(object.spec.resources)
&& ['cpu', 'memory'].all(r, quantity(string(params.status.?allocatable[?r].orValue('0'))).asApproximateFloat() > 0.0)";

const SET_FIELDS: &str = "\
variables.fields.filter(f, variables.wanted[f[0]][f[1]] != variables.written[f[0]][f[1]]).map(f,
  [variables.wanted[f[0]][f[1]]].map(amount, amount < 0 ? JSONPatch{op: 'remove', path: variables.paths[f[0]][f[1]]} :
    JSONPatch{op: 'add', path: variables.paths[f[0]][f[1]], value:
      f[1] == 'GOMEMLIMIT' ? string(amount) + 'MiB' :
      f[1].endsWith('cpu') ? string(amount) + 'm' :
      amount % 1048576 == 0 ? string(amount / 1048576) + 'Mi' : string(amount)})[0])";

/// Rules, as the policy of one agent applies them.
#[derive(Clone, Debug)]
pub struct SizingPolicy {
    pub rules: Rules,
    pub names: ContainerNames,
}

impl SizingPolicy {
    pub fn new(rules: &Rules, daemon_set: &DaemonSet) -> Self {
        Self { rules: rules.clone(), names: daemon_set.container_names.clone() }
    }

    pub fn from_record(record: &PolicyRecord) -> Result<Self> {
        let names = ContainerNames { default: record.default_container.clone(), all: record.containers.clone() };
        Ok(Self { rules: record.rules.clone(), names })
    }

    /// The containers that it sizes in any group.
    pub fn containers(&self) -> BTreeSet<String> {
        let groups = self.rules.config.groups.keys().map(|name| Some(name.as_str())).chain([None]);
        groups.flat_map(|group| self.rules.containers(group, &self.names)).map(|(name, _)| name).collect()
    }

    /// The policies and their bindings, in the order in which they are created. Only the last one has any effect on
    /// its own, and the first holds the record.
    pub fn objects(&self, api_version: &str, namespace: &str, daemon_set: &DaemonSet) -> Result<Vec<Value>> {
        let variables = self.variables()?;
        let digest = names::short_hash(&Value::from(variables.clone()).to_string(), DIGEST_DIGITS);
        let mut spec = cel::mutating_spec(namespace, daemon_set, "Node", variables, &self.patches(&digest));
        *spec.make(&["reinvocationPolicy"]) = "Never".into();
        *spec.make(&["matchConditions"]) =
            [&[variable("for-this-node", IS_FOR_THIS_NODE)], spec.list(&["matchConditions"])].concat().into();
        let [mut policy, binding] =
            cel::bind(Purpose::Size.objects(api_version, namespace, daemon_set.name()), spec, None);
        let (rules, ContainerNames { default, all }) = (self.rules.clone(), self.names.clone());
        let containers =
            if self.rules.config.container.iter().any(|name| name == EVERY_CONTAINER) { all } else { Vec::new() };
        PolicyRecord { rules, default_container: default, containers, digest }.write(&mut policy);
        let [fallback, fallback_binding] = fallback::objects(api_version, namespace, daemon_set);
        Ok(vec![policy, fallback, fallback_binding, binding])
    }

    fn variables(&self) -> Result<Vec<Value>> {
        let allocatable = |resource: &str, rounding: &str| {
            let quantity = format!("quantity(string(params.status.allocatable.?{resource}.orValue('0')))");
            variable(resource, format!("int({quantity}.asApproximateFloat(){rounding})"))
        };
        let mut sizes = String::new();
        for container in self.containers() {
            sizes.push_str(&format!("  name == {} ?\n    {} :\n", literal(&container), self.size_of(&container)?));
        }
        let written = "text == '' || field == 'GOMEMLIMIT' ? -1 :\n  \
                       int(quantity(text).asApproximateFloat() * (field.endsWith('cpu') ? 1000.0 : 1.0) + 0.5)";
        // A later version of the manifest may have a lower limit, and the server refuses a request above it.
        let within_limit = "[field.startsWith('requests/') ? size[field.replace('requests/', 'limits/')] : -1]\n  \
                            .map(limit, limit >= 0 && limit < amount ? limit : amount)[0]";
        let fields = AMOUNT_FIELDS.into_iter().chain([GO_MEM_LIMIT]);
        let fields: Vec<[String; 2]> = self
            .containers()
            .iter()
            .flat_map(|name| fields.clone().map(move |field| [name.clone(), field.to_owned()]))
            .collect();
        let own = [
            allocatable("cpu", " * 1000.0 + 0.5"),
            allocatable("memory", " + 0.99"),
            allocatable("pods", ""),
            variable("group", group_of(&self.rules.grouping)),
            variable(
                "written",
                format!("variables.texts.transformMap(name, texts, texts.transformMap(field, text,\n  {written}))"),
            ),
            variable("sizes", format!("variables.written.transformMap(name, written,\n{sizes}  written)")),
            variable(
                "wanted",
                format!(
                    "variables.sizes.transformMap(name, size, size.transformMap(field, amount,\n  {within_limit}))"
                ),
            ),
            // Only an amount in GOMEMLIMIT is replaced. `off` and `$(OTHER)` stay.
            variable(
                "fields",
                format!(
                    "{}.filter(f, f[0] in variables.containers &&\n  (f[1] != 'GOMEMLIMIT' || variables.texts[f[0]][f[1]].matches('^[0-9][^ ]*$')))",
                    literal(fields)
                ),
            ),
        ];
        Ok([cel::pod_variables(), own.to_vec()].concat())
    }

    /// A container's size on any node: that of its group, if the rules have one that differs.
    fn size_of(&self, container: &str) -> Result<String> {
        let in_group = |group: Option<&str>| {
            let all = self.rules.containers(group, &self.names);
            amounts::of_container(all.iter().find(|(name, _)| name == container).map(|(_, rules)| rules))
        };
        let (otherwise, mut groups) = (in_group(None)?, Vec::new());
        for group in self.rules.config.groups.keys() {
            let size = in_group(Some(group))?;
            if size != otherwise {
                groups.push(format!("{}:\n    {size}", literal(group)));
            }
        }
        Ok(match groups.is_empty() {
            true => otherwise,
            false => format!("{{{}}}[?variables.group].orValue(\n    {otherwise})", groups.join(",\n    ")),
        })
    }

    fn patches(&self, digest: &str) -> String {
        let sides: Vec<[String; 2]> = self
            .containers()
            .iter()
            .flat_map(|name| ["requests", "limits"].map(|side| [name.clone(), side.to_owned()]))
            .collect();
        let parts = [
            format!(
                "{}.filter(s, s[0] in variables.containers && !(s[1] in variables.containers[s[0]].resources))\n  \
                 .map(s, JSONPatch{{op: 'add', path: variables.places[s[0]] + '/resources/' + s[1], value: {{}}}})",
                literal(sides)
            ),
            SET_FIELDS.to_owned(),
            "(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}])".to_owned(),
            annotate(SIZED_ANNOTATION, &literal(digest)),
            annotate(WRITTEN_ANNOTATION, "\n  variables.fields.map(f, f[0] + ',' + f[1] + ',' + variables.texts[f[0]][f[1]]).join(' ')"),
        ];
        parts.join("\n+ ")
    }
}

/// The name of the node's group.
fn group_of(grouping: &Grouping) -> String {
    let value = format!("string(params.metadata.?labels[?{}].orValue('{NO_GROUP}'))", literal(&grouping.label));
    if grouping.bands.is_empty() {
        return value;
    }
    let names = literal(grouping.all_bands().map(|band| band.label()).collect::<Vec<_>>());
    let band = format!("{names}[size({}.filter(edge, edge <= int(value)))]", literal(&grouping.bands));
    format!("[{value}].map(value,\n  value.matches('^[0-9]{{1,18}}$') ? {band} : '{NO_GROUP}')[0]")
}
