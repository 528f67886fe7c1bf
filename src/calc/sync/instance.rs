//! A machine as its provider describes it, in the same terms for every provider.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use serde::Serialize;

pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    /// Also while starting, and where the listing does not say.
    #[default]
    Running,
    /// Also while stopping or shutting down: it still exists.
    Stopped,
    Terminated,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    /// What its provider's console calls it.
    pub name: String,
    /// Empty for a machine that is known only by its address.
    pub provider_id: String,
    pub state: State,
    /// The labels that its node should have. `None` is one that it should not.
    pub labels: BTreeMap<&'static str, Option<String>>,
    pub internal_ips: Vec<IpAddr>,
    /// Secondary and IPv6 addresses, which a node gets only if it already uses them.
    pub spare_ips: Vec<IpAddr>,
    /// `None` where the listing does not say.
    pub external_ips: Option<Vec<IpAddr>>,
    /// Its VPC, within which its private addresses are unique. Empty where the listing does not say.
    pub network: String,
    /// The clusters that its tags name.
    pub clusters: Vec<String>,
    /// It comes from a list of the user's own machines, all of which are meant to be nodes.
    pub is_own: bool,
}

impl Instance {
    /// An empty value says nothing, so the node keeps what it has.
    pub fn set_label(&mut self, key: &'static str, value: &str) {
        if !value.is_empty() {
            self.labels.insert(key, Some(value.to_owned()));
        }
    }

    /// For a label that is either there with this value or not there at all.
    pub fn set_flag(&mut self, key: &'static str, value: &str, present: bool) {
        self.labels.insert(key, present.then(|| value.to_owned()));
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key)?.as_deref()
    }

    pub fn private_ips(&self) -> impl Iterator<Item = &IpAddr> {
        self.internal_ips.iter().chain(&self.spare_ips)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub instances: Vec<Instance>,
    /// Why it cannot show that anything is gone, if it is empty or cut off.
    pub doubt: Option<String>,
    /// When it was saved, for a file.
    pub saved: Option<Timestamp>,
}
