//! Asking what a server is: its version, and the kinds that are not built in.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use futures::future::join_all;
use serde_json::Value;

use super::connect::{Cluster, ServedKind};
use super::request::{Path, Request};
use crate::error::api::{ApiError, if_present};
use crate::error::{closest, hint, problem};
use crate::model::kind::Kind;
use crate::model::object::Json;

impl Cluster {
    /// Returns 34 for Kubernetes 1.34, which some providers report as `34+`.
    pub async fn minor_version(&self) -> Result<Option<u32>, ApiError> {
        let version = self.call(&Request::get(Path::fixed("/version"))).await?;
        Ok(version.text(&["minor"]).trim_end_matches('+').parse().ok())
    }

    /// A kind as a user types it.
    pub async fn kind_typed(&self, text: &str) -> Result<Kind> {
        if let Some(kind) = Kind::typed(text) {
            return Ok(kind);
        }
        let served =
            self.served.get_or_try_init(|| self.all_kinds()).await.context("cannot list the server's kinds")?;
        let found = served.iter().find(|served| {
            served.kind.answers_to(text, &served.short_names.iter().map(String::as_str).collect::<Vec<_>>())
        });
        found.map(|served| served.kind.clone()).ok_or_else(|| {
            let meant = closest(text, served.iter().map(|served| served.kind.plural.as_ref()));
            let listed = || format!("{} lists them", hint::kubectl(&["api-resources"]));
            let hint = meant.map_or_else(listed, |meant| format!("did you mean {meant}?"));
            problem(format!("the server has no kind {text:?}"), hint)
        })
    }

    /// A kind as an object or an owner reference names it; none if the server does not serve it.
    pub async fn kind_of(&self, api_version: &str, name: &str) -> Result<Option<Kind>, ApiError> {
        if let Some(kind) = Kind::built_in(api_version, name) {
            return Ok(Some(kind));
        }
        Ok(self.kinds_in(api_version).await?.into_iter().map(|served| served.kind).find(|kind| kind.name == name))
    }

    /// Each API version that the server has, and each with each of its kinds, as Helm's `.Capabilities` lists them.
    pub async fn api_versions(&self) -> Result<Vec<String>, ApiError> {
        let kinds = self.served.get_or_try_init(|| self.all_kinds()).await?.iter().map(|served| &served.kind);
        let both = kinds.flat_map(|kind| [kind.api_version.to_string(), format!("{}/{}", kind.api_version, kind.name)]);
        Ok(Vec::from_iter(BTreeSet::from_iter(both)))
    }

    async fn all_kinds(&self) -> Result<Vec<ServedKind>, ApiError> {
        let groups = self.call(&Request::get(Path::fixed("/apis"))).await?;
        let preferred = groups.list(&["groups"]).iter().map(|group| group.text(&["preferredVersion", "groupVersion"]));
        let lists = join_all(["v1"].into_iter().chain(preferred).map(|version| self.kinds_in(version))).await;
        // One broken extension, often metrics, must not hide every other kind.
        Ok(lists.into_iter().flatten().flatten().collect())
    }

    async fn kinds_in(&self, api_version: &str) -> Result<Vec<ServedKind>, ApiError> {
        let list = if_present(self.call(&Request::get(Path::of_version(api_version))).await)?.unwrap_or_default();
        let served = |resource: &Value| ServedKind {
            kind: Kind {
                api_version: api_version.to_owned().into(),
                name: resource.kind().to_owned().into(),
                plural: resource.text(&["name"]).to_owned().into(),
                namespaced: resource["namespaced"] == true,
            },
            short_names: resource.list(&["shortNames"]).iter().map(|name| name.text(&[]).to_owned()).collect(),
        };
        Ok(list.list(&["resources"]).iter().map(served).filter(|served| !served.kind.plural.contains('/')).collect())
    }
}
