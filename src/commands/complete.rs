//! Answers `kubectl_complete-nodeagent` with one candidate on each line, then a directive for the shell.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::agent::agent_of;
use crate::calc::agent::installed::record::{Record, Stored};
use crate::cli::complete::{self, Candidate, Wanted};
use crate::cluster::kubeconfig;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::outcome::Outcome;
use crate::output::{self, printable};
use crate::source::{Source, SourceArgs};

/// This is short because the shell is frozen during a lookup. `--request-timeout` overrides it.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

// Upstream: cobra's `ShellCompDirective`.
const OFFER_FILES: u8 = 0;
const NO_SPACE: u8 = 2;
const NO_FILES: u8 = 4;

pub async fn run(words: &[String]) -> Result<Outcome> {
    let question = complete::question(words);
    let mut candidates = match (&question.wanted, &question.source) {
        (Wanted::Words(words), _) => words.clone(),
        (Wanted::Files, _) | (_, None) => Vec::new(),
        (wanted, Some(source)) => {
            let limit = source.connection.request_timeout.filter(|limit| !limit.is_zero()).unwrap_or(LOOKUP_TIMEOUT);
            match tokio::time::timeout(limit, look_up(wanted, source)).await {
                Ok(Ok(names)) => names.into_iter().map(Candidate::plain).collect(),
                // Completion stays silent. The command itself will say what is wrong with the cluster.
                _ => Vec::new(),
            }
        }
    };
    // Names come from snapshots and kubeconfigs. Those with other characters are dropped, as a shell would expand them.
    let is_one_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-_./:=@+".contains(c));
    candidates
        .retain(|Candidate { text, .. }| text.starts_with(&question.begun) && !text.is_empty() && is_one_word(text));

    let directive = if question.wanted == Wanted::Files {
        OFFER_FILES
    } else if let [only] = &candidates[..]
        && only.text.ends_with(['/', '='])
    {
        NO_FILES | NO_SPACE
    } else {
        NO_FILES
    };
    let line = |Candidate { text, help }: &Candidate| {
        format!("{}{text}\t{}", printable(&question.kept), printable(help)).trim_end().to_owned() + "\n"
    };
    output::print(&format!("{}:{directive}\n", candidates.iter().map(line).collect::<String>()))?;
    Ok(Outcome::Done)
}

async fn look_up(wanted: &Wanted, args: &SourceArgs) -> Result<BTreeSet<String>> {
    let config = || kubeconfig::load(&args.connection);
    let daemon_sets = async || read(args, &kind::DAEMON_SET).await?.all::<Value>(&kind::DAEMON_SET);
    Ok(match wanted {
        Wanted::Words(_) | Wanted::Files => BTreeSet::new(),
        Wanted::Contexts => config()?.contexts.into_iter().map(|entry| entry.name).collect(),
        Wanted::Clusters => config()?.clusters.into_iter().map(|entry| entry.name).collect(),
        Wanted::Users => config()?.auth_infos.into_iter().map(|entry| entry.name).collect(),
        Wanted::Agents => daemon_sets().await?.iter().filter_map(|object| agent_of(object).ok()).collect(),
        Wanted::Groups => {
            daemon_sets().await?.iter().filter_map(|object| Some(Record::read(object).ok()??.group?.label())).collect()
        }
        Wanted::NodeLabels => {
            read(args, &kind::NODE).await?.nodes.iter().flat_map(|node| node.labels.keys().cloned()).collect()
        }
        Wanted::Names(kind) if *kind == kind::NAMESPACE && (args.demo || !args.snapshot.is_empty()) => {
            // The namespaces are taken from the pods, because files seldom hold the Namespace objects.
            let pods = Source::open(args)?.read(&[Query::all(kind::POD)]).await?.pods;
            pods.iter().map(|pod| pod.namespace.to_string()).collect()
        }
        Wanted::Names(kind) => {
            let snapshot = read(args, kind).await?;
            let others = snapshot.all::<Value>(kind)?.into_iter().map(|object| object.name().to_owned());
            let nodes = snapshot.nodes.into_iter().map(|node| node.name);
            others.chain(nodes).chain(snapshot.pods.into_iter().map(|pod| pod.name)).collect()
        }
    })
}

async fn read(args: &SourceArgs, kind: &Kind) -> Result<Snapshot> {
    let source = Source::open(args)?;
    source.read(&[Query::all(kind.clone()).within(source.namespace()).cached()]).await
}
