//! The protobuf field numbers of what the model keeps (upstream: `generated.proto` of core/v1 and meta/v1).

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::page::PageMeta;
use super::wire::{Fault, Field, Merge};
use crate::model::affinity::*;
use crate::model::node::*;
use crate::model::object::{Condition, Meta, Owner};
use crate::model::pod::*;
use crate::model::pod_spec::*;
use crate::model::quantity::Quantity;
use crate::model::resources::{Requirements, Resources};
use crate::model::selector::{Labels, Operator, Requirement, Selector};

/// Every field of a type must be listed, or it does not compile. So a field added for JSON cannot be forgotten here.
macro_rules! messages {
    ($($type:ident { $($number:literal $name:ident),* })*) => {$(
        impl Merge for $type {
            fn merge(&mut self, message: Field<'_>) -> Result<(), Fault> {
                let Self { $($name),* } = self;
                message.each(|number, field| match number {
                    $($number => Merge::merge($name, field),)*
                    _ => Ok(()),
                })
            }
        }
    )*};
}

messages! {
    PageMeta { 2 resource_version, 3 r#continue, 4 remaining_item_count }
    Meta {
        1 name, 3 namespace, 5 uid, 6 resource_version, 7 generation, 8 creation_timestamp, 9 deletion_timestamp,
        11 labels, 12 annotations, 13 owner_references
    }
    Owner { 1 kind, 3 name, 4 uid, 5 api_version, 6 controller }
    Condition { 1 name, 2 status, 4 last_transition_time, 5 reason, 6 message }

    NodeObject { 1 metadata, 2 spec, 3 status }
    NodeSpec { 3 provider_id, 4 unschedulable, 5 taints }
    Taint { 1 key, 2 value, 3 effect }
    NodeStatus { 1 capacity, 2 allocatable, 4 conditions, 5 addresses, 6 daemon_endpoints, 7 node_info, 8 images }
    Address { 1 kind, 2 address }
    DaemonEndpoints { 1 kubelet_endpoint }
    Endpoint { 1 port }
    SystemInfo {
        4 kernel_version, 5 os_image, 6 container_runtime_version, 7 kubelet_version, 9 operating_system,
        10 architecture
    }
    Image { 1 names, 2 size_bytes }

    PodObject { 1 metadata, 2 spec, 3 status }
    PodSpec {
        1 volumes, 2 containers, 4 termination_grace_period_seconds, 7 node_selector, 10 node_name, 11 host_network,
        18 affinity, 19 scheduler_name, 20 init_containers, 22 tolerations, 24 priority_class_name, 25 priority,
        32 overhead, 33 topology_spread_constraints, 38 scheduling_gates, 39 resource_claims, 40 resources
    }
    Container { 1 name, 2 image, 6 ports, 8 resources, 24 restart_policy }
    Port { 2 host_port, 3 container_port, 4 protocol, 5 host_ip }
    Requirements { 1 limits, 2 requests }
    Named { 1 name }
    EmptyDir { 1 medium }
    ClaimSource { 1 claim_name }
    Toleration { 1 key, 2 operator, 3 value, 4 effect }
    Affinity { 1 node_affinity, 2 pod_affinity, 3 pod_anti_affinity }
    NodeAffinity { 1 required, 2 preferred }
    NodeSelector { 1 terms }
    NodeTerm { 1 match_expressions, 2 match_fields }
    PreferredNodeTerm { 1 weight, 2 preference }
    PodAffinity { 1 required, 2 preferred }
    PreferredPodTerm { 1 weight, 2 term }
    PodTerm {
        1 label_selector, 2 namespaces, 3 topology_key, 4 namespace_selector, 5 match_label_keys,
        6 mismatch_label_keys
    }
    Selector { 1 match_labels, 2 match_expressions }
    Requirement { 1 key, 2 operator, 3 values }
    SpreadConstraint {
        1 max_skew, 2 topology_key, 3 when_unsatisfiable, 4 label_selector, 5 min_domains, 6 node_affinity_policy,
        7 node_taints_policy, 8 match_label_keys
    }
    PodStatus {
        1 phase, 2 conditions, 7 start_time, 8 container_statuses, 10 init_container_statuses, 11 nominated_node_name
    }
    ContainerStatus { 1 name, 2 state, 3 last_state, 5 restart_count, 10 allocated_resources, 11 resources }
    ContainerState { 1 waiting, 3 terminated }
    Terminated { 1 exit_code, 3 reason, 6 finished_at }
    Waiting { 1 reason }
}

/// In protobuf the volume's source is a nested message. In JSON its fields are inline.
impl Merge for Volume {
    fn merge(&mut self, message: Field<'_>) -> Result<(), Fault> {
        let Self {
            name,
            host_path,
            empty_dir,
            gce_persistent_disk,
            aws_elastic_block_store,
            iscsi,
            persistent_volume_claim,
            rbd,
            csi,
            ephemeral,
        } = self;
        message.each(|number, field| match number {
            1 => name.merge(field),
            2 => field.each(|number, source| match number {
                1 => host_path.merge(source),
                2 => empty_dir.merge(source),
                3 => gce_persistent_disk.merge(source),
                4 => aws_elastic_block_store.merge(source),
                8 => iscsi.merge(source),
                10 => persistent_volume_claim.merge(source),
                11 => rbd.merge(source),
                28 => csi.merge(source),
                29 => ephemeral.merge(source),
                _ => Ok(()),
            }),
            _ => Ok(()),
        })
    }
}

macro_rules! scalars {
    ($($type:ty = |$field:pat_param| $value:expr;)*) => {$(
        impl Merge for $type {
            fn merge(&mut self, $field: Field<'_>) -> Result<(), Fault> {
                *self = $value;
                Ok(())
            }
        }
    )*};
}

scalars! {
    String = |field| field.text()?.into_owned();
    bool = |field| field.number()? != 0;
    i32 = |field| field.number()? as i32;
    i64 = |field| field.number()? as i64;
    Present = |_| Present(true);
    Operator = |field| named(&field.text()?).unwrap_or(Operator::Unknown);
    Phase = |field| Some(field.text()?).filter(|name| !name.is_empty()).and_then(|name| named(&name)).unwrap_or_default();
    Quantity = |field| part(field, 1)?.map_or(Ok(Quantity::ZERO), quantity)?;
    // The zero time is an empty message.
    Option<Timestamp> = |field| part(field, 1)?.map(time).transpose()?;
}

fn named<'a, T: Deserialize<'a>>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).ok()
}

