//! Why a request failed.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use crate::calc::inventory::mask::MASK;
use crate::error::Problem;

#[derive(Debug)]
pub enum ApiError {
    /// The server answered, and said no.
    Refused(Refusal),
    /// No connection was made, so nothing was sent.
    Unreachable {
        address: String,
        cause: String,
    },
    /// The connection broke; a write may or may not have happened.
    Interrupted(String),
    TimedOut(Duration),
    /// The answer is not what an API server sends.
    Garbled(String),
    Credentials(anyhow::Error),
}

/// A Kubernetes Status, or what could be made of a body that is none.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Refusal {
    pub code: u16,
    pub reason: String,
    pub message: String,
    pub details: Details,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    pub causes: Vec<Cause>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

impl Refusal {
    pub fn from_body(code: u16, body: &[u8]) -> Self {
        let status = serde_json::from_slice::<Self>(body).ok().filter(|status| !status.message.is_empty());
        let plain = || {
            let text = String::from_utf8_lossy(body);
            let line: String = text.trim().lines().next().unwrap_or_default().chars().take(200).collect();
            Self { message: format!("the server answered {code}: {line}"), ..Self::default() }
        };
        let refusal = status.unwrap_or_else(plain);
        Self { code, message: without_values(code, &refusal.message), ..refusal }
    }

    pub fn has_cause(&self, reason: &str) -> bool {
        self.details.causes.iter().any(|cause| cause.reason == reason)
    }
}

/// A refusal without the parts that repeat an object, env values and Secret data included: the diff after the
/// first line, a value of the wrong type, a whole patch, and a field's old content.
fn without_values(code: u16, message: &str) -> String {
    let message = if code == 422 { message.lines().next().unwrap_or_default() } else { message };
    let message = message.split(", got &value.").next().unwrap_or_default();
    if let Some((_, patch)) = message.split_once(r#" "" is invalid: patch: Invalid value: "#) {
        return patch.rsplit_once(r#"]": "#).map_or(MASK, |(_, cause)| cause).to_owned();
    }
    let parts =
        message.split_once("Invalid value: ").and_then(|(field, rest)| Some((field, rest.rsplit_once("}: ")?.1)));
    parts.map_or_else(|| message.to_owned(), |(field, cause)| format!("{field}{cause}"))
}

impl ApiError {
    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
    }

    /// The HTTP status, if the server answered.
    pub fn code(&self) -> Option<u16> {
        self.refusal().map(|refusal| refusal.code)
    }

    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Refused(refusal) => match refusal.code {
                401 => "log in again, or check the context's credentials",
                403 if refusal.message.contains(" cannot ") => {
                    "`kubectl nodeagent doctor` lists the permissions that you lack"
                }
                429 | 500.. => "the API server is overloaded or unwell; try again in a moment",
                _ => return None,
            },
            Self::Unreachable { .. } => "check the context and the network; --snapshot FILE and --demo need no cluster",
            Self::Interrupted(_) => "check the network and run the command again",
            Self::TimedOut(_) => "run the command again, or allow more time with --request-timeout",
            Self::Garbled(_) => "check that the address is a Kubernetes API server, and any proxy in between",
            Self::Credentials(error) => &error.downcast_ref::<Problem>()?.hint,
        })
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) if refusal.code == 401 => {
                f.write_str("the server does not accept your credentials (401)")
            }
            Self::Refused(refusal) => f.write_str(&refusal.message),
            Self::Unreachable { address, cause } => write!(f, "cannot connect to {address}: {cause}"),
            Self::Interrupted(cause) => write!(f, "the connection to the server broke: {cause}"),
            Self::TimedOut(after) => write!(f, "timed out after {after:?} waiting for the server"),
            Self::Garbled(cause) => write!(f, "the server's answer cannot be read: {cause}"),
            Self::Credentials(error) => write!(f, "{error:#}"),
        }
    }
}

impl std::error::Error for ApiError {}

/// Turns "not found" into `None`.
pub fn if_present<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.code() == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_keeps_its_cause_and_loses_the_values_that_it_repeats() {
        for (code, message, shown) in [
            (422, "spec: Forbidden: may not change\n- value: hunter2", "spec: Forbidden: may not change"),
            (
                422,
                r#"spec.template: Invalid value: {"env":"hunter2"}: field is immutable"#,
                "spec.template: field is immutable",
            ),
            (422, r#"Pod "" is invalid: patch: Invalid value: "map[a:hunter2]": bad type"#, "bad type"),
            (500, "expected string, got &value.valueUnstructured{Value:12345}", "expected string"),
            (422, "spec.replicas: Invalid value: -1: too low", "spec.replicas: Invalid value: -1: too low"),
            (400, "denied by policy:\nrun as non-root", "denied by policy:\nrun as non-root"),
        ] {
            assert_eq!(without_values(code, message), shown);
        }
    }
}
