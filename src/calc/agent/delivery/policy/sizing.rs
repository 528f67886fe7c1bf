//! The policy that gives each new pod the size for its own node. Its parameter is the Node.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::cel::{
    self, AMOUNT_FIELDS, GO_MEM_LIMIT, LONGEST_EXPRESSION, SIZED_ANNOTATION, WRITTEN_ANNOTATION, annotate, literal,
    variable,
};
use super::table::{self, TABLE};
use super::{amounts, fallback};
use crate::calc::agent::delivery::in_place;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{PolicyRecord, Stored};
use crate::calc::agent::rules::config::EVERY_CONTAINER;
use crate::calc::agent::rules::grouping::Grouping;
use crate::calc::agent::rules::resolved::{Canary, ContainerNames, Rules};
use crate::calc::agent::rules::size;
use crate::calc::risks::lowered_limits;
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::words::some_of;

const DIGEST_DIGITS: usize = 12;
/// Each container adds to the cost of an expression, which the server limits. The number of groups adds little.
const MOST_CONTAINERS: usize = 100;
/// The server's limit for all the annotations of an object together.
const LARGEST_ANNOTATIONS: usize = 256 << 10;
/// etcd stores 1.5 MiB by default, and the server adds to what we send.
const LARGEST_POLICY: usize = 1 << 20;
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

    pub fn from_record(record: &PolicyRecord) -> Self {
        let names = ContainerNames { default: record.default_container.clone(), all: record.containers.clone() };
        let (keeps_memory_limits, canary) = (record.keeps_memory_limits, record.canary.clone().map(Box::new));
        Self { rules: Rules { keeps_memory_limits, canary, ..record.rules.clone() }, names }
    }

    /// Gives the rules only to the `chosen` groups, and to those of an `earlier` canary that has them already.
    pub fn limit_to(&mut self, chosen: &[String], earlier: Option<&PolicyRecord>) -> Result<()> {
        let groups = BTreeSet::from_iter(chosen.iter().cloned());
        let mut canary = Canary { groups, others: None, others_keep_memory_limits: false };
        match earlier.map(|earlier| (earlier, earlier.canary.clone())) {
            None => {}
            Some((earlier, _)) if earlier.rules.grouping != self.rules.grouping => {
                return Err(problem(
                    "a change of grouping moves every group, so it has no canary",
                    "leave out --only-group",
                ));
            }
            Some((earlier, None)) if earlier.rules == self.rules => return Ok(()),
            Some((earlier, None)) => {
                (canary.others, canary.others_keep_memory_limits) =
                    (Some(earlier.rules.clone()), earlier.keeps_memory_limits)
            }
            Some((earlier, Some(running)))
                if earlier.rules == self.rules || running.groups.is_subset(&canary.groups) =>
            {
                canary = Canary { groups: &running.groups | &canary.groups, ..running }
            }
            Some((_, Some(running))) => {
                let message = format!("it has a canary with other rules on {}", some_of(running.groups));
                return Err(problem(message, "name those groups too, or end that canary with `apply` or `undo`"));
            }
        }
        self.rules.canary = Some(canary.into());
        Ok(())
    }

    /// Nobody sees the plan for a node that joins later, so there the manifest's memory limit is the least. Rules that
    /// go below it on one of today's nodes mean to, and the gate asks for consent to that.
    pub fn should_keep_memory_limits(
        &self,
        earlier: Option<&PolicyRecord>,
        manifest: &DaemonSet,
        nodes: &[Node],
    ) -> Result<bool> {
        if let Some(earlier) = earlier.filter(|earlier| earlier.rules == self.rules) {
            return Ok(earlier.keeps_memory_limits);
        }
        let lowered_by = |rules: &Rules| -> Result<Vec<Vec<String>>> {
            let (pod, mut lowered) = (manifest.pod_to_size(), Vec::new());
            for node in nodes.iter().filter(|node| manifest.is_for(node)) {
                let sized = in_place::resized(pod.spec, &size::sizes_at_admission(rules, pod, node)?);
                lowered.push(lowered_limits(pod.spec, &sized));
            }
            Ok(lowered)
        };
        let lowered = lowered_by(&self.rules)?;
        Ok(match earlier.filter(|earlier| earlier.keeps_memory_limits) {
            _ if lowered.iter().all(Vec::is_empty) => true,
            // These nodes have joined since, and the change is about something else.
            Some(earlier) => lowered_by(&earlier.rules)? == lowered,
            None => false,
        })
    }

    /// The containers that it sizes in any group.
    pub fn containers(&self) -> BTreeSet<String> {
        let groups = self.rules.named_groups().into_iter().map(Some).chain([None]);
        groups.flat_map(|group| self.rules.containers(group, &self.names)).map(|(name, _)| name).collect()
    }

    /// The policies and their bindings, in the order in which they are created. Only the last one has any effect on
    /// its own, and the first holds the record.
    pub fn objects(&self, api_version: &str, namespace: &str, daemon_set: &DaemonSet) -> Result<Vec<Value>> {
        let variables = self.variables()?;
        let record = self.record(&variables);
        let mut spec = cel::mutating_spec(namespace, daemon_set, "Node", variables, &self.patches(&record.digest));
        *spec.make(&["reinvocationPolicy"]) = "Never".into();
        *spec.make(&["matchConditions"]) =
            [&[variable("for-this-node", IS_FOR_THIS_NODE)], spec.list(&["matchConditions"])].concat().into();
        let [mut policy, binding] =
            cel::bind(Purpose::Size.objects(api_version, namespace, daemon_set.name()), spec, None);
        record.write(&mut policy);
        self.check_limits(&policy, daemon_set.name())?;
        let [fallback, fallback_binding] = fallback::objects(api_version, namespace, daemon_set);
        Ok(vec![policy, fallback, fallback_binding, binding])
    }

    fn record(&self, variables: &[Value]) -> PolicyRecord {
        let (rules, ContainerNames { default, all }) = (self.rules.clone(), self.names.clone());
        let canary = rules.canary.as_deref().cloned();
        let every_rules = [&rules].into_iter().chain(canary.iter().flat_map(|canary| &canary.others));
        let sizes_all = every_rules.flat_map(|rules| &rules.config.container).any(|name| name == EVERY_CONTAINER);
        let containers = if sizes_all { all } else { Vec::new() };
        let (keeps_memory_limits, digest) = (rules.keeps_memory_limits, digest(variables));
        PolicyRecord { rules, default_container: default, containers, keeps_memory_limits, canary, digest }
    }

    /// The server would repeat a whole expression in its refusal, and says nothing if a policy costs too much to run.
    fn check_limits(&self, policy: &Value, agent: &str) -> Result<()> {
        let record = PolicyRecord::ANNOTATION.len() + policy.annotation(PolicyRecord::ANNOTATION).map_or(0, str::len);
        let expressions = policy.list(&["spec", "variables"]).iter().map(|found| found.text(&["expression"]).len());
        for (amount, limit, what) in [
            (self.containers().len(), MOST_CONTAINERS, "containers to size"),
            (record, LARGEST_ANNOTATIONS, "bytes of rules in its annotation"),
            (expressions.max().unwrap_or(0), LONGEST_EXPRESSION, "characters in one expression"),
            (policy.to_string().len(), LARGEST_POLICY, "bytes in all"),
        ] {
            if amount > limit {
                return Err(problem(
                    format!("the policy for {agent} would have {amount} {what}, and the limit is {limit}"),
                    "name fewer groups or containers in the rules; a formula such as 100Mi+8Mi/core serves every group",
                ));
            }
        }
        Ok(())
    }

    /// The table comes first, since it is the part that differs between agents.
    fn variables(&self) -> Result<Vec<Value>> {
        let table = table::variables(&self.rules, &self.names)?;
        let fields = AMOUNT_FIELDS.into_iter().chain([GO_MEM_LIMIT]);
        let fields: Vec<[String; 2]> = self
            .containers()
            .iter()
            .flat_map(|name| fields.clone().map(move |field| [name.clone(), field.to_owned()]))
            .collect();
        // Only an amount in GOMEMLIMIT is replaced. `off` and `$(OTHER)` stay.
        let fields = format!(
            "{}.filter(f, f[0] in variables.containers &&\n  (f[1] != 'GOMEMLIMIT' || variables.texts[f[0]][f[1]].matches('^[0-9][^ ]*$')))",
            literal(fields)
        );
        let (group, amounts) = (variable("group", group_of(&self.rules.grouping)), amounts::variables(&table));
        Ok([table, vec![group], cel::pod_variables(), amounts, vec![variable("fields", fields)]].concat())
    }

    /// [`with_released_variables`] relies on this being the text that earlier releases wrote.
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

