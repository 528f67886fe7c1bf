//! One instance in the JSON of each cloud. Every field but the ID may be missing or null.

use std::net::IpAddr;

use serde_json::Value;

use crate::calc::sync::instance::{INSTANCE_TYPE, Instance, REGION, State, ZONE};
use crate::calc::sync::provider_id::{aws_region, gce_region, is_region};
use crate::model::object::Json;

pub const ALIBABA_CLUSTER_TAG: &str = "ack.aliyun.com";

/// Reads one instance. An error names the field that the item lacks.
pub type Reader = fn(&Value) -> Result<Instance, &'static str>;

/// Recognises the vendor of an item by its fields, because a tool like jq may have removed the wrapper.
pub fn recognise(item: &Value) -> Option<Reader> {
    let has = |keys: &[&str]| keys.iter().any(|key| item.get(key).is_some());
    let reader: Reader = if has(&["InstanceId"]) && has(&["RegionId", "ZoneId", "VpcAttributes"]) {
        alibaba
    } else if has(&["InstanceId"]) && (has(&["Placement"]) || item.at(&["State"]).is_object()) {
        aws
    } else if item.kind() == "compute#instance"
        || has(&["selfLink", "networkInterfaces"])
        || item.text(&["zone"]).contains("zones/")
    {
        gce
    } else if item.text(&["id"]).to_lowercase().starts_with("/subscriptions/") {
        azure
    } else {
        return None;
    };
    Some(reader)
}

pub fn alibaba(item: &Value) -> Result<Instance, &'static str> {
    let id = Some(item.text(&["InstanceId"])).filter(|id| id.starts_with("i-")).ok_or("an InstanceId")?;
    let zone = item.text(&["ZoneId"]);
    // Zones are spelled `cn-hangzhou-h` and `eu-central-1a`.
    let of_zone = || zone.trim_end_matches(|c: char| c.is_ascii_lowercase()).trim_end_matches('-');
    let region = Some(item["RegionId"].as_str().unwrap_or_else(of_zone))
        .filter(|region| is_region(region))
        .ok_or("a RegionId")?;
    let tag = |key| tag(item.list(&["Tags", "Tag"]), ["TagKey", "TagValue"], key);
    let primary = item.list(&["NetworkInterfaces", "NetworkInterface"]).iter().find(|nic| nic["Type"] == "Primary");
    let of_primary = |path, field| primary.into_iter().flat_map(move |nic| nic.list(path)).map(move |set| &set[field]);
    let secondary = of_primary(&["PrivateIpSets", "PrivateIpSet"], "PrivateIpAddress");
    let ipv6 = of_primary(&["Ipv6Sets", "Ipv6Set"], "Ipv6Address");
    let private = item.list(&["VpcAttributes", "PrivateIpAddress", "IpAddress"]);
    let public = item.list(&["PublicIpAddress", "IpAddress"]);
    let mut instance = Instance {
        name: id.into(),
        provider_id: format!("{region}.{id}"),
        state: if matches!(item.text(&["Status"]), "Stopping" | "Stopped") { State::Stopped } else { State::Running },
        internal_ips: ips(item.list(&["InnerIpAddress", "IpAddress"]).iter().chain(private)),
        spare_ips: ips(secondary.chain(ipv6)),
        external_ips: Some(ips(public.iter().chain([item.at(&["EipAddress", "IpAddress"])]))),
        network: item.text(&["VpcAttributes", "VpcId"]).into(),
        clusters: present([tag(ALIBABA_CLUSTER_TAG)]),
        launched: item.text(&["CreationTime"]).parse().ok(),
        ..with_type_and_location(item.text(&["InstanceType"]), zone, region)
    };
    instance.set_label("node.alibabacloud.com/instance-charge-type", item.text(&["InstanceChargeType"]));
    instance.set_label("node.alibabacloud.com/spot-strategy", item.text(&["SpotStrategy"]));
    instance.set_label("node.alibabacloud.com/nodepool-id", tag("ack.alibabacloud.com/nodepool-id"));
    Ok(instance)
}

