//! How much of a resource to give: `2%`, `250m`, or a sum such as `100Mi + 8Mi/core + 1Mi/pod` or `keep + 2Mi/core`.

use serde::{Deserialize, Serialize};

use crate::model::node::Node;
use crate::model::quantity::Quantity;
use crate::model::resources::{CPU, MEMORY, PODS};

pub const SIZED_RESOURCES: [&str; 2] = [CPU, MEMORY];
const MILLION: i128 = 1_000_000;

/// A value that a config or a flag gives as text.
pub trait FromText: Sized {
    fn parse(resource: &str, text: &str) -> Result<Self, String>;
}

/// The part of a node's allocatable that sizes are calculated from, in millicores, bytes and pod slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Allocatable {
    pub cpu: i64,
    pub memory: i64,
    pub pods: i64,
}

impl Allocatable {
    /// Returns `None` for a node whose kubelet has not reported yet.
    pub fn of(node: &Node) -> Option<Self> {
        let [cpu, memory, pods] = [CPU, MEMORY, PODS].map(|resource| node.allocatable.amount(resource));
        (cpu > 0 && memory > 0).then_some(Self { cpu, memory, pods })
    }

    pub fn combine(self, other: Self, pick: impl Fn(i64, i64) -> i64) -> Self {
        Self {
            cpu: pick(self.cpu, other.cpu),
            memory: pick(self.memory, other.memory),
            pods: pick(self.pods, other.pods),
        }
    }

    pub fn get(&self, resource: &str) -> i64 {
        if resource == CPU { self.cpu } else { self.memory }
    }
}

/// A percentage, kept as millionths of the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Share(pub i128);

impl TryFrom<String> for Share {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse("", &text)
    }
}

impl From<Share> for String {
    fn from(share: Share) -> Self {
        format!("{}%", share.0 as f64 / 10_000.0)
    }
}

impl Share {
    pub const fn percent(percent: i128) -> Self {
        Self(percent * MILLION / 100)
    }

    pub fn of(self, whole: i64) -> i64 {
        (i128::from(whole) * self.0 / MILLION) as i64
    }
}

impl FromText for Share {
    fn parse(_: &str, text: &str) -> Result<Self, String> {
        let millionths = || {
            let number = text.trim().strip_suffix('%')?.trim_end();
            let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
            let digits = format!("{whole}{fraction:0<4}");
            let plain =
                fraction.len() <= 4 && whole.len() + fraction.len() > 0 && digits.bytes().all(|b| b.is_ascii_digit());
            digits.parse().ok().filter(|share| plain && *share <= MILLION)
        };
        millionths()
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a percentage from 0% to 100% with at most four decimals"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Formula {
    pub share: Share,
    pub fixed: i64,
    /// The rates are in millionths of a millicore or byte, so that `0.5m/pod` is exact.
    pub per_core: i128,
    pub per_pod: i128,
    /// Whether the manifest's value is one of the terms.
    pub adds_to_written: bool,
}

impl Formula {
    pub fn share(share: Share) -> Self {
        Self { share, ..Self::default() }
    }

    /// Whether the result is the same on every node.
    pub fn is_fixed(&self) -> bool {
        *self == Self { fixed: self.fixed, adds_to_written: self.adds_to_written, ..Self::default() }
    }

    /// Adds the terms other than `keep` exactly, and rounds the sum down to a millicore or byte.
    pub fn evaluate(&self, resource: &str, allocatable: &Allocatable) -> i64 {
        let millionths = [
            i128::from(allocatable.get(resource)) * self.share.0,
            self.per_core.saturating_mul(allocatable.cpu.into()) / 1000,
            self.per_pod.saturating_mul(allocatable.pods.into()),
            i128::from(self.fixed) * MILLION,
        ];
        (millionths.into_iter().fold(0, i128::saturating_add) / MILLION).clamp(0, i64::MAX.into()) as i64
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Formula(Formula),
    /// The container keeps the manifest's value.
    Keep,
    /// The container has no such request or limit.
    None,
}

impl Amount {
    pub fn fixed(fixed: i64) -> Self {
        Self::Formula(Formula { fixed, ..Formula::default() })
    }

