//! Why a request to the API server failed.
//!
//! This is the only file that looks at the text of a server's message. Everything else asks for the [`ErrorKind`].

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use super::{Problem, hint};
use crate::model::object::MASK;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorKind {
    /// There are no credentials, or the server does not accept them.
    Unauthorized,
    /// The user lacks the permission.
    Forbidden,
    /// Admission control denied the object: a webhook, a policy, a LimitRange or Pod Security.
    Denied,
    /// A ResourceQuota has no room for the object at the moment.
    QuotaExceeded,
    /// The request or its object is not valid.
    Invalid,
    /// A list names one key twice, such as an env variable. Only server-side apply refuses that.
    DuplicateListKey,
    NotFound,
    /// The object exists already, or has changed since it was read.
    Conflict,
    /// Server-side apply would change fields that another manager owns.
    FieldConflict,
    /// The server cannot continue a list or a watch from the given resource version.
    Expired,
    /// A PodDisruptionBudget allows no eviction at the moment.
    DisruptionBudget,
    /// The server is overloaded, failing or out of reach. The same request may succeed later.
    Transient,
    /// The answer is not what an API server sends.
    Garbled,
}

#[derive(Debug)]
pub enum ApiError {
    /// The server answered with an error status.
    Refused(Refusal),
    /// No connection was made, so nothing was sent.
    Unreachable {
        address: String,
        cause: String,
    },
    /// TLS failed, so the server has read no request. Trying again would not help.
    Tls {
        address: String,
        cause: String,
        hint: &'static str,
    },
    /// The connection broke, so a write may or may not have happened.
    Interrupted(String),
    TimedOut(Duration),
    /// The answer is not what an API server sends.
    Garbled(String),
    Credentials(anyhow::Error),
}

/// An error status from the server, classified.
#[derive(Debug)]
pub struct Refusal {
    kind: ErrorKind,
    /// The server's message, without the values of the object that it repeats.
    message: String,
    hint: Option<String>,
    causes: Vec<Cause>,
    /// The HTTP status, for the retry policy.
    pub code: u16,
    pub retry_after: Option<Duration>,
    /// The body was protobuf, which is not decoded. Asking again for JSON gives the message.
    pub is_protobuf: bool,
    /// The body was a `Status` in JSON. What the API server only passes on, as from a kubelet, is none.
    pub is_status: bool,
}

