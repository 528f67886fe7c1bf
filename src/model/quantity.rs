//! Kubernetes quantities as exact integers (upstream: `resource.ParseQuantity`).

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

const NANOS_PER_UNIT: i128 = 1_000_000_000;
const NANOS_PER_MILLI: i128 = 1_000_000;
const LARGEST: i128 = i64::MAX as i128 * NANOS_PER_UNIT;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// A value in billionths of a unit, which is the finest precision that Kubernetes keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

impl Quantity {
    pub const ZERO: Self = Self(0);

    /// The inverse of [`Self::amount`].
    pub fn from_amount(resource: &str, amount: i64) -> Self {
        Self(i128::from(amount) * nanos_per_amount(resource))
    }

    /// Returns millicores for `cpu`, and bytes or units for the rest. It rounds up, as the scheduler does.
    pub fn amount(self, resource: &str) -> i64 {
        let step = nanos_per_amount(resource);
        let rounded = (self.0 + self.0.signum() * (step - 1)) / step;
        rounded.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Spells the quantity so that it parses to the same value.
    pub fn to_text(self, resource: &str) -> String {
        let amount = self.amount(resource);
        if Self::from_amount(resource, amount) == self { exact(resource, amount) } else { format!("{}n", self.0) }
    }

    /// Returns millionths of the unit of [`Self::amount`]. Rates need that precision.
    pub fn millionths(self, resource: &str) -> i128 {
        self.0 / (nanos_per_amount(resource) / 1_000_000)
    }
}

fn nanos_per_amount(resource: &str) -> i128 {
    if resource == "cpu" { NANOS_PER_MILLI } else { NANOS_PER_UNIT }
}

fn counts_bytes(resource: &str) -> bool {
    resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-")
}

/// Formats an amount without loss, as a manifest would: `158m`, `2` or `611Mi`.
pub fn exact(resource: &str, amount: i64) -> String {
    if resource == "cpu" {
        return if amount % 1000 == 0 { (amount / 1000).to_string() } else { format!("{amount}m") };
    }
    if !counts_bytes(resource) {
        return amount.to_string();
    }
    let spelled = |step: i64, suffixes: &[&str]| {
        let (mut number, mut suffix) = (amount, "");
        for larger in suffixes {
            if number == 0 || number % step != 0 {
                break;
            }
            (number, suffix) = (number / step, larger);
        }
        format!("{number}{suffix}")
    };
    let (binary, decimal) = (spelled(1024, &BINARY_SUFFIXES), spelled(1000, &DECIMAL_SUFFIXES[4..]));
    if decimal.len() < binary.len() && amount % (1 << 20) != 0 { decimal } else { binary }
}

/// Formats an amount for display, cut to one decimal: `158m`, `31.8` or `29.8Gi`.
pub fn approximate(resource: &str, amount: i64) -> String {
    let size = u128::from(amount.unsigned_abs());
    let (unit, suffix) = match resource {
        "cpu" if size >= 1000 => (1000, ""),
        _ if counts_bytes(resource) && size >= 1024 => {
            let power = size.ilog2() / 10;
            (1 << (10 * power), BINARY_SUFFIXES[power as usize - 1])
        }
        _ => return exact(resource, amount),
    };
    let (sign, tenths) = (if amount < 0 { "-" } else { "" }, size * 10 / unit);
    match (tenths / 10, tenths % 10) {
        (whole, tenth) if tenth == 0 || whole >= 100 => format!("{sign}{whole}{suffix}"),
        (whole, tenth) => format!("{sign}{whole}.{tenth}{suffix}"),
    }
}

#[derive(Debug, PartialEq)]
pub struct InvalidQuantity(String);

impl fmt::Display for InvalidQuantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not a quantity; write it like 250m, 2, 512Mi or 1.5Gi", self.0)
    }
}

impl std::error::Error for InvalidQuantity {}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text).map(Self).ok_or_else(|| InvalidQuantity(text.chars().take(40).collect()))
    }
}

