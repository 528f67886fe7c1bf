//! Where the instances come from, and the rules that the flags give.

use std::borrow::Cow;

use anyhow::Result;
use jiff::Timestamp;

use crate::calc::sync::instance::Listing;
use crate::calc::sync::plan::Rules;
use crate::cli::sync::{Provider, SyncArgs};
use crate::cloud;
use crate::model::node::Node;

pub struct Instances<'a> {
    pub args: &'a SyncArgs,
    /// What the files of `--instances` list.
    pub files: &'a Listing,
}

impl Instances<'_> {
    /// A provider is asked again each time.
    pub async fn list(&self, nodes: &[Node]) -> Result<Cow<'_, Listing>> {
        Ok(match self.args.provider {
            Some(Provider::Alibaba) => Cow::Owned(cloud::ecs::list(&self.args.ecs, nodes).await?),
            None if self.args.instances.is_empty() => Cow::Owned(cloud::demo::listing(nodes)),
            None => Cow::Borrowed(self.files),
        })
    }

    pub fn rules(&self) -> Rules<'_> {
        let SyncArgs { selector, prune, max_deletes, assume_current, .. } = self.args;
        Rules {
            selector,
            prune: *prune,
            max_deletes: *max_deletes,
            assumes_current: *assume_current,
            now: Timestamp::now(),
        }
    }
}
