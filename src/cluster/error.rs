//! Why a request failed.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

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
        Self { code, ..status.unwrap_or_else(plain) }
    }

    pub fn has_cause(&self, reason: &str) -> bool {
        self.details.causes.iter().any(|cause| cause.reason == reason)
    }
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
            Self::Credentials(error) => &error.downcast_ref::<crate::error::Problem>()?.hint,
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
