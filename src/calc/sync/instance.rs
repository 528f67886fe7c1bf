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
    /// This includes a machine that is starting, and one whose state the listing does not give.
    #[default]
    Running,
    /// This includes a machine that is stopping or shutting down. It still exists.
    Stopped,
    Terminated,
}

/// When a listing was made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Made {
    At(Timestamp),
    /// It has come through a pipe, which may be fed from a file of any age.
    Unknown,
    #[default]
    Now,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    /// The name that its provider's console shows.
    pub name: String,
    /// This is empty for a machine that is known only by its address.
    pub provider_id: String,
    pub state: State,
    /// The labels that its node should have. A value of `None` means that the node should not have that label.
    pub labels: BTreeMap<&'static str, Option<String>>,
    pub internal_ips: Vec<IpAddr>,
    /// Secondary and IPv6 addresses, which a node gets only if it already uses them.
    pub spare_ips: Vec<IpAddr>,
    /// This is `None` if the listing does not say.
    pub external_ips: Option<Vec<IpAddr>>,
    /// Its VPC, within which its private addresses are unique. This is empty if the listing does not say.
    pub network: String,
    /// The clusters that its tags name.
    pub clusters: Vec<String>,
    /// It comes from a plain list that the user wrote, in which every machine is meant to be a node.
    pub from_plain_list: bool,
    /// When the machine was started, if the listing says.
    pub launched: Option<Timestamp>,
    /// When the listing that it comes from was made.
    pub listed: Made,
}

impl Instance {
    /// An empty value is ignored, so the node keeps the label that it has.
    pub fn set_label(&mut self, key: &'static str, value: &str) {
        if !value.is_empty() {
            self.labels.insert(key, Some(value.to_owned()));
        }
    }

    /// Sets a label that the node must either have with this value or not have at all.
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
    /// If the listing is empty or cut off, this says so. Such a listing cannot show that a machine is gone.
    pub why_incomplete: Option<String>,
    /// When each of its parts was made.
    pub made: Vec<Made>,
}