    /// Its millicores or bytes, if it is a plain quantity.
    pub fn quantity(self) -> Option<i64> {
        match self {
            Self::Formula(formula) if formula.is_fixed() && !formula.adds_to_written => Some(formula.fixed),
            _ => None,
        }
    }
}

impl FromText for Amount {
    fn parse(resource: &str, text: &str) -> Result<Self, String> {
        match text.trim() {
            "keep" => return Ok(Self::Keep),
            "none" => return Ok(Self::None),
            _ => {}
        }
        let mut formula = Formula::default();
        for term in text.split('+').map(str::trim) {
            let rate = |amount: &str| Ok::<_, String>(quantity(amount)?.millionths(resource));
            match term.split_once('/').map(|(amount, unit)| (amount.trim(), unit.trim())) {
                Some((amount, "core")) => formula.per_core += rate(amount)?,
                Some((amount, "pod")) => formula.per_pod += rate(amount)?,
                Some(_) => return Err(format!("{term:?} has an unknown unit; write AMOUNT/core or AMOUNT/pod")),
                None if term == "keep" && formula.adds_to_written => return Err("write `keep` only once".into()),
                None if term == "keep" => formula.adds_to_written = true,
                None if term.ends_with('%') => formula.share.0 += Share::parse(resource, term)?.0,
                None => formula.fixed = formula.fixed.saturating_add(i64::parse(resource, term)?),
            }
        }
        Ok(Self::Formula(formula))
    }
}

/// The value of a `min` or a `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoundAmount {
    Fixed(i64),
    /// The manifest's value for the same request or limit.
    Keep,
}

impl FromText for BoundAmount {
    fn parse(resource: &str, text: &str) -> Result<Self, String> {
        if text.trim() == "keep" { Ok(Self::Keep) } else { i64::parse(resource, text).map(Self::Fixed) }
    }
}

fn quantity(text: &str) -> Result<Quantity, String> {
    match text.parse::<Quantity>() {
        Ok(quantity) if quantity < Quantity::ZERO => Err(format!("{text:?} is negative")),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

/// A plain quantity, in millicores or bytes.
impl FromText for i64 {
    fn parse(resource: &str, text: &str) -> Result<i64, String> {
        let amount = quantity(text.trim())?.amount(resource);
        // `memory=512m` is half a byte and `cpu=2Gi` two billion cores. Nobody means either.
        match resource {
            MEMORY if (1..1 << 16).contains(&amount) => {
                Err(format!("{text:?} is only a few bytes of memory; write it like 512Mi"))
            }
            CPU if amount > 10_000_000 => Err(format!("{text:?} is over 10,000 cores; write it like 250m or 2")),
            _ => Ok(amount),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_exact() {
        let allocatable = Allocatable { cpu: 7910, memory: 1000 << 20, pods: 110 };
        for (resource, text, expected) in [
            ("cpu", "2%", 158),
            ("cpu", "0.35%", 27),
            ("cpu", "250m", 250),
            ("cpu", "50m + 10m/core + 0.5m/pod", 184),
            ("memory", ".5% + 1Mi/pod", 115 << 20),
        ] {
            let Ok(Amount::Formula(formula)) = Amount::parse(resource, text) else { panic!("{text}") };
            assert_eq!(formula.evaluate(resource, &allocatable), expected, "{text}");
        }
    }

    #[test]
    fn slips_are_refused() {
        for text in [
            "",
            "%",
            "101%",
            "-1%",
            "1e1%",
            "0.00001%",
            "-1Gi",
            "512m",
            "512",
            "1Mi/node",
            "2% +",
            "1GB",
            "keep+",
            "keep+keep",
            "none+1Gi",
        ] {
            assert!(Amount::parse("memory", text).is_err(), "{text}");
        }
    }
}
