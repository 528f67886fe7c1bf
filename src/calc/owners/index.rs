//! The root controllers of many objects, from lists in place of single lookups.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{MOST_LINKS, is_meant, is_node};
use crate::model::kind::Kind;
use crate::model::object::{Meta, Owner, controller};
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

#[derive(Deserialize)]
struct Outline {
    metadata: Meta,
}

#[derive(Default)]
pub struct OwnerIndex {
    by_name: FxHashMap<String, Vec<(Kind, Meta)>>,
}

impl OwnerIndex {
    pub fn add(&mut self, snapshot: &Snapshot, kind: &Kind) -> Result<()> {
        for outline in snapshot.each::<Outline>(kind) {
            let meta = outline?.metadata;
            self.by_name.entry(meta.name.clone()).or_default().push((kind.clone(), meta));
        }
        Ok(())
    }

    /// As in a [`super::Chain`], an owner that is not known is the root.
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
                && is_meant(owner, &meta.uid)
        })?;
        controller(&meta.owner_references)
    }

    /// The API version and kind of each root so far. Those not yet listed may have controllers of their own.
    pub fn root_kinds(&self, pods: &[Pod]) -> BTreeSet<(String, String)> {
        let roots = pods.iter().filter_map(|pod| self.root(&pod.namespace, &pod.owners)).filter(|root| !is_node(root));
        let mut kinds = BTreeSet::new();
        kinds.extend(roots.map(|root| (&root.api_version, &root.kind)));
        kinds.into_iter().map(|(api_version, kind)| (api_version.clone(), kind.clone())).collect()
    }
}
