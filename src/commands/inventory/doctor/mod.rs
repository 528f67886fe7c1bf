//! `doctor`: the server's version, which commands the user may run, and whether usage can be read.

mod steps;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::{Value, json};

use self::steps::UsageReport;
use crate::calc::inventory::permissions::{COMMANDS, Permission, Rule, Scope};
use crate::cli::inventory::DoctorArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::commands::usage;
use crate::model::object::Json;
use crate::outcome::Outcome;
use crate::output::table::{Cell, Table};
use crate::output::{self, style};
use crate::source::Source;

const REVIEWS_AT_ONCE: usize = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    context: &'a str,
    server: &'a str,
    server_version: &'a str,
    /// This is empty if the server does not say.
    user: &'a str,
    /// None means all namespaces.
    namespace: Option<&'a str>,
    items: Vec<Verdict>,
    /// None unless `recommend` is among the commands.
    usage: Option<UsageReport>,
}

#[derive(Serialize)]
struct Verdict {
    name: &'static str,
    allowed: bool,
    missing: Vec<Missing>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Missing {
    #[serde(flatten)]
    permission: Permission,
    only_for: Option<&'static str>,
}

pub async fn run(args: &DoctorArgs, source: &Source) -> Result<Outcome> {
    let (cluster, namespace) = (source.require_live("doctor")?, source.scope(args.all_namespaces));
    let names_a_source = args.usage.source_kind()?.is_some();
    let version =
        cluster.call(&Request::get(Path::fixed("/version"))).await.context("cannot read the server's version")?;
    let identity =
        review(cluster, "authentication.k8s.io/v1", "SelfSubjectReview", Value::Null).await.unwrap_or_default();
    let chosen = || {
        COMMANDS.iter().filter(|(name, _)| args.commands.is_empty() || args.commands.iter().any(|asked| asked == name))
    };
    let needed: BTreeSet<Permission> = chosen().flat_map(|(_, rules)| *rules).flat_map(Rule::permissions).collect();
    let answers = stream::iter(needed)
        .map(async |permission| is_granted(cluster, permission, namespace).await.map(|granted| (permission, granted)));
    let granted: BTreeMap<Permission, bool> = answers.buffer_unordered(REVIEWS_AT_ONCE).try_collect().await?;

    let verdict = |(name, rules): &(&'static str, &[Rule])| {
        let all = rules
            .iter()
            .flat_map(|rule| rule.permissions().map(|permission| Missing { permission, only_for: rule.only_for }));
        let missing: Vec<Missing> = all.filter(|entry| !granted[&entry.permission]).collect();
        Verdict { name, allowed: missing.iter().all(|entry| entry.only_for.is_some()), missing }
    };
    let usage = match names_a_source || chosen().any(|(name, _)| *name == "recommend") {
        true => Some(UsageReport::new(usage::check(source, namespace, &args.usage).await)),
        false => None,
    };
    // A script may name its store only to `recommend`, so a failure counts only for a source that is named here.
    let lacks_usage = names_a_source && usage.as_ref().is_some_and(|usage| usage.error.is_some());
    let report = Report {
        context: cluster.context(),
        server: cluster.address(),
        server_version: version.text(&["gitVersion"]),
        user: identity.text(&["status", "userInfo", "username"]),
        namespace,
        items: chosen().map(verdict).collect(),
        usage,
    };
    match args.output {
        Some(format) => format.print(&report)?,
        None => print(&report)?,
    }
    Ok(Outcome::found_if(lacks_usage || report.items.iter().any(|verdict| !verdict.allowed)))
}

async fn is_granted(cluster: &Cluster, permission: Permission, namespace: Option<&str>) -> Result<bool> {
    let (resource, subresource) = permission.resource.split_once('/').unwrap_or((permission.resource, ""));
    let spec = json!({"resourceAttributes": {
        "namespace": namespace.filter(|_| permission.scope == Scope::Namespace), "verb": permission.verb,
        "group": permission.group, "resource": resource, "subresource": subresource, "name": permission.name,
    }});
    let answer = review(cluster, "authorization.k8s.io/v1", "SelfSubjectAccessReview", spec).await;
    Ok(answer.context("cannot ask the server about your permissions")?.at(&["status", "allowed"]) == true)
}

/// Creates a review. It stores nothing, and is marked as a dry run so that it may be retried after a failure.
async fn review(cluster: &Cluster, api_version: &str, kind: &str, spec: Value) -> Result<Value> {
    let mut body = json!({"apiVersion": api_version, "kind": kind});
    if !spec.is_null() {
        body["spec"] = spec;
    }
    let path = Path::of_version(api_version).join(&format!("{}s", kind.to_lowercase()));
    Ok(cluster.call(&Request::create(path, &body).dry_run(true)).await?)
}

fn print(report: &Report<'_>) -> Result<()> {
    let mut facts = Table::with_hidden_headers(["FACT", "VALUE"]).folding("VALUE");
    facts.row(["Context:", &format!("{} ({})", report.context, report.server)]);
    facts.row(["Server:", report.server_version]);
    facts.row(["User:", report.user]);
    facts.row(["Namespace:", report.namespace.unwrap_or("all")]);
    facts.print()?;
    output::line("")?;

    let mut table = Table::new(["COMMAND", "ALLOWED", "MISSING"]).folding("MISSING");
    for verdict in &report.items {
        let answer = match (verdict.allowed, verdict.missing.is_empty()) {
            (true, true) => Cell::styled(style::GOOD, "yes"),
            (true, false) => Cell::styled(style::CAUTION, "mostly"),
            (false, _) => Cell::styled(style::BAD, "no"),
        };
        let mut lines = missing_lines(&verdict.missing).into_iter();
        table.row([verdict.name.into(), answer, lines.next().map_or(Cell::blank(), Cell::from)]);
        for line in lines {
            table.row([Cell::blank(), Cell::blank(), line.into()]);
        }
    }
    table.print()?;
    report.usage.as_ref().map_or(Ok(()), UsageReport::print)
}

/// Returns one line for each resource, such as `get, patch daemonsets.apps`.
fn missing_lines(missing: &[Missing]) -> Vec<String> {
    let mut verbs: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for Missing { permission, only_for } in missing {
        verbs.entry((*only_for, permission.qualified_resource(), permission.scope)).or_default().push(permission.verb);
    }
    let line = |((only_for, resource, scope), verbs): ((Option<&str>, String, Scope), Vec<&str>)| {
        let scope = if scope == Scope::Cluster { " cluster-wide" } else { "" };
        let purpose = only_for.map(|purpose| format!(" (for {purpose})")).unwrap_or_default();
        format!("{} {resource}{scope}{purpose}", verbs.join(", "))
    };
    verbs.into_iter().map(line).collect()
}
