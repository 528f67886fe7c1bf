//! Sizes an agent that has no rules from its usage, as `recommend` does.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::delivery::found::{FoundAgent, Item, Manifest, agents};
use crate::calc::agent::plan::compare;
use crate::calc::agent::rules::config::Config;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::report::{Recommendation, Verdict};
use crate::calc::agent::usage::section;
use crate::calc::risks::about;
use crate::cli::recommend::MeasureArgs;
use crate::commands::usage;
use crate::error::api::hint_of;
use crate::error::hint::TypedFlags;
use crate::error::problem;
use crate::metrics::choice::Sources;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::words::{length_of_time, some_of};
use crate::output;
use crate::source::Source;

const GIVE_SIZES: &str = "give sizes with --requests and --limits, --config FILE or --preset kubescape";

/// What the sizes are for. That decides what becomes of an agent that is fine as it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Such an agent is listed with the manifest's size.
    List,
    /// It passes through.
    Print,
    /// It is left alone, unless its manifest has changed.
    Install,
    /// Likewise, and nothing is said about it here, since it gets a row in a table.
    Batch,
}

/// Why an agent's usage gives no size, and what to do about that.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NoSize {
    pub cause: String,
    pub hint: String,
    /// Nothing has gone wrong, and time will mend it.
    pub is_too_early: bool,
}

pub struct Measurer<'a> {
    args: &'a MeasureArgs,
    purpose: Purpose,
    /// By namespace and name. A watch measures each agent once, so that its sizes do not drift from pass to pass.
    results: RefCell<BTreeMap<(String, String), Result<Recommendation, NoSize>>>,
}

impl<'a> Measurer<'a> {
    pub fn new(args: &'a MeasureArgs, purpose: Purpose) -> Self {
        Self { args, purpose, results: RefCell::default() }
    }

    /// Gives each agent that has no rules those of its usage, or leaves it alone if it needs none.
    /// Returns an error for each agent whose usage gives no size, and takes that agent out.
    pub async fn complete(
        &self,
        items: &mut Vec<Item<FoundAgent<'_>>>,
        rules: &RulesInput,
        source: &Source,
        daemon_sets: &BTreeMap<String, Vec<Value>>,
    ) -> Result<Vec<anyhow::Error>> {
        let needs_usage = |found: &&FoundAgent| rules.needs_usage(found.stored.clone());
        if !TypedFlags::get().usage.is_empty() && self.purpose != Purpose::Batch {
            for found in agents(items).filter(|found| !needs_usage(found)) {
                let way = if rules.names_sizes() { "" } else { "; --from-usage measures it again" };
                output::warn(format!("{} has rules, so its usage is not read{way}", found.state.agent.name));
            }
        }
        self.results.borrow_mut().retain(|_, result| result.is_ok());
        let mut unmeasured = Vec::new();
        for found in agents(items).filter(needs_usage).filter(|found| !self.results.borrow().contains_key(&key(found)))
        {
            unmeasured.extend(to_measure(found)?);
        }
        self.measure(unmeasured, rules, source, daemon_sets).await?;

        let mut failures = BTreeMap::<_, Vec<String>>::new();
        for item in std::mem::take(items) {
            match item {
                Item::Agent(found) if needs_usage(&&*found) => {
                    let name = found.state.agent.name.clone();
                    match self.settle(found, rules)? {
                        Ok(item) => items.push(item),
                        Err(failure) => failures.entry(failure).or_default().push(name),
                    }
                }
                other => items.push(other),
            }
        }
        let error = |(NoSize { cause, hint, .. }, names): (NoSize, Vec<String>)| {
            let has = if names.len() == 1 { "has" } else { "have" };
            let ways = [hint.as_str(), GIVE_SIZES].into_iter().filter(|way| !way.is_empty()).collect::<Vec<_>>();
            let lack = if rules.measures_again { "to be measured again" } else { "no sizing rules" };
            problem(format!("{} {has} {lack}, and {cause}", some_of(names)), ways.join("; or "))
        };
        Ok(failures.into_iter().map(error).collect())
    }

    /// What the usage of an agent has given, if it was measured.
    pub fn result(&self, (namespace, name): (&str, &str)) -> Option<Result<Recommendation, NoSize>> {
        self.results.borrow().get(&(namespace.to_owned(), name.to_owned())).cloned()
    }