/// A Kubernetes `Status`, with the fields that we read.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    code: u16,
    message: String,
    details: Details,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Details {
    causes: Vec<Cause>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Cause {
    reason: String,
    message: String,
    field: String,
}

/// A field that server-side apply would take from its manager.
#[derive(Debug, PartialEq)]
pub struct FieldConflict {
    /// Such as `spec.minReadySeconds`.
    pub field: String,
    pub manager: String,
}

impl Refusal {
    /// Reads the body of an error answer. Proxies and an overloaded server send plain text in place of a `Status`.
    pub fn from_body(code: u16, body: &[u8], is_read: bool) -> Self {
        let (status, is_status) = match serde_json::from_slice::<Status>(body) {
            Ok(status) if !status.message.is_empty() => (status, true),
            _ => {
                let text = String::from_utf8_lossy(body);
                let line: String = text.trim().lines().next().unwrap_or_default().chars().take(200).collect();
                (Status { message: format!("the server answered {code}: {line}"), ..Status::default() }, false)
            }
        };
        Self {
            is_protobuf: body.starts_with(b"k8s\0"),
            is_status,
            ..Self::from_status(Status { code, ..status }, is_read)
        }
    }

    /// `is_read` says that the request was a GET, which admission control never sees.
    pub fn from_status(status: Status, is_read: bool) -> Self {
        let (kind, message, hint) = match schema_errors(&status.message) {
            Some(errors) if errors.contains("duplicate entries for key") => {
                (ErrorKind::DuplicateListKey, errors, Some("remove one of the two entries".into()))
            }
            Some(errors) => {
                let hint = "correct the manifest there; a number that is meant as text needs quotes";
                (ErrorKind::Invalid, errors, Some(hint.into()))
            }
            None => {
                let kind = classify(&status, is_read);
                (kind, without_values(status.code, &status.message), hint_for(kind))
            }
        };
        let Status { code, details, .. } = status;
        Self {
            kind,
            message,
            hint,
            causes: details.causes,
            code,
            retry_after: None,
            is_protobuf: false,
            is_status: true,
        }
    }
}

fn classify(status: &Status, is_read: bool) -> ErrorKind {
    let has_cause = |reason: &str| status.details.causes.iter().any(|cause| cause.reason == reason);
    match status.code {
        _ if has_cause("DisruptionBudget") => ErrorKind::DisruptionBudget,
        _ if has_cause("FieldManagerConflict") => ErrorKind::FieldConflict,
        _ if has_cause("ResourceVersionTooLarge") => ErrorKind::Expired,
        429 => ErrorKind::Transient,
        // A webhook chooses its own status code.
        _ if !is_read && is_admission_denial(&status.message) => ErrorKind::Denied,
        401 => ErrorKind::Unauthorized,
        403 if is_read || names_missing_permission(&status.message) => ErrorKind::Forbidden,
        403 if status.message.contains(": exceeded quota: ") => ErrorKind::QuotaExceeded,
        403 => ErrorKind::Denied,
        404 => ErrorKind::NotFound,
        409 => ErrorKind::Conflict,
        410 => ErrorKind::Expired,
        500.. => ErrorKind::Transient,
        _ => ErrorKind::Invalid,
    }
}

/// A webhook's denial reads `admission webhook "x" denied the request`, and a policy's `... denied request`.
fn is_admission_denial(message: &str) -> bool {
    message.contains(" denied the request") || message.contains(" denied request")
}

/// The authorizer and the built-in admission plugins both answer 403, and only the text tells them apart.
/// The authorizer's reads `User "x" cannot patch resource "daemonsets"`.
fn names_missing_permission(message: &str) -> bool {
    const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "impersonate"];
    let mut words_after_cannot = message.split(" cannot ").skip(1).filter_map(|rest| rest.split(' ').next());
    words_after_cannot.any(|word| VERBS.contains(&word))
}

/// What the error or one of its causes says to do next.
pub fn hint_of(error: &anyhow::Error) -> Option<&str> {
    error.chain().find_map(|cause| {
        let stated = cause.downcast_ref::<Problem>().map(|problem| problem.hint.as_str());
        stated.or_else(|| cause.downcast_ref::<ApiError>()?.hint())
    })
}

fn hint_for(kind: ErrorKind) -> Option<String> {
    match kind {
        ErrorKind::Unauthorized => Some("log in again, or check the context's credentials".into()),
        ErrorKind::Forbidden => Some(format!(
            "{} lists the permissions that you lack",
            hint::nodeagent_live(&["doctor"]).with_typed_namespace()
        )),
        ErrorKind::Denied => {
            Some("the cluster's admission control denies this: meet its rule, or ask for an exemption".into())
        }
        ErrorKind::QuotaExceeded => Some("raise that quota, or free some of it".into()),
        ErrorKind::Transient => Some("the API server is overloaded or failing; try again in a moment".into()),
        _ => None,
    }
}

/// Server-side apply reports a field of the wrong name or type with a 500, and quotes the value, even a Secret's.
/// Returns the errors without the values, or `None` for any other message.
fn schema_errors(message: &str) -> Option<String> {
    let (_, errors) = message.strip_prefix("failed to create typed patch")?.split_once("): ")?;
    let errors = errors.split(", got &value.").next().unwrap_or_default();
    Some(errors.lines().filter_map(|error| error.split(", got ").next()).collect::<Vec<_>>().join("\n"))
}