fn parse(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || whole.len() + fraction.len() == 0 {
        return None;
    }
    let (power_of_1024, power_of_10) = scale(suffix)?;
    // This works on decimal digits, lowest first, because a long fraction times 2^60 fits no machine integer.
    let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).rev().map(|b| b - b'0').collect();
    for _ in 0..power_of_1024 {
        multiply_by_1024(&mut digits);
    }
    let shift = power_of_10 + 9 - fraction.len() as i64;
    let (dropped, kept) = digits.split_at((-shift).clamp(0, digits.len() as i64) as usize);
    let append = |sum: i128, digit: &u8| (sum * 10 + i128::from(*digit)).min(LARGEST);
    let zeros = std::iter::repeat_n(&0, shift.clamp(0, 40) as usize);
    let nanos = kept.iter().rev().chain(zeros).fold(0, append);
    let rounded = (nanos + i128::from(dropped.iter().any(|digit| *digit != 0))).min(LARGEST);
    Some(if text.starts_with('-') { -rounded } else { rounded })
}

/// Returns the power of 1024 and the power of 10 that a suffix stands for.
fn scale(suffix: &str) -> Option<(usize, i64)> {
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((index + 1, 0));
    }
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((0, 3 * index as i64 - 9));
    }
    Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
}

fn multiply_by_1024(digits: &mut Vec<u8>) {
    let mut carry = 0;
    for digit in digits.iter_mut() {
        carry += u32::from(*digit) * 1024;
        (*digit, carry) = ((carry % 10) as u8, carry / 10);
    }
    while carry > 0 {
        digits.push((carry % 10) as u8);
        carry /= 10;
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrNumber;

        impl de::Visitor<'_> for TextOrNumber {
            type Value = Quantity;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a quantity such as 250m or 512Mi")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
                text.trim().parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(TextOrNumber)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    #[test]
    fn every_spelling_gives_its_exact_amount() {
        for (text, resource, amount) in [
            ("1.5", "cpu", 1500),
            (".5", "cpu", 500),
            ("1.", "cpu", 1000),
            ("+1", "cpu", 1000),
            ("1n", "cpu", 1),
            ("-1500u", "cpu", -2),
            ("1E3", "pods", 1000),
            ("1E", "memory", 1_000_000_000_000_000_000),
            ("12e-1", "cpu", 1200),
            ("0.5Ki", "memory", 512),
            ("0.1Gi", "memory", 107_374_183),
            ("16116152Ki", "memory", 16_502_939_648),
            ("9Ei", "memory", i64::MAX),
            ("1e2000000000", "memory", i64::MAX),
            ("1e-2000000000", "cpu", 1),
            ("0e2000000000", "cpu", 0),
        ] {
            assert_eq!(text.parse::<Quantity>().unwrap().amount(resource), amount, "{text}");
        }
    }

    #[test]
    fn what_kubernetes_refuses_is_refused() {
        for text in ["", "1K", "1KB", "1mi", "1 Gi", "Gi", ".", "1.2.3", "1e", "--1", "1e1.5", "１"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn amounts_read_well() {
        assert_eq!(exact("cpu", 2000), "2");
        assert_eq!(exact("memory", 1536 << 20), "1536Mi");
        assert_eq!(exact("memory", 2_000_000_000), "2G");
        assert_eq!(exact("nvidia.com/gpu", 1024), "1024");
        assert_eq!(approximate("cpu", 31_850), "31.8");
        assert_eq!(approximate("memory", 31_285_036 << 10), "29.8Gi");
        assert_eq!(approximate("memory", i64::MIN), "-8Ei");
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn an_exact_spelling_parses_back(amount: i64, shift in 0..60u32, cpu: bool) {
            let (resource, amount) = (if cpu { "cpu" } else { "memory" }, (amount >> shift << shift).max(-i64::MAX));
            prop_assert_eq!(exact(resource, amount).parse::<Quantity>().unwrap().amount(resource), amount);
        }

        #[test]
        fn any_text_is_refused_or_within_range(text in "[-+]?[0-9.]{0,45}[eEKMGimnu+é-]{0,2}[0-9]{0,11}") {
            prop_assert!(text.parse::<Quantity>().map_or(true, |quantity| quantity.0.abs() <= LARGEST));
        }
    }
}
