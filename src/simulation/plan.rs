//! Makes the pure plan of a command line for the simulated cluster, with no request and no dry run.

use super::cluster::{NAMESPACE, REVISIONS};
use super::run::Request;
use super::world::World;
use crate::calc::agent::delivery::agents::Renderer;
use crate::calc::agent::delivery::found::{self, AgentSource, agents};
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::installed::policies::{Policies, STABLE, Support};
use crate::calc::agent::installed::record::{Run, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::answers::Answers;
use crate::calc::agent::plan::make;
use crate::calc::agent::plan::observed::{Namespace, Observed, Part};
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::{ApplyOptions, Command, Goal, Wanted};
use crate::calc::agent::rules::input::RulesInput;
use crate::cli::{self, agent::Command as Typed};
use crate::commands::agent::input::read_rules;
use crate::commands::agent::{apply, resize, set_resources};
use crate::model::snapshot::Snapshot;

impl World {
    pub fn copy_of_nodes(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        snapshot.nodes = self.cluster.nodes.nodes.clone();
        snapshot
    }

    pub fn state(&self) -> AgentState {
        let kinds = ["mutatingadmissionpolicies", "mutatingadmissionpolicybindings"];
        let objects = kinds.map(|kind| self.cluster.all(kind)).concat();
        AgentState {
            namespace: NAMESPACE.into(),
            agent: self.cluster.agent(),
            policies: Policies { support: Support::Served(STABLE), objects, is_unknown: false },
            pods: self.cluster.pods.clone(),
            revisions: self.cluster.all(REVISIONS).to_vec(),
            run: self.cluster.all("leases").first().and_then(|lease| Run::read(lease).unwrap()),
            ..AgentState::default()
        }
    }

    pub fn observed(&self) -> Observed {
        let daemon_sets = [(NAMESPACE.to_owned(), self.cluster.daemon_set_objects())].into();
        let observed = Observed::new(self.copy_of_nodes(), daemon_sets, vec![self.state()]);
        Observed { all_pods: Part::of(self.cluster.pods.clone()), ..observed }
    }

    pub fn plan(&self, request: &Request) -> Plan {
        plan(request, &self.observed())
    }

    /// `fill` adds objects to the agent's namespace.
    pub fn plan_with(&self, request: &Request, fill: impl FnOnce(&mut Namespace)) -> Plan {
        let mut observed = self.observed();
        fill(observed.namespaces.get_mut(NAMESPACE).unwrap());
        plan(request, &observed)
    }
}

pub fn plan(request: &Request, observed: &Observed) -> Plan {
    let answers = Answers { is_from_server: true, ..Answers::default() };
    make::plans(&[wanted(request, observed)], observed, &answers, Default::default()).unwrap().remove(0)
}

fn wanted(request: &Request, observed: &Observed) -> Wanted {
    let (state, (typed, _files)) = (&observed.agents[0], request.parse());
    let deliver = |command, delivery| Wanted::new(command, state, Goal::Deliver(delivery));
    match typed {
        cli::Command::Agent(Typed::Apply(cli::agent::ApplyArgs { wanted, .. })) => {
            let rules = RulesInput { via: wanted.agent.via, ..read_rules(&wanted.sizing).unwrap() };
            let manifest = request.files.iter().find(|(flag, _)| *flag == "-f");
            let manifests = manifest.map(|(_, object)| AgentSource::Manifests(std::slice::from_ref(object)));
            let (source, prune) = (manifests.unwrap_or(AgentSource::Installed(state.agent.clone())), wanted.prune);
            let read = (state, &*observed.namespaces[NAMESPACE].daemon_sets);
            let renderer =
                Renderer { rules: &rules, nodes: &observed.nodes.nodes, choices: apply::choices(&wanted, &[]) };
            let items = renderer.render(found::one(source, read, &rules).unwrap()).unwrap();
            Wanted::rendered(
                Command::Apply,
                agents(&items).next().unwrap(),
                ApplyOptions { prune, ..Default::default() },
            )
        }
        cli::Command::Agent(Typed::Resize(args)) => {
            let in_place = resize::in_place(&args, &read_rules(&args.sizing).unwrap(), state).unwrap();
            deliver(Command::Resize, Delivery::InPlace(in_place.into()))
        }
        cli::Command::Agent(Typed::Revert(_)) => deliver(Command::Revert, Delivery::OneSize(OneSize::Original)),
        cli::Command::Agent(Typed::Restart(_)) => Wanted::new(Command::Restart, state, Goal::Restart),
        cli::Command::Agent(Typed::Remove(_)) => Wanted::new(Command::Remove, state, Goal::Remove),
        cli::Command::Inventory(cli::inventory::Command::SetResources(args)) => {
            set_resources::wanted(&args, &state.agent.name, None, observed).unwrap().0
        }
        _ => panic!("{} makes no plan", request.line),
    }
}
