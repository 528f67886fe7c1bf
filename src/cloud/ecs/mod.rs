//! Asks Alibaba Cloud's ECS for the instances behind a cluster's nodes.

mod client;
mod credentials;
mod sign;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use self::client::Client;
use self::sign::{Parameters, parameters};
use super::files::each_once;
use super::vendors::ALIBABA_CLUSTER_TAG;
use crate::calc::sync::instance::{Instance, Listing};
use crate::calc::sync::join::{exclusion, identifying_ips};
use crate::calc::sync::provider_id::{ALIBABA, ProviderId, is_region};
use crate::error::problem;
use crate::model::node::Node;
use crate::output::progress::Progress;

const BATCH: usize = 50;
const CALLS_AT_ONCE: usize = 4;

#[derive(clap::Args)]
#[group(requires = "provider", conflicts_with = "instances")]
#[command(next_help_heading = "Alibaba Cloud")]
pub struct EcsArgs {
    /// A region to search, besides those in the nodes' provider IDs; repeatable
    #[arg(long)]
    pub region: Vec<String>,
    /// The profile of the aliyun command line whose access key to use
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// The ECS host to call instead of each region's own [default: $ECS_ENDPOINT]
    #[arg(long, value_name = "HOST")]
    pub endpoint: Option<String>,
}

/// Returns the whole listing or an error. The credentials are read on each call, because a token can expire.
pub async fn list(args: &EcsArgs, nodes: &[Node]) -> Result<Listing> {
    let (credentials, default_region) = credentials::resolve(args.profile.as_deref())?;
    let endpoint = args.endpoint.clone().or_else(|| credentials::variable("ECS_ENDPOINT"));
    let (mut regions, ips) = ids_and_ips(nodes);
    let (ipv4, ipv6): (Vec<_>, Vec<_>) = ips.into_iter().partition(IpAddr::is_ipv4);
    let extra = if args.region.is_empty() { default_region.as_slice() } else { args.region.as_slice() };
    for region in extra {
        if !is_region(region) {
            return Err(problem(format!("{region:?} is not a region"), "write one like cn-hangzhou"));
        }
        regions.entry(region.clone()).or_default();
    }
    if regions.is_empty() {
        return Err(problem("no node's provider ID names an Alibaba Cloud region", "pass --region"));
    }

    let mut instances = Vec::new();
    for (region, ids) in &regions {
        let endpoint = client::endpoint(&endpoint.clone().unwrap_or_else(|| client::default_endpoint(region)))?;
        let client = Client::new(endpoint, region, &credentials)?;
        let by_id = ids.chunks(BATCH).map(|ids| parameters([("InstanceIds", &json!(ids).to_string())]));
        let by_ipv4 = ipv4
            .chunks(BATCH)
            .map(|ips| parameters([("PrivateIpAddresses", &json!(ips).to_string()), ("InstanceNetworkType", "vpc")]));
        let by_ipv6 = ipv6
            .chunks(BATCH)
            .map(|ips| (1..).zip(ips).map(|(number, ip)| (format!("Ipv6Address.{number}"), ip.to_string())).collect());
        let found = describe_all(&client, by_id.chain(by_ipv4).chain(by_ipv6).collect()).await?;
        // Instances that never joined the cluster can only be found by its tag.
        let clusters: BTreeSet<_> = found.iter().flat_map(|instance| instance.clusters.clone()).collect();
        let by_tag = |name: String| parameters([("Tag.1.Key", ALIBABA_CLUSTER_TAG), ("Tag.1.Value", &name)]);
        instances.extend(found);
        instances.extend(describe_all(&client, clusters.into_iter().map(by_tag).collect()).await?);
    }
    let empty = "ECS lists no instance, as it does for a key without ecs:DescribeInstances";
    Ok(Listing {
        why_incomplete: instances.is_empty().then(|| empty.into()),
        instances: each_once(instances),
        made: Vec::new(),
    })
}

/// Returns the instance IDs in each region, and the addresses of the nodes that have no provider ID.
fn ids_and_ips(nodes: &[Node]) -> (BTreeMap<String, Vec<String>>, Vec<IpAddr>) {
    let (mut regions, mut ips) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for node in nodes.iter().filter(|node| exclusion(node).is_none()) {
        match ProviderId::parse(&node.provider_id) {
            Some(ProviderId { provider, key, region: Some(region), .. }) if provider == ALIBABA => {
                regions.entry(region).or_default().push(key);
            }
            Some(_) => {}
            None => ips.extend(identifying_ips(node)),
        }
    }
    (regions, ips)
}

async fn describe_all(client: &Client<'_>, filters: Vec<Parameters>) -> Result<Vec<Instance>> {
    let (mut progress, mut instances) = (Progress::new("instances from ECS"), Vec::new());
    let mut answers = stream::iter(filters).map(|filter| client.describe(filter)).buffered(CALLS_AT_ONCE);
    while let Some(answer) = answers.try_next().await? {
        instances.extend(answer);
        progress.set(instances.len(), None);
    }
    Ok(instances)
}