fn digest(variables: &[Value]) -> String {
    let spelled = variables.iter().map(|found| variable(found.text(&["name"]), found.text(&["expression"])));
    names::short_hash(&spelled.collect::<Value>().to_string(), DIGEST_DIGITS)
}

/// Earlier releases wrote no table, and gave the same sizes with other variables. If `live` has such variables,
/// unedited and for the same rules, this returns `wanted` with them and with their record.
pub fn with_released_variables(wanted: &Value, live: &Value) -> Option<Value> {
    let (record, variables) = (PolicyRecord::read(live).ok()??, live.list(&["spec", "variables"]));
    // The digest does not cover the record, but whoever edits only that becomes its manager.
    let has_edited_record = live.list(&["metadata", "managedFields"]).iter().any(|entry| {
        let key = format!("f:{}", PolicyRecord::ANNOTATION);
        !entry.at(&["fieldsV1", "f:metadata", "f:annotations", &key]).is_null()
            && entry.at(&["fieldsV1", "f:spec", "f:variables"]).is_null()
    });
    if variables.first()?.text(&["name"]) == TABLE || digest(variables) != record.digest || has_edited_record {
        return None;
    }
    let policy = SizingPolicy::from_record(&record);
    if policy.record(&policy.variables().ok()?) != PolicyRecord::read(wanted).ok()?? {
        return None;
    }
    let mut wanted = wanted.clone();
    *wanted.make(&["spec", "variables"]) = variables.into();
    *wanted.pointer_mut("/spec/mutations/0/jsonPatch/expression")? = policy.patches(&record.digest).into();
    let annotation = ["metadata", "annotations", PolicyRecord::ANNOTATION];
    *wanted.make(&annotation) = live.at(&annotation).clone();
    Some(wanted)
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
