//! The chain of controllers above one object. The caller looks up one owner at a time.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::rules::{MOST_LINKS, is_node, uid_matches};
use crate::model::object::{Json, Meta, Owner, controller, decode};
use crate::model::{group, kind};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Found,
    Missing,
    /// The owner was deleted, and another object has its name now.
    Recreated,
    Forbidden,
    /// The server does not serve the kind.
    UnknownKind,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub state: State,
    /// The owners that are not its controller, each as `kind/name`.
    pub other_owners: Vec<String>,
    /// The object itself, or null if it was not read.
    #[serde(skip)]
    pub object: Value,
}

impl Link {
    fn named(owner: Owner, state: State) -> Self {
        let Owner { api_version, kind, name, uid, .. } = owner;
        Self { api_version, kind, name, uid, state, other_owners: Vec::new(), object: Value::Null }
    }

    pub fn reference(&self) -> String {
        group::reference(&self.api_version, &self.kind, &self.name)
    }
}

pub struct Chain {
    /// The object comes first, then each controller. This is never empty.
    links: Vec<Link>,
    next: Option<Owner>,
    /// The reason why the last link may not be the real root.
    pub doubt: Option<String>,
}

impl Chain {
    pub fn start(object: Value) -> Result<Self> {
        let mut chain = Self { links: Vec::new(), next: None, doubt: None };
        chain.push(object)?;
        Ok(chain)
    }

    /// Returns the owner to look up next.
    pub fn wanted(&self) -> Option<&Owner> {
        self.next.as_ref()
    }

    /// Adds the result of looking up [`Self::wanted`].
    pub fn extend(&mut self, lookup: Result<Value, State>) -> Result<()> {
        let Some(owner) = self.next.take() else { return Ok(()) };
        let state = match lookup {
            Ok(object) if uid_matches(&owner, object.uid()) => return self.push(object),
            Ok(_) => State::Recreated,
            Err(state) => state,
        };
        let link = Link::named(owner, state);
        let cause = match state {
            State::Recreated => "was deleted, and another object has its name now",
            State::Forbidden => "is of a kind that you may not get",
            State::UnknownKind => "is of a kind that the server does not serve",
            State::Found | State::Missing => "was not found",
        };
        self.doubt = Some(format!("{} {cause}", link.reference()));
        self.links.push(link);
        Ok(())
    }

    fn push(&mut self, object: Value) -> Result<()> {
        let meta: Meta = decode(&object["metadata"]).with_context(|| format!("cannot read {}", object.reference()))?;
        let next = controller(&meta.owner_references).cloned();
        let others = meta.owner_references.iter().filter(|owner| Some(*owner) != next.as_ref());
        self.links.push(Link {
            api_version: object.text(&["apiVersion"]).to_owned(),
            kind: object.kind().to_owned(),
            other_owners: others.map(Owner::reference).collect(),
            name: meta.name,
            uid: meta.uid,
            state: State::Found,
            object,
        });
        let Some(owner) = next else { return Ok(()) };
        let is_owner = |link: &Link| link.reference() == owner.reference() && uid_matches(&owner, &link.uid);
        if self.links.iter().any(is_owner) {
            self.doubt = Some(format!("the owners form a cycle, back to {}", owner.reference()));
        } else if self.links.len() == MOST_LINKS {
            self.doubt = Some(format!("the chain is over {MOST_LINKS} owners long"));
        } else if is_node(&owner) {
            self.links.push(Link::named(owner, State::Found));
        } else {
            self.next = Some(owner);
        }
        Ok(())
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn root(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    /// If the object is a static pod, returns its node.
    pub fn static_pod_node(&self) -> Option<&str> {
        let pod = &self.links[0].object;
        let mirrored = pod.annotation("kubernetes.io/config.mirror").is_some();
        let of_node = self.links.get(1).is_some_and(|owner| kind::NODE.is(&owner.api_version, &owner.kind));
        (kind::POD.describes(pod) && (mirrored || of_node)).then(|| pod.text(&["spec", "nodeName"]))
    }
}
