//! The tests of the whole folder. They get states that can really occur from the simulated cluster.

mod accounts;
mod handovers;
mod paces;
mod plans;
mod risks;

use serde_json::json;

use super::desired::{ApplyOptions, DesiredState};
use super::diff::Diff;
use super::steps::{Command, Plan, RolloutOptions};
use crate::calc::agent::delivery::agents::{AgentSource, RenderInput, agents, render};
use crate::calc::agent::installed::record::{Run, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::cli;
use crate::commands::input::read_rules;
use crate::commands::simulation::cluster::{NAMESPACE, REVISIONS, agent};
use crate::commands::simulation::run::Request;
use crate::commands::simulation::world::World;
use crate::model::snapshot::Snapshot;

fn upgrade() -> Request {
    Request::apply_file(agent("2", json!({})), "")
}

impl World {
    fn copy_of_nodes(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        snapshot.nodes = self.cluster.nodes.nodes.clone();
        snapshot
    }

    fn state(&self) -> AgentState {
        AgentState {
            namespace: NAMESPACE.into(),
            agent: self.cluster.agent(),
            pods: self.cluster.pods.clone(),
            revisions: self.cluster.all(REVISIONS).to_vec(),
            run: self.cluster.all("leases").first().and_then(|lease| Run::read(lease).unwrap()),
            ..AgentState::default()
        }
    }

    fn plan(&mut self, request: &Request) -> Plan {
        let (state, nodes, (command, _files)) = (self.state(), &self.cluster.nodes, request.parse());
        let converge = |desired: DesiredState| {
            let mut diff = Diff::draft(desired, state.clone(), nodes, &[]).unwrap();
            diff.finish(nodes);
            diff
        };
        let (command, diff) = match command {
            cli::agent::Command::Apply(args) => {
                let prune = args.wanted.prune;
                let input = RenderInput {
                    rules: &read_rules(&args.wanted.sizing).unwrap(),
                    nodes: &nodes.nodes,
                    daemon_sets: &[(NAMESPACE.to_owned(), self.cluster.daemon_set_objects())].into(),
                    policies: &Default::default(),
                    previous: None,
                    default_namespace: NAMESPACE,
                    prune,
                };
                let source = match request.files.first() {
                    Some(("-f", manifest)) => AgentSource::Manifests(std::slice::from_ref(manifest)),
                    _ => AgentSource::Installed(state.agent.clone()),
                };
                let (items, options) = (render(source, &input).unwrap(), ApplyOptions { prune, ..Default::default() });
                let desired = DesiredState::for_apply(agents(&items).next().unwrap(), &nodes.nodes, &options);
                (Command::Apply, converge(desired.unwrap()))
            }
            cli::agent::Command::Revert(_) => {
                (Command::Revert, converge(DesiredState::for_revert(&state.agent, &nodes.nodes, NAMESPACE).unwrap()))
            }
            cli::agent::Command::Restart(_) => (Command::Restart, Diff::for_restart(state, nodes).unwrap()),
            _ => (Command::Remove, Diff::for_remove(state)),
        };
        Plan::new(command, diff, RolloutOptions::default())
    }
}
