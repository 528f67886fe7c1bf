//! Asks a store one question: of each shard, with retries, and in smaller parts if it is too much at once.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use http::response::Parts;
use jiff::Timestamp;
use tokio::time::timeout;

use super::answer::{Answer, Sample, Status};
use super::login::Login;
use super::promql::Query;
use super::route::{Broken, Route};
use super::selection::Selection;
use crate::cluster::request::{Path, Request};
use crate::error::problem;
use crate::metrics::source::Step;
use crate::net::retry::{Retries, Retry, retry_after};
use crate::output::log;

const LONGEST_MESSAGE: usize = 300;

pub struct Store<'a> {
    /// Its address, without credentials.
    pub name: String,
    /// One for each shard.
    pub routes: Vec<Route<'a>>,
    pub login: Login,
    timeout: Duration,
    /// Why its answers may be incomplete.
    warnings: RefCell<BTreeSet<String>>,
}

pub struct Failure {
    /// What happened, in words that follow the store's name.
    pub what: String,
    hint: &'static str,
    pub kind: FailureKind,
    retry: Retry,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FailureKind {
    /// There was no answer, or one that a server gives if it expects TLS.
    NotUnderstood,
    /// The answer is from something else than a working query API.
    Unavailable,
    Unauthorized,
    /// A query over fewer series might succeed.
    TooMuch,
    BadQuery,
}

impl Failure {
    pub fn into_error(self, store: &str) -> anyhow::Error {
        let message = format!("{store} {}", self.what);
        match self.kind {
            FailureKind::NotUnderstood | FailureKind::Unavailable => Step::Reaching.failed(message, self.hint),
            FailureKind::Unauthorized => Step::LoggingIn.failed(message, self.hint),
            FailureKind::TooMuch | FailureKind::BadQuery => problem(message, self.hint),
        }
    }

    pub fn silent(length: Duration) -> Self {
        let hint = "check the address and the network, or allow more time with --prometheus-timeout";
        Self {
            what: format!("gave no answer in {length:?}"),
            hint,
            kind: FailureKind::Unavailable,
            retry: Retry::Never,
        }
    }

    fn too_much(what: String) -> Self {
        let hint = "name fewer agents, shorten --window, or allow more time with --prometheus-timeout";
        Self { what, hint, kind: FailureKind::TooMuch, retry: Retry::Never }
    }

    fn broken(cause: &str, retry: Retry) -> Self {
        let hint = "check the address and the network; a private certificate authority goes in --prometheus-ca";
        Self { what: format!("gave no answer: {cause}"), hint, kind: FailureKind::NotUnderstood, retry }
    }
}

impl<'a> Store<'a> {
    pub fn new(name: String, route: Route<'a>, login: Login, timeout: Duration) -> Self {
        Self { name, routes: vec![route], login, timeout, warnings: RefCell::default() }
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().insert(warning);
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.borrow().iter().cloned().collect()
    }

    /// Asks a question that costs nothing, to see that the store answers. `patience` is how long to keep asking.
    ///
    /// Mimir wants a tenant even where nobody has chosen one, so after a refusal its default tenant is tried.
    pub async fn greet(mut self, patience: Option<Duration>) -> Result<Self, Failure> {
        let query = Query::HasUsage.to_promql(&Selection::default().equal("namespace", "-"));
        let greet = async |store: &Self| {
            let answer = store.query(&store.routes[0], &query, Timestamp::now().as_second(), patience).await;
            answer.map_err(|failure| match failure.kind {
                FailureKind::TooMuch => Failure { what: failure.what, ..Failure::silent(store.timeout) },
                _ => failure,
            })
        };
        let Err(failure) = greet(&self).await else { return Ok(self) };
        let anonymous = self.login.as_anonymous().filter(|_| failure.kind == FailureKind::Unauthorized);
        let Some(anonymous) = anonymous else { return Err(failure) };
        self.login = anonymous;
        if greet(&self).await.is_ok() { Ok(self) } else { Err(failure) }
    }

    /// The answer at a time, in seconds since 1970. The samples of the first route come last.
    pub async fn ask(&self, question: Query, selection: &Selection, time: i64) -> Result<Vec<Sample>> {
        let answers = self.routes.iter().rev().map(|route| self.ask_one(route, question, selection, time));
        Ok(try_join_all(answers).await?.into_iter().flatten().collect())
    }

    async fn ask_one(
        &self,
        route: &Route<'_>,
        question: Query,
        selection: &Selection,
        time: i64,
    ) -> Result<Vec<Sample>> {
        let (mut open, mut samples) = (vec![selection.clone()], Vec::new());
        while let Some(selection) = open.pop() {
            let query = question.to_promql(&selection);
            let parts = if question.is_about_pods() { selection.parts() } else { Vec::new() };
            match self.query(route, &query, time, None).await {
                Ok(answer) => samples.extend(answer.into_iter().map(|sample| sample.with_own_labels(&selection))),
                Err(failure) if failure.kind == FailureKind::TooMuch && !parts.is_empty() => {
                    log::decision(format_args!("Asking in {} parts: {} {}", parts.len(), self.name, failure.what));
                    open.extend(parts);
                }
                Err(failure) => return Err(failure.into_error(&self.name)),
            }
        }
        Ok(samples)
    }

