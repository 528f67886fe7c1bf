//! From what the user gave, and the cluster's nodes and DaemonSets, to each agent's split.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use super::given::{Given, GivenAgent};
use super::state::find_family;
use crate::calc::agent::family::{self, Family};
use crate::calc::agent::kubescape;
use crate::calc::agent::manifest::{self, DaemonSet};
use crate::calc::agent::record::{Previous, Record, Stored};
use crate::calc::agent::settings::Settings;
use crate::calc::agent::split::{self, Inputs, Split};
use crate::calc::agent::templated::{self, Dialect, Template};
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::{Json, MASKED_ANNOTATION};
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::output;
use crate::source::Source;

pub struct Agent {
    pub namespace: String,
    pub split: Split,
    pub live: Family,
    pub settings: Settings,
    pub previous: Vec<Previous>,
}

impl Agent {
    pub fn inputs<'a>(&'a self, nodes: &'a [Node]) -> Inputs<'a> {
        Inputs { settings: &self.settings, nodes, previous: &self.previous, prune: false }
    }
}

pub struct Resolved {
    /// The nodes, and the DaemonSets of the agents' namespaces.
    pub snapshot: Snapshot,
    pub daemon_sets: BTreeMap<String, Vec<Value>>,
    pub agents: Vec<Agent>,
    /// The manifests in their order, each split DaemonSet replaced by the index of its agent.
    pub layout: Vec<Entry>,
}

pub enum Entry {
    Agent(usize),
    Other(Value),
}

#[derive(Default)]
pub struct Options<'a> {
    pub prune: bool,
    /// The objects of `--previous`.
    pub previous: Option<&'a [Value]>,
    pub nodes: Selector,
    /// Whether the command can do without the cluster's DaemonSets.
    pub only_looks: bool,
}

pub fn namespace_of<'a>(object: &'a Value, source: &'a Source) -> &'a str {
    Some(object.namespace()).filter(|own| !own.is_empty()).unwrap_or(source.namespace())
}

/// The namespaces that the agents live in.
pub fn namespaces(given: &Given, source: &Source) -> Result<BTreeSet<String>> {
    let of_object = |object: &Value| match (&source.chosen_namespace, namespace_of(object, source)) {
        (Some(chosen), own) if chosen != own => Err(problem(
            format!("{} is in the namespace {own}, but -n says {chosen}", object.reference()),
            "leave out -n",
        )),
        (_, own) => Ok(own.to_owned()),
    };
    match &given.agent {
        GivenAgent::Manifests(objects) => {
            objects.iter().filter(|object| kind::DAEMON_SET.describes(object)).map(of_object).collect()
        }
        GivenAgent::Template(template) => Ok([of_object(&probe(template, given)?.1.object)?].into()),
        GivenAgent::Live(_) => Ok([source.namespace().to_owned()].into()),
        GivenAgent::None => Err(problem("no agent is given", "pass -f FILE, daemonset/NAME or --template FILE")),
    }
}

fn probe(template: &dyn Template, given: &Given) -> Result<(String, DaemonSet)> {
    templated::probe(
        template,
        &Inputs { settings: &given.sizing.settings(None)?, nodes: &[], previous: &[], prune: false },
    )
}

pub async fn resolve(given: &Given, source: &Source, options: &Options<'_>) -> Result<Resolved> {
    let namespaces = namespaces(given, source)?;
    let optional = options.only_looks && !matches!(given.agent, GivenAgent::Live(_));
    let lists = namespaces
        .iter()
        .map(|namespace| Query { optional, ..Query::all(kind::DAEMON_SET).within(namespace.as_str()) });
    let snapshot = source
        .read(&[Query::all(kind::NODE).labelled(options.nodes.clone())].into_iter().chain(lists).collect::<Vec<_>>())
        .await?;
    if snapshot.was_refused(&kind::DAEMON_SET) && options.previous.is_none() {
        output::warn(
            "you may not list DaemonSets, so the names and sizes of running groups are not taken into account",
        );
    }
    let mut daemon_sets: BTreeMap<String, Vec<Value>> =
        namespaces.into_iter().map(|namespace| (namespace, Vec::new())).collect();
    for object in snapshot.all::<Value>(&kind::DAEMON_SET)? {
        daemon_sets.entry(object.namespace().to_owned()).or_default().push(object);
    }
    let resolver = Resolver { given, source, options, nodes: &snapshot.nodes, daemon_sets: &daemon_sets };
    let (agents, layout) = match &given.agent {
        GivenAgent::Manifests(objects) => resolver.of_manifests(objects)?,
        GivenAgent::Template(template) => (vec![resolver.of_template(template)?], vec![Entry::Agent(0)]),
        GivenAgent::Live(name) => (vec![resolver.of_live(name)?], vec![Entry::Agent(0)]),
        GivenAgent::None => Default::default(),
    };
    let mut names = BTreeSet::new();
    for agent in &agents {
        agent.split.warnings.iter().for_each(output::warn);
        let mut parts = agent.split.parts.iter().rev().map(|part| part.daemon_set.name());
        if let Some(name) = parts.find(|name| !names.insert((&agent.namespace, *name))) {
            return Err(problem(
                format!("two DaemonSets would be named {name}"),
                "give each agent once, or rename one",
            ));
        }
    }
    Ok(Resolved { snapshot, daemon_sets, agents, layout })
}

