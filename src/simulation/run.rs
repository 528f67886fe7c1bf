//! Runs a command line against the simulated cluster. Time passes at every request.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::api::{Call, Refusal};
use super::cluster::NAMESPACE;
use super::world::{Event, Look, World};
use crate::cli::{Cli, Command};
use crate::cluster::Cluster;
use crate::commands;
use crate::outcome::Outcome;
use crate::output::{self, CAPTURED, log};
use crate::source::{Backend, Source};

/// No command needs this many requests.
const MAX_REQUESTS: usize = 3000;
/// How long a list of pods takes. The longer it is, the fewer looks a run needs to reach a timeout.
const LIST_TIME: Duration = Duration::from_secs(1);

/// What the user types. Each flag in `files` names a file with that content.
#[derive(Clone, Debug)]
pub struct Request {
    pub line: String,
    pub files: Vec<(&'static str, Value)>,
}

impl Request {
    pub fn new(line: &str) -> Self {
        Self { line: line.to_owned(), files: Vec::new() }
    }

    pub fn apply(flags: &str) -> Self {
        Self::new(&format!("apply daemonset/agent --preset kubescape {flags}"))
    }

    pub fn apply_file(manifest: Value, flags: &str) -> Self {
        Self::new(&format!("apply --preset kubescape {flags}")).with_file("-f", manifest)
    }

    pub fn with_file(mut self, flag: &'static str, content: Value) -> Self {
        self.files.push((flag, content));
        self
    }

    /// Adds every consent that the command takes. The files last as long as the folder.
    pub fn parse(&self) -> (Command, tempfile::TempDir) {
        thread_local!(static PARSER: RefCell<clap::Command> = Cli::command().into());
        let flags = match self.line.split(' ').next().unwrap() {
            "apply" | "revert" | "undo" => "--force --force-conflicts --sync-paused --timeout 20s",
            "remove" => "--sync-paused",
            _ => "--force --timeout 20s",
        };
        let has_no_canary = ["restart", "remove", "--verify"].iter().any(|word| self.line.contains(word));
        let verify = if has_no_canary { "" } else { "--verify 2s" };
        let line = format!("nodeagent {} {flags} {verify} --yes -o json", self.line);
        let (mut words, folder) =
            (Vec::from_iter(line.split_whitespace().map(String::from)), tempfile::tempdir().unwrap());
        for (flag, content) in &self.files {
            let path = folder.path().join(flag);
            std::fs::write(&path, content.to_string()).unwrap();
            words.extend([(*flag).to_owned(), path.display().to_string()]);
        }
        let matches = PARSER.with_borrow_mut(|parser| parser.try_get_matches_from_mut(words)).unwrap();
        (Cli::from_arg_matches(&matches).unwrap().command, folder)
    }
}

/// Why a run has not exited with 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Killed,
    /// It has changed nothing.
    Untouched,
    /// The server has refused one of its writes.
    Refused,
    Failed,
}

/// What goes wrong for one run.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The run is killed when it has made this many writes and then sent this many more requests.
    pub killed_after: Option<(usize, usize)>,
    /// The run is killed before the first step whose description starts with this.
    pub killed_before: Option<&'static str>,
    /// The server refuses to create the DaemonSet of this name, though not in a dry run.
    pub refused_name: Option<String>,
    /// This happens between the plan and its first write.
    pub after_plan: Option<Event>,
}

impl World {
    /// Runs a command that must succeed.
    pub fn finish(&mut self, request: &Request) {
        if let Err(stop) = self.run(request, Faults::default()) {
            self.fail(&format!("{} ends with {stop:?}", request.line));
        }
    }

    pub fn run_until(&mut self, request: &Request, step: &'static str) {
        let result = self.run(request, Faults { killed_before: Some(step), ..Faults::default() });
        assert_eq!(result, Err(Stop::Killed), "the plan has no step {step:?}");
    }

    pub fn run(&mut self, request: &Request, faults: Faults) -> Result<(), Stop> {
        self.history.push(format!("{} {} {faults:?}", request.line, json!(request.files)));
        let (command, _files) = request.parse();
        let mut server = Server { world: self, faults, seen: Seen::default() };
        CAPTURED.set(Some(Default::default()));
        log::set_level(1);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let result = runtime.block_on(async {
            let (source, mut calls) = connect();
            let mut running = Box::pin(commands::dispatch(command, &source));
            for _ in 0..MAX_REQUESTS {
                tokio::select! {
                    biased;
                    outcome = &mut running => return server.judge(outcome),
                    Some((call, reply)) = calls.recv() => drop(reply.send(server.serve(&call)?)),
                }
            }
            server.world.fail("the run waits for ever")
        });
        let printed = CAPTURED.take().unwrap();
        self.last_plan = serde_json::from_str(&printed.stdout).unwrap_or_default();
        self.history.extend(printed.stderr.into_iter().chain([format!("  ends with {result:?}")]));
        result
    }
}