    async fn query(
        &self,
        route: &Route<'_>,
        query: &str,
        time: i64,
        patience: Option<Duration>,
    ) -> Result<Vec<Sample>, Failure> {
        let mut retries = Retries::start(patience);
        loop {
            match self.attempt(route, query, time).await {
                Err(failure) if retries.pause(failure.retry).await => {}
                result => return result,
            }
        }
    }

    async fn attempt(&self, route: &Route<'_>, query: &str, time: i64) -> Result<Vec<Sample>, Failure> {
        let request = |root: Path| {
            Request::get(root.join("api").join("v1").join("query"))
                .with("query", query)
                .with("time", time)
                .with("timeout", format!("{}s", self.timeout.as_secs().max(1)))
        };
        let sent = timeout(self.timeout, route.get(request, &self.login)).await;
        let (head, body) = sent.unwrap_or(Err(Broken::TimedOut(self.timeout))).map_err(|broken| match broken {
            Broken::TimedOut(length) => Failure::too_much(Failure::silent(length).what),
            Broken::Other(cause, retry) => Failure::broken(&self.quote(&cause), retry),
        })?;
        let answer = match serde_json::from_slice::<Answer>(&body) {
            Ok(answer) => answer,
            Err(error) if head.status.is_success() && error.is_eof() => {
                return Err(Failure::broken(&error.to_string(), Retry::WithBackoff));
            }
            Err(_) => Answer { error: String::from_utf8_lossy(&body).into_owned(), ..Answer::default() },
        };
        match answer.data {
            Some(data) if head.status.is_success() && answer.status == Status::Success => {
                let partial = answer.is_partial.then(|| "some of its nodes did not answer".to_owned());
                for warning in answer.warnings.iter().chain(&partial) {
                    self.warn(format!("{} warns that its data may be incomplete: {}", self.name, self.quote(warning)));
                }
                Ok(data.result.unwrap_or_default())
            }
            _ => Err(self.refused(route, &head, &answer)),
        }
    }

    fn refused(&self, route: &Route, head: &Parts, answer: &Answer) -> Failure {
        let (code, said) =
            (head.status.as_u16(), self.quote(if answer.error.is_empty() { &answer.message } else { &answer.error }));
        let what = format!("answered {}{}{said}", head.status, if said.is_empty() { "" } else { ": " });
        let is_from_api_server = matches!(route, Route::Proxy { .. }) && answer.status == Status::Failure;
        let is_over_a_limit = matches!(code, 413 | 422 | 504) || matches!(&*answer.error_type, "timeout" | "execution");
        if is_over_a_limit {
            return Failure::too_much(what);
        }
        let retry = Retry::for_status(code, retry_after(&head.headers), true);
        let (kind, hint) = match code {
            _ if is_from_api_server => (FailureKind::Unavailable, "try again, or give its URL with --prometheus"),
            401 | 403 if self.login.is_signed() => {
                (FailureKind::Unauthorized, "check the region and the clock, and that you may do aps:QueryMetrics")
            }
            401 | 403 if self.login.has_authorization() => (
                FailureKind::Unauthorized,
                "check that the credential is current and may query; on OpenShift that takes the role \
                 cluster-monitoring-view",
            ),
            401 | 403 => (
                FailureKind::Unauthorized,
                "name it with --prometheus, and pass --prometheus-token-file, --prometheus-token-command or \
                 --prometheus-cluster-token; a tenant goes in --prometheus-header 'X-Scope-OrgID: NAME'",
            ),
            400 if !answer.error_type.is_empty() => {
                (FailureKind::BadQuery, "check --prometheus-selector, and shorten --window if the store limits it")
            }
            400 => {
                (FailureKind::NotUnderstood, "check that this is a Prometheus query API, and whether it wants https://")
            }
            _ if retry != Retry::Never => {
                (FailureKind::Unavailable, "the store is down or busy; try again, or name another with --prometheus")
            }
            _ => (
                FailureKind::Unavailable,
                "check that this is a Prometheus query API, with its path, such as /prometheus or /select/0/prometheus",
            ),
        };
        Failure { what, hint, kind, retry }
    }

    /// The first line of what the store said, without any credential that it repeats.
    fn quote(&self, text: &str) -> String {
        let line = self.login.hide(text.trim().lines().next().unwrap_or_default());
        // VictoriaMetrics repeats the whole query first, and gives the cause last.
        match line.chars().count().checked_sub(LONGEST_MESSAGE) {
            Some(excess) => format!("...{}", line.chars().skip(excess).collect::<String>()),
            None => line,
        }
    }
}
