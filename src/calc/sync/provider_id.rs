//! What a node's `spec.providerID` says about its machine.

pub const ALIBABA: &str = "alicloud";
pub const AWS: &str = "aws";
pub const AZURE: &str = "azure";
pub const GCE: &str = "gce";
/// The provider of a machine that has no provider ID, or one with no scheme.
pub const NO_PROVIDER: &str = "";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProviderId {
    pub provider: String,
    /// This is the same for every spelling of one machine's ID.
    pub key: String,
    /// What one listing command covers, if the ID says: a GCE project, or an Azure subscription or scale set.
    pub scope: String,
    pub region: Option<String>,
}

impl ProviderId {
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let (scheme, rest) = text.split_once("://").unwrap_or((NO_PROVIDER, text));
        let known = match scheme {
            NO_PROVIDER => alibaba(rest).or_else(|| aws(rest).filter(|id| id.key == rest)),
            ALIBABA => alibaba(rest),
            AWS => aws(rest),
            GCE => gce(rest),
            AZURE => Some(azure(rest)),
            _ => None,
        };
        if known.is_some() {
            return known;
        }
        // A malformed ID of a known cloud gets a unique scope, so that no listing covers it.
        let scope = if matches!(scheme, ALIBABA | AWS | GCE) { text } else { "" };
        Some(Self { provider: scheme.into(), key: text.into(), scope: scope.into(), region: None })
    }

    /// Whether both IDs name the same machine. A listed ID without a GCE project matches any project.
    pub fn names(&self, listed: &Self) -> bool {
        self.provider == listed.provider
            && self.key == listed.key
            && (listed.scope.is_empty() || self.scope == listed.scope)
    }
}

/// Whether the text looks like a region. Such text is safe as part of a host name.
pub fn is_region(text: &str) -> bool {
    (1..=40).contains(&text.len()) && text.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-')
}

/// Returns `us-west-2` for `us-west-2a`, and also for the local zone `us-west-2-lax-1a`.
pub fn aws_region(zone: &str) -> Option<&str> {
    let number = zone.find(|c: char| c.is_ascii_digit())?;
    let end = zone[number..].find(|c: char| !c.is_ascii_digit()).map_or(zone.len(), |length| number + length);
    Some(&zone[..end])
}

pub fn gce_region(zone: &str) -> Option<&str> {
    zone.rsplit_once('-').map(|(region, _)| region)
}

fn alibaba(rest: &str) -> Option<ProviderId> {
    let (region, id) = rest.split_once('.').filter(|(region, id)| is_region(region) && id.starts_with("i-"))?;
    Some(ProviderId { provider: ALIBABA.into(), key: id.into(), scope: String::new(), region: Some(region.into()) })
}

/// Upstream: cloud-provider-aws's `KubernetesInstanceID.MapToAWSInstanceID`.
fn aws(rest: &str) -> Option<ProviderId> {
    let mut parts = rest.rsplit('/');
    let id = parts.next().filter(|id| id.starts_with("i-"))?;
    let region = parts.next().and_then(aws_region).map(str::to_owned);
    Some(ProviderId { provider: AWS.into(), key: id.into(), scope: String::new(), region })
}

fn gce(rest: &str) -> Option<ProviderId> {
    let (project, key) = rest.split_once('/')?;
    let region = gce_region(key.split_once('/')?.0).map(str::to_owned);
    Some(ProviderId { provider: GCE.into(), key: key.into(), scope: project.into(), region })
}

fn azure(rest: &str) -> ProviderId {
    let key = rest.trim_start_matches('/').to_lowercase();
    let end = if key.contains("/virtualmachinescalesets/") { "/virtualmachines/" } else { "/resourcegroups/" };
    let scope = key.split(end).next().unwrap_or_default().to_owned();
    ProviderId { provider: AZURE.into(), key, scope, region: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spellings_of_one_machine_name_each_other() {
        let vm = "azure:///subscriptions/s/resourceGroups/RG/providers/Microsoft.Compute/virtualMachines/a";
        for (node, listed, same) in [
            ("cn-hangzhou.i-1", "alicloud://cn-hangzhou.i-1", true),
            ("cn-hangzhou.i-12", "cn-hangzhou.i-1", false),
            ("aws:////i-1", "aws:///us-east-1a/i-1", true),
            ("i-1", "aws:///us-east-1a/i-1", true),
            ("cn-hangzhou.i-1", "aws:///us-east-1a/i-1", false),
            ("gce://p/us-east1-b/a", "gce://p/us-east1-b/a", true),
            ("gce://p/us-east1-b/a", "gce:///us-east1-b/a", true),
            ("gce://p/us-east1-b/a", "gce://q/us-east1-b/a", false),
            ("gce://p/us-east1-b/a", "gce://p/us-east1-c/a", false),
            (&vm.to_lowercase(), vm, true),
            ("metal://a", "metal://a", true),
            ("metal://a", "metal://A", false),
        ] {
            let names = ProviderId::parse(node).unwrap().names(&ProviderId::parse(listed).unwrap());
            assert_eq!(names, same, "{node} and {listed}");
        }
    }

    #[test]
    fn the_region_is_read_where_the_id_has_one() {
        for (id, region) in [
            ("cn-hangzhou.i-1", Some("cn-hangzhou")),
            ("alicloud://example.com/x.i-1", None),
            ("aws:///us-gov-west-1a/i-1", Some("us-gov-west-1")),
            ("aws:///us-west-2-lax-1a/i-1", Some("us-west-2")),
            ("aws:////i-1", None),
            ("gce://p/europe-west4-a/n", Some("europe-west4")),
        ] {
            assert_eq!(ProviderId::parse(id).unwrap().region.as_deref(), region, "{id}");
        }
    }
}