struct Resolver<'a> {
    given: &'a Given,
    source: &'a Source,
    options: &'a Options<'a>,
    nodes: &'a [Node],
    daemon_sets: &'a BTreeMap<String, Vec<Value>>,
}

impl Resolver<'_> {
    fn neighbours(&self, namespace: &str) -> &[Value] {
        self.daemon_sets.get(namespace).map_or(&[], Vec::as_slice)
    }

    fn rendered(&self, objects: &[Value], namespace: &str, agent: &str) -> Result<Family> {
        let beside = objects
            .iter()
            .filter(|object| kind::DAEMON_SET.describes(object) && namespace_of(object, self.source) == namespace);
        Family::find(agent, beside, false)
    }

    /// `--previous` is the history if it is given; `history` otherwise.
    fn agent(
        &self,
        namespace: &str,
        live: Family,
        settings: Settings,
        history: Vec<Previous>,
        split: impl Fn(&Inputs) -> Result<Split>,
    ) -> Result<Agent> {
        let previous = match self.options.previous {
            Some(objects) => self.rendered(objects, namespace, &live.agent)?.previous(),
            None => history,
        };
        let inputs = Inputs { settings: &settings, nodes: self.nodes, previous: &previous, prune: self.options.prune };
        let split = split(&inputs).with_context(|| live.agent.clone())?;
        Ok(Agent { namespace: namespace.to_owned(), split, live, settings, previous })
    }

    fn of_manifests(&self, objects: &[Value]) -> Result<(Vec<Agent>, Vec<Entry>)> {
        let (mut agents, mut layout) = (Vec::new(), Vec::new());
        for object in objects {
            if !kind::DAEMON_SET.describes(object) {
                layout.push(Entry::Other(object.clone()));
                continue;
            }
            let (namespace, name) = (namespace_of(object, self.source), family::agent_of(object)?);
            let live = Family::find(&name, self.neighbours(namespace), false)?;
            let (manifest, remembered, history) = match Record::read(object)? {
                None => (manifest::cleaned(object), None, live.previous()),
                Some(record) => {
                    let rendered = self.rendered(objects, namespace, &name)?;
                    let Some((catch_all, own)) =
                        rendered.catch_all().zip(rendered.catch_all_record()).filter(|(_, own)| !own.templated)
                    else {
                        // Nothing here says what it was made from.
                        layout.push(Entry::Other(object.clone()));
                        continue;
                    };
                    if record.group.is_some() {
                        continue;
                    }
                    let history = if rendered.members.len() > 1 { rendered.previous() } else { live.previous() };
                    (family::unsplit(catch_all)?, Some(own.settings), history)
                }
            };
            let original = DaemonSet::new(manifest)?;
            layout.push(Entry::Agent(agents.len()));
            agents.push(self.agent(namespace, live, self.given.sizing.settings(remembered)?, history, |inputs| {
                split::split(&original, inputs)
            })?);
        }
        Ok((agents, layout))
    }

    fn of_template(&self, template: &dyn Template) -> Result<Agent> {
        let (name, probed) = probe(template, self.given)?;
        let namespace = namespace_of(&probed.object, self.source);
        let live = Family::find(&name, self.neighbours(namespace), template.dialect() == Dialect::Kubescape)?;
        let settings = self.given.sizing.settings(None)?;
        let history = [live.previous(), kubescape::operators_groups(&live, &settings)].concat();
        self.agent(namespace, live, settings, history, |inputs| templated::split(template, inputs, namespace))
    }

    fn of_live(&self, name: &str) -> Result<Agent> {
        let namespace = self.source.namespace();
        let live = find_family(name, namespace, self.neighbours(namespace))?;
        let record = live.catch_all_record();
        if record.as_ref().is_some_and(|record| record.templated) {
            return Err(problem(
                format!("{} was made from a template", live.agent),
                "pass that template with --template",
            ));
        }
        let Some(original) = live.original()? else {
            return Err(problem(
                format!("the catch-all of {} is gone, and the original with it", live.agent),
                "give its manifest with -f",
            ));
        };
        let (mut original, history) = (DaemonSet::new(original.manifest)?, live.previous());
        if let Some(mask) = live.catch_all().and_then(|own| own.object.annotation(MASKED_ANNOTATION)) {
            *original.object.make(&["metadata", "annotations", MASKED_ANNOTATION]) = mask.into();
        }
        let settings = self.given.sizing.settings(record.map(|record| record.settings))?;
        self.agent(namespace, live, settings, history, |inputs| split::split(&original, inputs))
    }
}