/// Removes the parts of a message that repeat an object, since they can hold env values and Secret data. These are
/// the diff after the first line, a value of the wrong type, a whole patch, and a field's old content.
fn without_values(code: u16, message: &str) -> String {
    let message = if code == 422 { message.lines().next().unwrap_or_default() } else { message };
    let message = message.split(", got &value.").next().unwrap_or_default();
    if let Some((_, patch)) = message.split_once(r#" "" is invalid: patch: Invalid value: "#) {
        return patch.rsplit_once(r#"]": "#).map_or(MASK, |(_, cause)| cause).to_owned();
    }
    if let Some((field, rest)) = message.split_once("Invalid value: ")
        && let Some((_, cause)) = rest.rsplit_once("}: ")
    {
        return format!("{field}{cause}");
    }
    message.to_owned()
}

impl ApiError {
    /// The API error that caused `error`, if one did.
    pub fn within(error: &anyhow::Error) -> Option<&Self> {
        error.chain().find_map(|cause| cause.downcast_ref())
    }

    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused(refusal) => refusal.kind,
            Self::Unreachable { .. } | Self::Interrupted(_) | Self::TimedOut(_) => ErrorKind::Transient,
            Self::Garbled(_) => ErrorKind::Garbled,
            Self::Tls { .. } | Self::Credentials(_) => ErrorKind::Unauthorized,
        }
    }

    /// The server's answer, if it gave one.
    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
    }

    /// Whether the cause lies with the server or the user, so that a request about another object would fail too.
    pub fn affects_every_object(&self) -> bool {
        matches!(
            self.kind(),
            ErrorKind::Unauthorized | ErrorKind::Forbidden | ErrorKind::Transient | ErrorKind::Garbled
        )
    }

    /// Whether the server objects to this very object, and would do so again.
    pub fn is_about_the_object(&self) -> bool {
        matches!(
            self.kind(),
            ErrorKind::Denied | ErrorKind::QuotaExceeded | ErrorKind::Invalid | ErrorKind::DuplicateListKey
        )
    }

    /// Whether the server has said no, and would say so again.
    pub fn is_lasting_refusal(&self) -> bool {
        self.is_about_the_object() || self.kind() == ErrorKind::Forbidden
    }

    /// Whether the user may not read this kind, or the server does not serve it.
    pub fn is_forbidden_or_not_found(&self) -> bool {
        matches!(self.kind(), ErrorKind::Forbidden | ErrorKind::NotFound)
    }

    /// Whether a write may have been carried out in spite of this error.
    pub fn may_have_been_written(&self) -> bool {
        match self {
            // A code above 500 can come from a gateway, which does not know what the server did.
            Self::Refused(refusal) => refusal.code > 500,
            Self::Interrupted(_) | Self::TimedOut(_) | Self::Garbled(_) => true,
            Self::Unreachable { .. } | Self::Tls { .. } | Self::Credentials(_) => false,
        }
    }

    /// The fields of an [`ErrorKind::FieldConflict`].
    pub fn field_conflicts(&self) -> Vec<FieldConflict> {
        let conflict = |cause: &Cause| FieldConflict {
            field: cause.field.trim_start_matches('.').to_owned(),
            // The message reads `conflict with "manager" using apps/v1`.
            manager: cause.message.split('"').nth(1).unwrap_or_default().to_owned(),
        };
        self.causes("FieldManagerConflict").map(conflict).collect()
    }

    /// Which budget an [`ErrorKind::DisruptionBudget`] is about, and how many pods it needs.
    pub fn disruption_budget_message(&self) -> &str {
        self.causes("DisruptionBudget").next().map_or("", |cause| &cause.message)
    }

    fn causes(&self, reason: &'static str) -> impl Iterator<Item = &Cause> {
        self.refusal().into_iter().flat_map(|refusal| &refusal.causes).filter(move |cause| cause.reason == reason)
    }

    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::Refused(refusal) => refusal.hint.as_deref()?,
            Self::Unreachable { .. } => "check the context and the network; --snapshot FILE and --demo need no cluster",
            Self::Tls { hint, .. } => hint,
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
            Self::Refused(refusal) if refusal.kind == ErrorKind::Unauthorized => {
                f.write_str("the server does not accept your credentials (401)")
            }
            Self::Refused(refusal) => f.write_str(&refusal.message),
            Self::Unreachable { address, cause } | Self::Tls { address, cause, .. } => {
                write!(f, "cannot connect to {address}: {cause}")
            }
            Self::Interrupted(cause) => write!(f, "the connection to the server broke: {cause}"),
            Self::TimedOut(after) => write!(f, "timed out after {after:?} waiting for the server"),
            Self::Garbled(cause) => write!(f, "the server's answer cannot be read: {cause}"),
            Self::Credentials(error) => write!(f, "{error:#}"),
        }
    }
}