type Answer = Result<String, Refusal>;

/// A source whose requests come out of the channel.
fn connect() -> (Source, mpsc::UnboundedReceiver<(Call, oneshot::Sender<Answer>)>) {
    let (sender, calls) = mpsc::unbounded_channel();
    let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let (sender, (head, body), (reply, answer)) = (sender.clone(), request.into_parts(), oneshot::channel());
        async move {
            let call = Call::new(&head, &body.collect().await?.to_bytes());
            if (call.verb, call.resource.as_str()) == ("get", "pods") {
                tokio::time::sleep(LIST_TIME).await;
            }
            sender.send((call, reply))?;
            let answer: Answer = answer.await?;
            let (status, body) =
                answer.map_or_else(|(code, text)| (code, json!({"message": text}).to_string()), |body| (200, body));
            Ok::<_, tower::BoxError>(
                http::Response::builder().status(status).body(kube::client::Body::from(body.into_bytes()))?,
            )
        }
    });
    let backend = Backend::Live(Cluster::with_client(kube::Client::new(service, NAMESPACE)).into());
    (Source { backend, chosen_namespace: None, is_demo: false }, calls)
}

/// What the server has seen of a run.
#[derive(Default)]
struct Seen {
    writes: usize,
    has_changed_the_agent: bool,
    was_refused: bool,
    /// The DaemonSets that the run has written.
    written: BTreeSet<String>,
    /// How many accidents there had been when the run last listed the nodes.
    accidents: usize,
    /// The run has acted on this by the time that it lists the pods again.
    look: Option<Look>,
}

struct Server<'a> {
    world: &'a mut World,
    faults: Faults,
    seen: Seen,
}

impl Server<'_> {
    fn serve(&mut self, call: &Call) -> Result<Answer, Stop> {
        let Self { world, faults, seen } = self;
        for line in CAPTURED.with_borrow_mut(|printed| std::mem::take(&mut printed.as_mut().unwrap().stderr)) {
            if faults.killed_before.is_some_and(|step| line.contains(" Step ") && line.contains(&format!(": {step}"))) {
                return Err(Stop::Killed);
            }
            world.history.push(format!("    {line}"));
        }
        // A renewal of the Lease races with the other requests, so a seed repeats only if it takes no time.
        let is_renewal = call.resource == "leases" && matches!(call.verb, "get" | "patch");
        if is_renewal || call.is_dry_run && seen.writes == 0 {
            return Ok(world.cluster.answer(call));
        }
        if let Some((_, requests)) = faults.killed_after.as_mut().filter(|(writes, _)| seen.writes >= *writes) {
            *requests = requests.checked_sub(1).ok_or(Stop::Killed)?;
        }
        if let Some(event) = faults.after_plan.take_if(|_| call.writes()) {
            event(world);
        }
        if call.writes() || seen.writes > 0 || call.resource == "pods" {
            (0..world.random.usize(..5)).for_each(|_| world.tick());
        }
        match (call.verb, call.resource.as_str()) {
            ("get", "nodes") => seen.accidents = world.accidents,
            ("get", "pods") => {
                world.last_look = seen.look.take().unwrap_or(world.last_look);
                // A DaemonSet that the run only waits for rolls by its own strategy, whatever the run has seen.
                let mut rolling = world.cluster.daemon_sets.values().filter(|daemon_set| daemon_set.is_rolling());
                let is_in_charge = rolling.all(|daemon_set| seen.written.contains(daemon_set.name()));
                seen.look =
                    is_in_charge.then(|| Look { nodes_down: world.nodes_down().len(), accidents: seen.accidents });
            }
            (_, "daemonsets") if call.writes() => {
                if faults.refused_name.as_ref() == Some(&call.name)
                    && !world.cluster.daemon_sets.contains_key(&call.name)
                {
                    seen.was_refused = true;
                    return Ok(Err((403, "a webhook has denied the request".into())));
                }
                seen.written.insert(call.name.clone());
            }
            _ => {}
        }
        if !call.writes() || call.resource == "events" {
            return Ok(world.cluster.answer(call));
        }
        seen.writes += 1;
        seen.has_changed_the_agent |= !call.name.starts_with("kubectl-nodeagent-");
        Ok(world.checked("the command", |cluster| cluster.answer(call)))
    }

    fn judge(&self, outcome: anyhow::Result<Outcome>) -> Result<(), Stop> {
        match outcome.inspect_err(output::error) {
            Ok(Outcome::Done) => Ok(()),
            _ if !self.seen.has_changed_the_agent => Err(Stop::Untouched),
            _ if self.seen.was_refused => Err(Stop::Refused),
            _ => Err(Stop::Failed),
        }
    }
}