    async fn measure(
        &self,
        agents: Vec<Agent>,
        rules: &RulesInput,
        source: &Source,
        daemon_sets: &BTreeMap<String, Vec<Value>>,
    ) -> Result<()> {
        if agents.is_empty() {
            return Ok(());
        }
        // The command may have read only some nodes, and the usage of the others counts too.
        let nodes = source.read(&[Query::all(kind::NODE)]).await?.nodes;
        let group_by = rules.flags.group_by.clone().filter(|_| rules.flags.bands.is_empty());
        let options = usage::options(source, self.args, group_by, &nodes).await?;
        let key = |agent: &Agent| (agent.namespace.clone(), agent.name().to_owned());
        let keys: Vec<_> = agents.iter().map(key).collect();
        let sources = Sources::new(&self.args.usage, source.live()).await?;
        let read = (daemon_sets.values().flatten(), &nodes[..]);
        let measured = match usage::of_agents(source, &sources, &self.args.usage, agents, read, false).await {
            Ok(measured) => measured,
            Err(error) => {
                let hint = hint_of(&error).unwrap_or_default().to_owned();
                let failure = NoSize { cause: format!("no usage could be read: {error:#}"), hint, is_too_early: false };
                self.results.borrow_mut().extend(keys.into_iter().map(|key| (key, Err(failure.clone()))));
                return Ok(());
            }
        };
        for ((agent, usage), result) in
            measured.iter().zip(usage::recommend_all(source, &measured, &nodes, &options).await?)
        {
            let result = match result {
                Err(error) if self.purpose == Purpose::Batch => {
                    let (cause, hint) = (format!("{error:#}"), hint_of(&error).unwrap_or_default().to_owned());
                    self.results.borrow_mut().insert(key(agent), Err(NoSize { cause, hint, is_too_early: false }));
                    continue;
                }
                result => result?,
            };
            let (name, summary) = (agent.name(), &result.summary);
            if summary.verdict == Verdict::TooLittleData {
                let way = if summary.hours > 0.0 {
                    "wait, or lower --min-history"
                } else {
                    "name a store that has its history with --prometheus, or pass --usage-from kubelet"
                };
                let failure = NoSize {
                    cause: format!("too little usage: {}", summary.reason),
                    hint: way.into(),
                    is_too_early: true,
                };
                self.results.borrow_mut().insert(key(agent), Err(failure));
                continue;
            }
            let reason = if summary.reason.is_empty() { String::new() } else { format!(" ({})", summary.reason) };
            if self.purpose != Purpose::Batch {
                let lead = if rules.measures_again {
                    format!("{name} is measured again")
                } else {
                    format!("{name} has no rules")
                };
                let (time, verdict) = (length_of_time(summary.hours), summary.verdict.text());
                output::note(format!("{lead}. By {time} of usage from {}, it is {verdict}{reason}.", usage.source));
                result.warnings.iter().for_each(|warning| output::warn(about(name, warning)));
            }
            self.results.borrow_mut().insert(key(agent), Ok(result));
        }
        Ok(())
    }

    fn settle<'f>(
        &self,
        mut found: Box<FoundAgent<'f>>,
        rules: &RulesInput,
    ) -> Result<Result<Item<FoundAgent<'f>>, NoSize>> {
        let stored = found
            .stored
            .as_ref()
            .filter(|_| !rules.starts_afresh)
            .map(|stored| Config { via: None, ..stored.config.clone() });
        let section = match self.results.borrow().get(&key(&found)) {
            None => {
                return Ok(Err(NoSize {
                    cause: "no usage, since it is not installed".into(),
                    hint: String::new(),
                    is_too_early: false,
                }));
            }
            Some(Err(failure)) if failure.is_too_early && stored.is_some() && self.purpose == Purpose::Batch => {
                stored.clone()
            }
            Some(Err(failure)) => return Ok(Err(failure.clone())),
            // The method is chosen later, when it is known what the command prefers.
            Some(Ok(result)) => result.section.clone().map(|section| Config { via: None, ..section }),
        };
        if rules.measures_again && stored.is_some() && section == stored {
            return Ok(Ok(Item::Agent(found)));
        }
        found.measured = match (&found.manifest, section) {
            (Manifest::Template(_), section) => {
                to_measure(&found)?.map(|agent| section::for_template(&agent, section.unwrap_or_default()))
            }
            (Manifest::Plain(_), Some(section)) => Some(section),
            (Manifest::Plain(_), None) if self.purpose == Purpose::List => Some(Config::default()),
            (Manifest::Plain(manifest), None) => {
                let running = found.state.agent.original_daemon_set()?;
                let is_changed =
                    running.is_some_and(|running| compare::changes_spec(&running.object, &manifest.object));
                (self.purpose == Purpose::Install && is_changed).then(|| Rules::as_written().config)
            }
        };
        if found.measured.is_some() {
            return Ok(Ok(Item::Agent(found)));
        }
        if self.purpose != Purpose::Batch {
            output::note(format!("{} is left as it is.", found.state.agent.name));
        }
        Ok(Ok(found.skipped()))
    }
}

fn key(found: &FoundAgent) -> (String, String) {
    (found.state.namespace.clone(), found.state.agent.name.clone())
}

/// Returns `None` if the agent is not installed. A new manifest takes the place of the running one, since the amounts
/// that the sizes leave out will be its own.
fn to_measure(FoundAgent { state, manifest, .. }: &FoundAgent) -> Result<Option<Agent>> {
    let agent = Agent::new(&state.namespace, state.agent.clone(), state.policies.clone())?;
    Ok(agent.map(|agent| match manifest {
        Manifest::Plain(manifest) => Agent { original: (**manifest).clone(), ..agent },
        Manifest::Template(_) => agent,
    }))
}
