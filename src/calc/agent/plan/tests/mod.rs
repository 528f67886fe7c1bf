//! The tests of the whole folder. They get states that can really occur from the simulated cluster.

mod accounts;
mod handovers;
mod paces;
mod plans;
mod risks;

use serde_json::json;

use super::answers::Answers;
use super::make;
use super::observed::{Namespace, Observed};
use super::steps::Plan;
use super::wanted::{ApplyOptions, Command, Goal, Wanted};
use crate::calc::agent::delivery::agents::{AgentSource, RenderInput, agents, render};
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::installed::record::{Run, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::resolved::RulesInput;
use crate::cli::agent::Command as Typed;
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

    fn plan(&self, request: &Request) -> Plan {
        self.plan_with(request, |_| {})
    }

    /// Plans with no dry run. `fill` adds objects to the agent's namespace.
    fn plan_with(&self, request: &Request, fill: impl FnOnce(&mut Namespace)) -> Plan {
        let (state, daemon_sets) = (self.state(), [(NAMESPACE.to_owned(), self.cluster.daemon_set_objects())].into());
        let file = |flag| request.files.iter().find(|file| file.0 == flag).map(|file| &file.1);
        let wanted = match request.parse().0 {
            Typed::Apply(args) => {
                let (config, flags, prune) =
                    (file("--config").cloned(), args.wanted.sizing.as_config(), args.wanted.prune);
                let input = RenderInput {
                    rules: &RulesInput { config, flags, via: None, keeps_stored: false },
                    nodes: &self.cluster.nodes.nodes,
                    daemon_sets: &daemon_sets,
                    policies: &Default::default(),
                    previous: None,
                    default_namespace: NAMESPACE,
                    prune,
                    only_groups: &[],
                };
                let manifests = file("-f").map(std::slice::from_ref).map(AgentSource::Manifests);
                let items = render(manifests.unwrap_or(AgentSource::Installed(state.agent.clone())), &input).unwrap();
                Wanted::rendered(
                    Command::Apply,
                    agents(&items).next().unwrap(),
                    ApplyOptions { prune, ..Default::default() },
                )
            }
            Typed::Revert(_) => {
                Wanted::new(Command::Revert, &state, Goal::Deliver(Delivery::OneSize(OneSize::Original)))
            }
            Typed::Restart(_) => Wanted::new(Command::Restart, &state, Goal::Restart),
            _ => Wanted::new(Command::Remove, &state, Goal::Remove),
        };
        let mut observed = Observed::new(self.copy_of_nodes(), daemon_sets, vec![state]);
        fill(observed.namespaces.get_mut(NAMESPACE).unwrap());
        let answers = Answers { is_from_server: true, ..Answers::default() };
        make::plans(&[wanted], &observed, &answers, Default::default()).unwrap().remove(0)
    }
}