pub fn aws(item: &Value) -> Result<Instance, &'static str> {
    let id = Some(item.text(&["InstanceId"])).filter(|id| id.starts_with("i-")).ok_or("an InstanceId")?;
    let (zone, tags) = (item.text(&["Placement", "AvailabilityZone"]), item.list(&["Tags"]));
    let tag = |key| tag(tags, ["Key", "Value"], key);
    let interfaces = || item.list(&["NetworkInterfaces"]).iter();
    let secondary =
        interfaces().flat_map(|nic| nic.list(&["PrivateIpAddresses"])).map(|entry| &entry["PrivateIpAddress"]);
    let ipv6 = interfaces().flat_map(|nic| nic.list(&["Ipv6Addresses"])).map(|entry| &entry["Ipv6Address"]);
    let owners = tags.iter().filter_map(|tag| tag.text(&["Key"]).strip_prefix("kubernetes.io/cluster/"));
    let mut instance = Instance {
        name: id.into(),
        provider_id: format!("aws:///{zone}/{id}"),
        state: match item.text(&["State", "Name"]) {
            "terminated" => State::Terminated,
            "stopping" | "stopped" | "shutting-down" => State::Stopped,
            _ => State::Running,
        },
        internal_ips: ips([&item["PrivateIpAddress"]]),
        spare_ips: ips(secondary.chain(ipv6)),
        external_ips: Some(ips([&item["PublicIpAddress"]])),
        network: item.text(&["VpcId"]).into(),
        clusters: present(owners.chain([tag("eks:cluster-name")])),
        launched: item.text(&["LaunchTime"]).parse().ok(),
        ..with_type_and_location(item.text(&["InstanceType"]), zone, aws_region(zone).unwrap_or_default())
    };
    let (karpenter, kops) = (tag("karpenter.sh/nodepool"), tag("kops.k8s.io/instancegroup"));
    instance.set_label("eks.amazonaws.com/nodegroup", tag("eks:nodegroup-name"));
    instance.set_label("karpenter.sh/nodepool", karpenter);
    instance.set_label("kops.k8s.io/instancegroup", kops);
    let (eks_name, karpenter_name) = match item.text(&["InstanceLifecycle"]) {
        "spot" => ("SPOT", "spot"),
        "capacity-block" => ("CAPACITY_BLOCK", "reserved"),
        _ => ("ON_DEMAND", "on-demand"),
    };
    if !karpenter.is_empty() {
        instance.set_label("karpenter.sh/capacity-type", karpenter_name);
    } else if !kops.is_empty() {
        instance.set_flag("node-role.kubernetes.io/spot-worker", "true", eks_name == "SPOT");
    } else {
        instance.set_label("eks.amazonaws.com/capacityType", eks_name);
    }
    Ok(instance)
}

fn gce(item: &Value) -> Result<Instance, &'static str> {
    let name = item["name"].as_str().ok_or("a name")?;
    let link = |part| ["selfLink", "zone", "machineType"].iter().find_map(|key| after(item.text(&[key]), part));
    let zone = Some(last(item.text(&["zone"]))).filter(|zone| !zone.is_empty()).or(link("zones")).ok_or("a zone")?;
    if item.get("selfLink").is_some() && after(item.text(&["selfLink"]), "instances").is_none() {
        return Err("the selfLink of an instance");
    }
    let interfaces = item.list(&["networkInterfaces"]);
    let public = interfaces.iter().flat_map(|nic| nic.list(&["accessConfigs"])).map(|config| &config["natIP"]);
    let mut instance = Instance {
        name: name.into(),
        provider_id: format!("gce://{}/{zone}/{name}", link("projects").unwrap_or_default()),
        state: match item.text(&["status"]) {
            // A TERMINATED instance can be started again; a deleted one is not listed.
            "STOPPING" | "STOPPED" | "SUSPENDING" | "SUSPENDED" | "TERMINATED" => State::Stopped,
            _ => State::Running,
        },
        internal_ips: ips(interfaces.iter().map(|nic| &nic["networkIP"])),
        spare_ips: ips(interfaces.iter().map(|nic| &nic["ipv6Address"])),
        external_ips: Some(ips(public)),
        network: interfaces.first().map_or("", |nic| nic.text(&["network"])).into(),
        clusters: present([item.text(&["labels", "goog-k8s-cluster-name"])]),
        launched: item.text(&["creationTimestamp"]).parse().ok(),
        ..with_type_and_location(last(item.text(&["machineType"])), zone, gce_region(zone).unwrap_or_default())
    };
    instance.set_label("cloud.google.com/gke-nodepool", item.text(&["labels", "goog-k8s-node-pool-name"]));
    if let Some(scheduling) = item.get("scheduling").filter(|scheduling| scheduling.is_object()) {
        let spot = scheduling["provisioningModel"] == "SPOT";
        instance.set_flag("cloud.google.com/gke-spot", "true", spot);
        instance.set_flag("cloud.google.com/gke-preemptible", "true", !spot && scheduling["preemptible"] == true);
    }
    Ok(instance)
}