fn quantity(text: Field<'_>) -> Result<Quantity, Fault> {
    text.text()?.parse().map_err(|_| Fault::Malformed("a malformed quantity"))
}

fn time(seconds: Field<'_>) -> Result<Timestamp, Fault> {
    Timestamp::from_second(seconds.number()? as i64).map_err(|_| Fault::Malformed("a time out of range"))
}

fn part(message: Field<'_>, wanted: u64) -> Result<Option<Field<'_>>, Fault> {
    let mut found = None;
    message.each(|number, field| {
        if number == wanted {
            found = Some(field);
        }
        Ok(())
    })?;
    Ok(found)
}

fn map_entry<T: Merge + Default>(entry: Field<'_>) -> Result<(String, T), Fault> {
    let (mut key, mut value) = (String::new(), T::default());
    entry.each(|number, field| match number {
        1 => key.merge(field),
        2 => value.merge(field),
        _ => Ok(()),
    })?;
    Ok((key, value))
}

impl Merge for Labels {
    fn merge(&mut self, entry: Field<'_>) -> Result<(), Fault> {
        map_entry(entry).map(|entry| self.extend([entry]))
    }
}

impl Merge for Resources {
    fn merge(&mut self, entry: Field<'_>) -> Result<(), Fault> {
        map_entry(entry).map(|(resource, quantity)| self.set(&resource, quantity))
    }
}

impl<T: Merge + Default> Merge for Vec<T> {
    fn merge(&mut self, field: Field<'_>) -> Result<(), Fault> {
        field.decode().map(|item| self.push(item))
    }
}

impl Merge for Vec<Requirement> {
    fn merge(&mut self, field: Field<'_>) -> Result<(), Fault> {
        let mut requirement = Requirement::new::<&str>("", Operator::Unknown, []);
        requirement.merge(field).map(|()| self.push(requirement))
    }
}

macro_rules! optional {
    ($($type:ty),*) => {$(
        impl Merge for Option<$type> {
            fn merge(&mut self, field: Field<'_>) -> Result<(), Fault> {
                self.get_or_insert_default().merge(field)
            }
        }
    )*};
}

optional!(i32, i64, String, ClaimSource, EmptyDir, NodeSelector, Requirements, Selector, Terminated, Waiting);
