//! The cluster that a command reads: live, saved or built in.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cluster::Cluster;
use crate::cluster::options::ConnectionArgs;
use crate::error::api::ApiError;
use crate::error::problem;
use crate::files::demo;
use crate::files::input::Input;
use crate::files::snapshot::{SnapshotFiles, saved_kind};
use crate::model::kind::Kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Cluster")]
pub struct SourceArgs {
    /// Read the cluster from what `kubectl get -o json|yaml` or `snapshot` wrote; `-` is standard input
    #[arg(long, global = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub snapshot: Vec<Input>,
    /// Use a small built-in cluster and agent
    #[arg(long, global = true, conflicts_with = "snapshot")]
    pub demo: bool,
    /// The namespace to work in
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

pub struct Source {
    pub backend: Backend,
    /// What `-n` said.
    pub chosen_namespace: Option<String>,
    pub is_demo: bool,
}

pub enum Backend {
    Live(Box<Cluster>),
    Files(SnapshotFiles),
}

impl Source {
    pub fn open(args: &SourceArgs) -> Result<Self> {
        let backend = match (args.demo, args.snapshot.as_slice()) {
            (true, _) => Backend::Files(SnapshotFiles::demo()),
            (false, []) => Backend::Live(Box::new(Cluster::new(&args.connection)?)),
            (false, files) => Backend::Files(SnapshotFiles::open(files)?),
        };
        Ok(Self {
            backend,
            chosen_namespace: args.namespace.clone().filter(|name| !name.is_empty()),
            is_demo: args.demo,
        })
    }

    pub fn live(&self) -> Option<&Cluster> {
        if let Backend::Live(cluster) = &self.backend { Some(cluster) } else { None }
    }

    /// What a report calls the cluster.
    pub fn name(&self) -> String {
        match &self.backend {
            Backend::Live(cluster) => cluster.context().to_owned(),
            Backend::Files(_) if self.is_demo => "the demo cluster".into(),
            Backend::Files(files) => format!("the snapshot {}", files.names()),
        }
    }

    /// For what cannot work on files, such as a watch.
    pub fn require_live(&self, what: &str) -> Result<&Cluster> {
        self.live().ok_or_else(|| problem(format!("{what} needs a live cluster"), "leave out --snapshot and --demo"))
    }

    /// `-n`, or else the context's.
    pub fn namespace(&self) -> &str {
        let offline = if self.is_demo { demo::NAMESPACE } else { "default" };
        self.chosen_namespace.as_deref().or(self.live().map(Cluster::default_namespace)).unwrap_or(offline)
    }

    /// The namespace of a query: none with `-A`.
    pub fn scope(&self, all_namespaces: bool) -> Option<&str> {
        (!all_namespaces).then(|| self.namespace())
    }

    pub async fn read(&self, queries: &[Query]) -> Result<Snapshot> {
        match &self.backend {
            Backend::Live(cluster) => cluster.read(queries).await,
            Backend::Files(files) => files.read(queries),
        }
    }

    /// One object by a single GET.
    pub async fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>> {
        match &self.backend {
            Backend::Live(cluster) => {
                cluster.get(kind, namespace, name).await.with_context(|| format!("cannot read {} {name}", kind.name))
            }
            Backend::Files(files) => files.get(kind, namespace, name),
        }
    }

    /// A kind as a user types it.
    pub async fn kind_typed(&self, text: &str) -> Result<Kind> {
        match &self.backend {
            Backend::Live(cluster) => cluster.kind_typed(text).await,
            Backend::Files(files) => files.kind_typed(text),
        }
    }

    /// A kind as an owner reference names it; none if the server does not serve it.
    pub async fn kind_of(&self, api_version: &str, name: &str) -> Result<Option<Kind>, ApiError> {
        match &self.backend {
            Backend::Live(cluster) => cluster.kind_of(api_version, name).await,
            Backend::Files(_) => Ok(Some(saved_kind(api_version, name))),
        }
    }
}
