//! Whether a listing is new enough to decide about a node. Addresses and names are reused, so an older one may describe
//! an earlier machine.

use jiff::{SignedDuration, Timestamp};

use super::instance::{Instance, Listing, Made};
use super::join::{Link, MatchedBy};
use crate::model::node::Node;

/// A cloud's machine registers its node within this time of its launch.
const TIME_TO_JOIN: SignedDuration = SignedDuration::from_mins(20);
const OLDER: &str = "the listing is older than the node; save it again, or pass --assume-current";
const UNDATED: &str = "a piped listing may be older than the node; pass a new file, or --assume-current";

pub struct Age<'a> {
    listing: &'a Listing,
    /// The time of the latest thing that the listing knows of: a launch, or a node that it has by its ID.
    knows_of: Option<Timestamp>,
    is_assumed_current: bool,
}

impl<'a> Age<'a> {
    pub fn new(nodes: &[Node], links: &[Link], listing: &'a Listing, is_assumed_current: bool) -> Self {
        let known = nodes.iter().zip(links).filter(|(_, link)| matches!(link, Link::Found(_, MatchedBy::ProviderId)));
        let launches = listing.instances.iter().map(|instance| instance.launched);
        let knows_of = known.map(|(node, _)| node.created).chain(launches).flatten().max();
        Self { listing, knows_of, is_assumed_current }
    }

    /// A listing without a date may correct labels and addresses. A provider ID can never be changed, so it needs more.
    pub fn allows_update(&self, node: &Node, instance: &Instance, sets_provider_id: bool) -> Result<(), String> {
        let Some(created) = node.created else { return Ok(()) };
        let is_its_launch = instance.launched.is_some_and(|launched| created.duration_since(launched) <= TIME_TO_JOIN);
        match instance.listed {
            Made::Unknown if !sets_provider_id || is_its_launch => Ok(()),
            made => self.check(made, created),
        }
    }

    pub fn allows_deletion(&self, node: &Node, silent_since: Timestamp) -> Result<(), String> {
        let first_seen = node.created.map_or(silent_since, |created| created.min(silent_since));
        self.listing.made.iter().try_for_each(|made| self.check(*made, first_seen))
    }

    fn check(&self, made: Made, first_seen: Timestamp) -> Result<(), String> {
        match made {
            _ if self.is_assumed_current => Ok(()),
            Made::At(saved) if saved < first_seen => Err(OLDER.into()),
            Made::Unknown if self.knows_of.is_none_or(|latest| latest <= first_seen) => Err(UNDATED.into()),
            Made::At(_) | Made::Unknown | Made::Now => Ok(()),
        }
    }
}
