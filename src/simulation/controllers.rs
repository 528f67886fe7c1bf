//! The DaemonSet controller and the garbage collector of the simulated cluster.
//!
//! They follow upstream's `syncDaemonSet` and `rollingUpdate`, and use none of the code that they are there to test.

use std::sync::Arc;

use serde_json::{Value, json};

use super::cluster::{Cluster, NAMESPACE, ORPHAN_FINALIZER, REVISIONS};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::installed::names::short_hash;
use crate::calc::agent::installed::pods::{GENERATION_LABEL, REVISION_LABEL, node_of};
use crate::fixtures;
use crate::model::object::{Json, Owner, decode};
use crate::model::pod::Pod;

/// One pass of the controller over one DaemonSet.
struct Sync<'a> {
    cluster: &'a mut Cluster,
    daemon_set: &'a DaemonSet,
    revision: String,
}

impl Cluster {
    pub fn sync_daemon_set(&mut self, name: &str) {
        let Some(mut daemon_set) = self.daemon_sets.remove(name) else { return };
        if !daemon_set.is_terminating() {
            let revision = self.ensure_revision(&daemon_set);
            let mut sync = Sync { cluster: self, daemon_set: &daemon_set, revision };
            sync.claim_pods();
            sync.manage_nodes();
            if !daemon_set.strategy.is_on_delete() {
                sync.roll();
            }
            let [desired, updated, available] = sync.count();
            daemon_set.object["status"] = json!({
                "observedGeneration": daemon_set.meta.generation, "desiredNumberScheduled": desired,
                "updatedNumberScheduled": updated, "numberAvailable": available,
            });
            daemon_set.status = decode(&daemon_set.object["status"]).unwrap();
        }
        self.daemon_sets.insert(name.to_owned(), daemon_set);
    }

    fn ensure_revision(&mut self, daemon_set: &DaemonSet) -> String {
        let uid = &daemon_set.meta.uid;
        let is_owned = |revision: &Value| revision["metadata"]["ownerReferences"][0]["uid"] == *uid;
        let (template, latest) = (daemon_set.pod_template(), self.all(REVISIONS).iter().rfind(|found| is_owned(found)));
        if let Some(latest) = latest.filter(|latest| latest["data"]["spec"]["template"] == *template) {
            return latest.label(REVISION_LABEL).unwrap().to_owned();
        }
        let hash = short_hash(&template.to_string(), 10);
        let number = latest.map_or(0, |latest| latest["revision"].as_i64().unwrap()) + 1;
        let (name, mut labels) = (self.new_uid(), daemon_set.template.metadata.labels.clone());
        labels.insert(REVISION_LABEL.into(), hash.clone());
        self.all_mut(REVISIONS).push(json!({
            "metadata": {"name": name, "namespace": NAMESPACE, "labels": labels, "ownerReferences": [{"uid": uid}]},
            "revision": number,
            "data": {"spec": {"template": template}},
        }));
        hash
    }

    /// Releases one pod of each DaemonSet that is being orphaned, and deletes the pods whose owner is gone.
    pub fn collect_garbage(&mut self) {
        let orphaning = self.daemon_sets.values().filter(|live| live.finalizers().any(|name| name == ORPHAN_FINALIZER));
        let orphaning: Vec<_> = orphaning.map(|live| (live.name().to_owned(), live.meta.uid.clone())).collect();
        for (name, uid) in orphaning {
            if let Some(pod) = self.pods.iter_mut().find(|pod| owner_uid(pod) == Some(&uid)) {
                pod.owners = Arc::default();
                continue;
            }
            for revision in self.all_mut(REVISIONS) {
                if revision["metadata"]["ownerReferences"][0]["uid"] == uid {
                    revision["metadata"]["ownerReferences"] = json!([]);
                }
            }
            self.edit(&name, |object| {
                object["metadata"]["finalizers"].as_array_mut().unwrap().retain(|name| name != ORPHAN_FINALIZER)
            });
        }
        let exists = |uid: &str| self.daemon_sets.values().any(|live| live.meta.uid == uid);
        for pod in self.pods.iter_mut().filter(|pod| owner_uid(pod).is_some_and(|uid| !exists(uid))) {
            pod.terminating = true;
        }
        let revisions = self.others.entry(REVISIONS.into()).or_default();
        revisions.retain(|revision| revision["metadata"]["ownerReferences"][0]["uid"].as_str().is_none_or(exists));
    }
}

fn owner_uid(pod: &Pod) -> Option<&str> {
    pod.controller().map(|owner| owner.uid.as_str())
}

