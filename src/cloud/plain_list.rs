//! A row of a plain list of machines that the user wrote, in CSV, YAML or JSON.

use std::net::IpAddr;

use anyhow::Result;
use serde_json::Value;

use crate::calc::sync::instance::{INSTANCE_TYPE, Instance, REGION, State, ZONE};
use crate::error::problem;
use crate::model::selector::is_label_value;

pub const COLUMNS: &str =
    "name, providerID, internalIP, externalIP, instanceType, zone, region, pool, chargeType, spot and state";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Name,
    Id,
    ProviderId,
    InternalIp,
    ExternalIp,
    Label(&'static str),
    Spot,
    State,
}

impl Column {
    /// Finds the column for a heading, ignoring case, spaces, dashes and underscores.
    pub fn named(heading: &str) -> Option<Self> {
        let letters = heading.chars().filter(|c| !c.is_whitespace() && !matches!(c, '-' | '_'));
        Some(match letters.collect::<String>().to_lowercase().as_str() {
            "name" | "hostname" | "host" | "node" => Self::Name,
            "id" | "instanceid" => Self::Id,
            "providerid" => Self::ProviderId,
            "internalip" | "internalips" | "privateip" | "privateipaddress" | "ip" | "ipaddress" => Self::InternalIp,
            "externalip" | "externalips" | "publicip" | "publicipaddress" => Self::ExternalIp,
            "instancetype" | "type" | "machinetype" => Self::Label(INSTANCE_TYPE),
            "zone" | "availabilityzone" => Self::Label(ZONE),
            "region" => Self::Label(REGION),
            "pool" | "nodepool" => Self::Label("kubectl-nodeagent/pool"),
            "chargetype" => Self::Label("kubectl-nodeagent/charge-type"),
            "spot" => Self::Spot,
            "state" | "status" => Self::State,
            _ => return None,
        })
    }

    /// Whether this column can match a machine to its node.
    pub fn identifies(self) -> bool {
        matches!(self, Self::ProviderId | Self::InternalIp)
    }
}

/// Converts a YAML or JSON field to the text of a cell.
pub fn cell(heading: &str, value: &Value) -> Result<String> {
    Ok(match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_u64() => number.to_string(),
        Value::Bool(flag) if Column::named(heading) == Some(Column::Spot) => flag.to_string(),
        Value::Array(items) => items.iter().map(|item| cell(heading, item)).collect::<Result<Vec<_>>>()?.join(","),
        _ => return Err(problem(format!("{heading} is not text"), "put the value in quotes")),
    })
}

/// Builds an instance from pairs of heading and cell. Unknown headings are ignored.
pub fn instance<'a>(cells: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Instance> {
    let mut instance = Instance { from_plain_list: true, ..Instance::default() };
    let (mut seen, mut id) = (Vec::new(), "");
    for (heading, text) in cells {
        let Some(column) = Column::named(heading) else { continue };
        if let Some((_, earlier)) = seen.iter().find(|(earlier, _)| *earlier == column) {
            return Err(problem(format!("{earlier:?} and {heading:?} mean the same"), "remove or rename one of them"));
        }
        seen.push((column, heading));
        let text = text.trim();
        let bad = |hint: &str| problem(format!("{heading} cannot be {text:?}"), hint);
        let ips = || {
            let parts = text.split([',', ';', ' ', '\n', '\r']).filter(|part| !part.is_empty());
            parts
                .map(str::parse)
                .collect::<Result<Vec<IpAddr>, _>>()
                .map_err(|_| bad("write an IP address like 10.0.0.7"))
        };
        match column {
            _ if text.is_empty() => {}
            Column::Name => instance.name = text.into(),
            Column::Id => id = text,
            Column::ProviderId if text.contains(|c: char| c.is_whitespace() || c.is_control()) => {
                return Err(bad("write the node's spec.providerID, such as metal://rack-1/7"));
            }
            Column::ProviderId => instance.provider_id = text.into(),
            Column::InternalIp => instance.internal_ips = ips()?,
            Column::ExternalIp => instance.external_ips = Some(ips()?),
            Column::Label(key) if is_label_value(text) => instance.set_label(key, text),
            Column::Label(_) => return Err(bad("a label holds up to 63 letters and digits, with - _ . between them")),
            Column::Spot => {
                let capacity = capacity_type(text).ok_or_else(|| bad("write true or false"))?;
                instance.set_label("kubectl-nodeagent/capacity-type", capacity);
            }
            Column::State if text == "TERMINATED" => {
                return Err(bad("gcloud says that of a stopped machine: write stopped, or terminated if it is gone"));
            }
            Column::State => instance.state = state(text).ok_or_else(|| bad("write running, stopped or terminated"))?,
        }
    }
    let address = instance.internal_ips.first().map(ToString::to_string).unwrap_or_default();
    if instance.provider_id.is_empty() && address.is_empty() {
        return Err(problem("no providerID and no internalIP", "give one of them, so that its node can be found"));
    }
    if instance.name.is_empty() {
        instance.name =
            [id, &instance.provider_id].into_iter().find(|name| !name.is_empty()).unwrap_or(&address).into();
    }
    Ok(instance)
}

fn capacity_type(text: &str) -> Option<&'static str> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "y" | "1" | "spot" => Some("spot"),
        "false" | "no" | "n" | "0" | "on-demand" => Some("on-demand"),
        _ => None,
    }
}

fn state(text: &str) -> Option<State> {
    match text.to_lowercase().as_str() {
        "running" | "pending" | "starting" => Some(State::Running),
        "stopped" | "stopping" => Some(State::Stopped),
        "terminated" => Some(State::Terminated),
        _ => None,
    }
}
