//! Decides whether a Node may be deleted. If there is any doubt, it is kept.

use std::collections::{BTreeMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::instance::{Listing, REGION};
use super::join::Link;
use super::provider_id::{NO_PROVIDER, ProviderId};
use crate::model::node::Node;
use crate::model::words::count;

const LEAST_SILENCE: SignedDuration = SignedDuration::from_mins(5);

/// Returns a tenth of the nodes, and at least one.
pub fn default_max_deletes(nodes: usize) -> usize {
    (nodes / 10).max(1)
}

/// Returns when the kubelet stopped reporting, if that was long enough ago. A kubelet that sets Ready=False is alive.
pub fn silent_since(node: &Node, now: Timestamp) -> Result<Timestamp, &'static str> {
    let ready = node.ready.as_ref().ok_or("it has no Ready condition")?;
    match (ready.status.as_str(), ready.last_transition_time) {
        ("Unknown", Some(since)) if now.duration_since(since) >= LEAST_SILENCE => Ok(since),
        ("Unknown", Some(_)) => Err("silent for under 5 minutes"),
        ("Unknown", None) => Err("silent for an unknown time"),
        ("True", _) => Err("it is Ready"),
        _ => Err("its kubelet still reports"),
    }
}

/// A provider and a region. `None` means unknown, and matches any.
type Location = (Option<String>, Option<String>);

fn location_of(node: &Node) -> Location {
    let (provider, region) = ProviderId::parse(&node.provider_id).map(|id| (id.provider, id.region)).unzip();
    let label = node.label(REGION).or(node.label("failure-domain.beta.kubernetes.io/region"));
    (provider, region.flatten().or(label.map(str::to_owned)))
}

fn may_be(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_none() || other.is_none() || one == other
}

/// How well a listing covers the Ready nodes, which are known to exist.
pub struct Evidence<'a> {
    /// The providers and regions in which the listing has at least one Ready node.
    covered: HashSet<(String, Option<String>)>,
    /// The Ready nodes that the listing lacks.
    missing: BTreeMap<Location, Vec<&'a str>>,
    scopes: HashSet<(String, String)>,
}

impl<'a> Evidence<'a> {
    pub fn new(nodes: &'a [Node], links: &[Link], listing: &Listing) -> Self {
        let ids = listing.instances.iter().filter_map(|instance| ProviderId::parse(&instance.provider_id));
        let scopes = ids.map(|id| (id.provider, id.scope)).collect();
        let mut evidence = Self { covered: HashSet::new(), missing: BTreeMap::new(), scopes };
        for (node, link) in nodes.iter().zip(links).filter(|(node, _)| node.is_ready()) {
            match link {
                Link::Found(index, _) => {
                    let instance = &listing.instances[*index];
                    let provider = ProviderId::parse(&instance.provider_id).unwrap_or_default().provider;
                    evidence
                        .covered
                        .insert((provider, location_of(node).1.or(instance.label(REGION).map(str::to_owned))));
                }
                Link::Absent | Link::Unsure(_) => {
                    evidence.missing.entry(location_of(node)).or_default().push(&node.name)
                }
                Link::Foreign(_) => {}
            }
        }
        evidence
    }

    /// Checks that this node's absence from the listing means that its machine is gone.
    pub fn shows_gone(&self, node: &Node) -> Result<(), String> {
        let (provider, region) = location_of(node);
        let missing =
            self.missing.iter().filter(|(location, _)| may_be(&location.0, &provider) && may_be(&location.1, &region));
        let missing: Vec<_> = missing.map(|(_, names)| names).collect();
        if let Some(example) = missing.first().and_then(|names| names.first()) {
            let nodes = count(missing.iter().map(|names| names.len()).sum(), "Ready node");
            return Err(format!("the listing also lacks {nodes} ({example})"));
        }
        // In a region with no Ready nodes nothing is missing, so even a listing of another region would look complete.
        let provider = provider.unwrap_or(NO_PROVIDER.into());
        if !self.covered.iter().any(|covered| covered.0 == provider && (region.is_none() || covered.1 == region)) {
            return Err(format!("the listing holds no Ready node of {}", region.as_deref().unwrap_or("its kind")));
        }
        if let Some(id) = ProviderId::parse(&node.provider_id).filter(|id| !id.scope.is_empty())
            && !self.scopes.contains(&(id.provider, id.scope.clone()))
        {
            return Err(format!("the listing has nothing of {}", id.scope));
        }
        Ok(())
    }
}