fn azure(item: &Value) -> Result<Instance, &'static str> {
    let id = item.text(&["id"]);
    after(id, "virtualMachines").ok_or("the id of a virtual machine")?;
    let (region, group) = (item.text(&["location"]).to_lowercase(), after(id, "resourceGroups").unwrap_or_default());
    let zone = item.list(&["zones"]).first().and_then(Value::as_str).filter(|_| !region.is_empty());
    let zone = zone.map(|number| format!("{region}-{number}")).unwrap_or_default();
    let first = |paths: [&[&str]; 2]| paths.iter().find_map(|path| item.at(path).as_str()).unwrap_or_default();
    let pool = first([&["tags", "aks-managed-poolName"], &["tags", "poolName"]]);
    let power = item.text(&["powerState"]).to_lowercase();
    let (internal_ips, spare_ips) = ips([&item["privateIps"]]).into_iter().partition(IpAddr::is_ipv4);
    let mut instance = Instance {
        name: item["name"].as_str().unwrap_or(last(id)).into(),
        // Upstream: cloud-provider-azure's `ConvertResourceGroupNameToLower`.
        provider_id: format!(
            "azure://{}",
            id.replacen(&format!("/{group}/"), &format!("/{}/", group.to_lowercase()), 1)
        ),
        state: if power.contains("stop") || power.contains("dealloc") { State::Stopped } else { State::Running },
        internal_ips,
        spare_ips,
        external_ips: item["publicIps"].is_string().then(|| ips([&item["publicIps"]])),
        // AKS gives each cluster's machines a resource group of their own.
        clusters: if pool.is_empty() { Vec::new() } else { vec![group.to_lowercase()] },
        launched: item.text(&["timeCreated"]).parse().ok(),
        ..with_type_and_location(first([&["hardwareProfile", "vmSize"], &["sku", "name"]]), &zone, &region)
    };
    instance.set_label("kubernetes.azure.com/agentpool", pool);
    if let Some(priority) = item["priority"].as_str() {
        instance.set_flag("kubernetes.azure.com/scalesetpriority", "spot", priority != "Regular");
    }
    Ok(instance)
}

fn with_type_and_location(instance_type: &str, zone: &str, region: &str) -> Instance {
    let mut instance = Instance::default();
    for (key, value) in [(INSTANCE_TYPE, instance_type), (ZONE, zone), (REGION, region)] {
        instance.set_label(key, value);
    }
    instance
}

fn tag<'a>(tags: &'a [Value], [key_field, value_field]: [&str; 2], key: &str) -> &'a str {
    tags.iter().find(|tag| tag.text(&[key_field]) == key).map_or("", |tag| tag.text(&[value_field]))
}

fn ips<'a>(fields: impl IntoIterator<Item = &'a Value>) -> Vec<IpAddr> {
    let texts = fields.into_iter().filter_map(Value::as_str).flat_map(|text| text.split(','));
    texts.filter_map(|text| text.trim().parse().ok()).collect()
}

fn present<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

fn last(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Returns the segment of a path that follows `name`.
fn after<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    path.split('/').skip_while(|segment| !segment.eq_ignore_ascii_case(name)).nth(1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(item: Value) -> Instance {
        recognise(&item).unwrap()(&item).unwrap()
    }

    #[test]
    fn only_a_machine_that_cannot_come_back_is_terminated() {
        let vm = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/a";
        for (item, state) in [
            (json!({"InstanceId": "i-1", "State": {"Name": "terminated"}}), State::Terminated),
            (json!({"InstanceId": "i-1", "State": {"Name": "shutting-down"}}), State::Stopped),
            (json!({"InstanceId": "i-1", "Placement": null, "State": null, "Tags": null}), State::Running),
            (json!({"InstanceId": "i-1", "ZoneId": "cn-hangzhou-h", "Status": "Stopped"}), State::Stopped),
            (json!({"name": "a", "zone": "zones/us-east1-b", "status": "TERMINATED"}), State::Stopped),
            (json!({"id": vm, "powerState": "VM deallocated"}), State::Stopped),
        ] {
            assert_eq!(read(item.clone()).state, state, "{item}");
        }
    }

    #[test]
    fn the_network_is_read_where_the_listing_has_it() {
        for item in [
            json!({"InstanceId": "i-1", "Placement": {}, "VpcId": "prod"}),
            json!({"InstanceId": "i-1", "RegionId": "cn-beijing", "VpcAttributes": {"VpcId": "prod"}}),
            json!({"name": "a", "zone": "us-east1-b", "networkInterfaces": [{"network": "prod"}]}),
        ] {
            assert_eq!(read(item.clone()).network, "prod", "{item}");
        }
    }

    #[test]
    fn a_spot_instance_on_aws_is_labelled_as_its_manager_would() {
        for (tag, key, value) in [
            ("eks:nodegroup-name", "eks.amazonaws.com/capacityType", "SPOT"),
            ("karpenter.sh/nodepool", "karpenter.sh/capacity-type", "spot"),
            ("kops.k8s.io/instancegroup", "node-role.kubernetes.io/spot-worker", "true"),
        ] {
            let tags = json!([{"Key": tag, "Value": "a"}]);
            let instance =
                read(json!({"InstanceId": "i-1", "Placement": {}, "InstanceLifecycle": "spot", "Tags": tags}));
            assert_eq!((instance.label(key), instance.labels.len()), (Some(value), 2), "{tag}");
        }
    }

    #[test]
    fn a_scale_set_member_has_a_size_but_no_addresses() {
        let id =
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/a/virtualMachines/0";
        let instance = read(json!({"id": id, "sku": {"name": "Standard_D2s_v3"}, "hardwareProfile": {"vmSize": null}}));
        assert_eq!((instance.label(INSTANCE_TYPE), &instance.external_ips), (Some("Standard_D2s_v3"), &None));
    }
}
