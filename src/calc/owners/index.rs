//! Finds the root controllers of many objects from lists, which saves a request for each owner.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::rules::{MOST_LINKS, is_node, uid_matches};
use crate::model::kind::Kind;
use crate::model::object::{Meta, Owner, controller};
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

#[derive(Deserialize)]
struct PartialObject {
    metadata: Meta,
}

#[derive(Default)]
pub struct OwnerIndex {
    by_name: FxHashMap<String, Vec<(Kind, Meta)>>,
}

impl OwnerIndex {
    pub fn add(&mut self, snapshot: &Snapshot, kind: &Kind) -> Result<()> {
        for object in snapshot.each::<PartialObject>(kind) {
            let meta = object?.metadata;
            self.by_name.entry(meta.name.clone()).or_default().push((kind.clone(), meta));
        }
        Ok(())
    }

    /// Follows the controllers upwards. An owner that is not in the index counts as the root.
    pub fn root<'a>(&'a self, namespace: &str, owners: &'a [Owner]) -> Option<&'a Owner> {
        let mut chain = vec![controller(owners)?];
        while let Some(next) = self.controller_of(namespace, chain[chain.len() - 1]) {
            if chain.contains(&next) || chain.len() + 1 == MOST_LINKS {
                break;
            }
            chain.push(next);
        }
        chain.pop()
    }

    fn controller_of(&self, namespace: &str, owner: &Owner) -> Option<&Owner> {
        let (_, meta) = self.by_name.get(&owner.name)?.iter().find(|(kind, meta)| {
            (meta.namespace == namespace || meta.namespace.is_empty())
                && kind.is(&owner.api_version, &owner.kind)
                && uid_matches(owner, &meta.uid)
        })?;
        controller(&meta.owner_references)
    }

    /// Returns the API version and kind of each root so far. Listing those kinds may reveal controllers above them.
    pub fn root_kinds(&self, pods: &[Pod]) -> BTreeSet<(String, String)> {
        let roots = pods.iter().filter_map(|pod| self.root(&pod.namespace, &pod.owners)).filter(|root| !is_node(root));
        let mut kinds = BTreeSet::new();
        kinds.extend(roots.map(|root| (&root.api_version, &root.kind)));
        kinds.into_iter().map(|(api_version, kind)| (api_version.clone(), kind.clone())).collect()
    }
}