impl Sync<'_> {
    fn owners(&self) -> Arc<Vec<Owner>> {
        let meta = &self.daemon_set.meta;
        Arc::new(
            decode(&json!([{"kind": "DaemonSet", "name": meta.name, "uid": meta.uid, "controller": true}])).unwrap(),
        )
    }

    fn claim_pods(&mut self) {
        for index in 0..self.cluster.pods.len() {
            let pod = &self.cluster.pods[index];
            match (owner_uid(pod), self.daemon_set.selector.matches(&pod.labels)) {
                (Some(uid), false) if uid == self.daemon_set.meta.uid => {
                    self.cluster.pods[index].owners = Arc::default()
                }
                (None, true) if !pod.terminating => self.cluster.pods[index].owners = self.owners(),
                _ => {}
            }
        }
    }

    /// The indexes of the DaemonSet's pods on a node, oldest first.
    fn pods_on(&self, node: usize) -> Vec<usize> {
        let (pods, name) = (&self.cluster.pods, &self.cluster.nodes.nodes[node].name);
        let is_there = |pod: &Pod| node_of(pod) == name && owner_uid(pod) == Some(&self.daemon_set.meta.uid);
        (0..pods.len()).filter(|index| is_there(&pods[*index])).collect()
    }

    /// The pods on a node that are not terminating: those that are up to date, and the others.
    fn new_and_old(&self, node: usize) -> (Vec<usize>, Vec<usize>) {
        let running = self.pods_on(node).into_iter().filter(|index| !self.cluster.pods[*index].terminating);
        running.partition(|index| self.is_up_to_date(*index))
    }

    fn is_up_to_date(&self, pod: usize) -> bool {
        let label = |key: &str| self.cluster.pods[pod].labels.get(key).map(String::as_str);
        label(REVISION_LABEL) == Some(&self.revision)
            || label(GENERATION_LABEL) == self.daemon_set.object.annotation(TEMPLATE_GENERATION)
    }

    fn should_run(&self, node: usize) -> bool {
        self.daemon_set.may_run(&self.cluster.nodes.nodes[node])
    }

    fn is_ready(&self, pod: usize) -> bool {
        self.cluster.pods[pod].ready
    }

    fn delete(&mut self, pods: &[usize]) {
        pods.iter().for_each(|index| self.cluster.pods[*index].terminating = true);
    }

    fn create(&mut self, node: usize) {
        let (template, uid) = (&self.daemon_set.template, self.cluster.new_uid());
        let mut labels = template.metadata.labels.clone();
        labels.insert(REVISION_LABEL.into(), self.revision.clone());
        labels.insert(GENERATION_LABEL.into(), self.daemon_set.object.annotation(TEMPLATE_GENERATION).unwrap().into());
        let containers = &self.daemon_set.pod_template()["spec"]["containers"];
        let pod = self.cluster.admit_pod(json!({
            "metadata": {"name": format!("pod-{uid}"), "namespace": NAMESPACE, "uid": uid, "labels": labels},
            "spec": {"nodeName": self.cluster.nodes.nodes[node].name, "containers": containers},
        }));
        self.cluster.pods.push(Pod { owners: self.owners(), ..fixtures::pod(pod) });
    }

    fn manage_nodes(&mut self) {
        let surges = self.daemon_set.strategy.surges();
        for node in 0..self.cluster.nodes.nodes.len() {
            let (all, (new, old)) = (self.pods_on(node), self.new_and_old(node));
            let mut running = [new.clone(), old.clone()].concat();
            running.sort();
            if (all.is_empty() || surges && running.is_empty()) && self.should_run(node) {
                self.create(node);
            } else if all.is_empty() {
                continue;
            } else if !self.daemon_set.selects(&self.cluster.nodes.nodes[node]) {
                self.delete(&all);
            } else if !surges {
                self.delete(running.get(1..).unwrap_or_default());
            } else {
                self.delete(new.get(1..).unwrap_or_default());
                self.delete(old.get(1..).unwrap_or_default());
                if let (Some(new), Some(old)) = (new.first(), old.first())
                    && (self.is_ready(*new) || !self.is_ready(*old))
                {
                    self.delete(&[*old]);
                }
            }
        }
    }

    fn roll(&mut self) {
        let (strategy, nodes) = (&self.daemon_set.strategy, 0..self.cluster.nodes.nodes.len());
        let limit = strategy.pods_at_once(nodes.clone().filter(|node| self.should_run(*node)).count());
        let (mut under_way, mut candidates) = (0, Vec::new());
        for node in nodes {
            let (new, old) = self.new_and_old(node);
            if strategy.surges() {
                match (&new[..], &old[..]) {
                    ([], [old]) if !self.is_ready(*old) && self.should_run(node) => self.create(node),
                    ([], [old]) if self.should_run(node) => candidates.push((node, *old)),
                    ([new], [_]) if !self.is_ready(*new) => under_way += 1,
                    _ => {}
                }
            } else if self.should_run(node) || !self.pods_on(node).is_empty() {
                match (&new[..], &old[..]) {
                    ([new], []) => under_way += usize::from(!self.is_ready(*new)),
                    ([], [old]) if self.is_ready(*old) => candidates.push((node, *old)),
                    ([], [_]) => {
                        self.delete(&old);
                        under_way += 1;
                    }
                    _ => under_way += 1,
                }
            }
        }
        for (node, old) in candidates.into_iter().take(limit.saturating_sub(under_way)) {
            if strategy.surges() { self.create(node) } else { self.delete(&[old]) }
        }
    }

    /// The numbers of the status: desired, updated and available.
    fn count(&self) -> [usize; 3] {
        let nodes: Vec<usize> = (0..self.cluster.nodes.nodes.len()).filter(|node| self.should_run(*node)).collect();
        let oldest = || nodes.iter().filter_map(|node| self.pods_on(*node).first().copied());
        let updated = oldest().filter(|pod| self.is_up_to_date(*pod)).count();
        [nodes.len(), updated, oldest().filter(|pod| self.is_ready(*pod)).count()]
    }
}