impl std::error::Error for ApiError {}

/// The kind of the API error that caused `error`, if one did.
pub fn kind_of(error: &anyhow::Error) -> Option<ErrorKind> {
    ApiError::within(error).map(ApiError::kind)
}

/// Turns "not found" into `None`.
pub fn if_present<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ErrorKind::*;
    use super::*;

    fn refused(code: u16, message: &str, cause: &str, is_read: bool) -> ApiError {
        let causes = [json!({"reason": cause, "field": ".spec.a", "message": "conflict with \"helm\" using apps/v1"})];
        let status = json!({"message": message, "details": {"causes": causes}});
        ApiError::Refused(Refusal::from_body(code, status.to_string().as_bytes(), is_read))
    }

    #[test]
    fn a_refused_write_gets_the_kind_of_its_cause() {
        for (code, message, cause, kind) in [
            (403, r#"daemonsets.apps "a" is forbidden: User "u" cannot patch resource "daemonsets""#, "", Forbidden),
            (403, r#"admission webhook "w" denied the request: containers cannot run as root"#, "", Denied),
            (403, r#"admission webhook "w" denied the request: you cannot create this"#, "", Denied),
            (500, r#"admission webhook "w" denied the request: no"#, "", Denied),
            (422, "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no", "", Denied),
            (403, "containers cannot run as root", "", Denied),
            (403, r#"daemonsets.apps "a" is forbidden: exceeded quota: q"#, "", QuotaExceeded),
            (403, r#"pods "a" is forbidden: violates PodSecurity "baseline:latest""#, "", Denied),
            (
                500,
                "failed to create typed patch object (a/b): .env: duplicate entries for key [name=A]",
                "",
                DuplicateListKey,
            ),
            (422, "spec.replicas: Invalid value: -1: too low", "", Invalid),
            (500, "failed to create typed patch object (a/b; apps/v1): .spec.x: field not declared", "", Invalid),
            (500, r#"failed calling webhook "w": connection refused"#, "", Transient),
            (429, "too many requests", "", Transient),
            (429, "Cannot evict pod", "DisruptionBudget", DisruptionBudget),
            (409, "the object has been modified", "", Conflict),
            (409, "Apply failed with 1 conflict", "FieldManagerConflict", FieldConflict),
            (504, "Too large resource version", "ResourceVersionTooLarge", Expired),
            (410, "too old", "", Expired),
            (404, "not found", "", NotFound),
            (401, "Unauthorized", "", Unauthorized),
        ] {
            assert_eq!(refused(code, message, cause, false).kind(), kind, "{code} {message}");
        }
    }

    #[test]
    fn a_refused_read_is_never_taken_for_admission() {
        assert_eq!(refused(403, "the gateway denied the request", "", true).kind(), Forbidden);
    }

    #[test]
    fn a_field_conflict_names_the_field_and_its_manager() {
        let conflicts = refused(409, "Apply failed", "FieldManagerConflict", false).field_conflicts();
        assert_eq!(conflicts, [super::FieldConflict { field: "spec.a".into(), manager: "helm".into() }]);
    }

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
