//! The permissions that each command needs.

use serde::Serialize;

use crate::calc::agent::installed::node_autoscalers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// A kind without namespaces, or all namespaces at once.
    Cluster,
    /// The namespace that the command works in.
    Namespace,
}

/// Allows each of the verbs on each of the resources, as a rule of a Role does.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub scope: Scope,
    pub verbs: &'static [&'static str],
    /// Empty for the core group.
    pub group: &'static str,
    /// Such as `pods` or `pods/eviction`.
    pub resources: &'static [&'static str],
    /// The one object that it is limited to, if it is.
    pub name: Option<&'static str>,
    /// If the command can run without this rule, this names what is lost.
    pub only_for: Option<&'static str>,
}

type Words = &'static [&'static str];

const fn cluster(verbs: Words, group: &'static str, resources: Words) -> Rule {
    Rule { scope: Scope::Cluster, verbs, group, resources, name: None, only_for: None }
}

const fn namespace(verbs: Words, group: &'static str, resources: Words) -> Rule {
    Rule { scope: Scope::Namespace, ..cluster(verbs, group, resources) }
}

impl Rule {
    const fn only_for(self, purpose: &'static str) -> Self {
        Self { only_for: Some(purpose), ..self }
    }
}

const GET: Words = &["get"];
const LIST: Words = &["list"];
const APPS: Words = &["daemonsets", "deployments", "replicasets", "statefulsets"];
const BATCH: Words = &["cronjobs", "jobs"];

const NODES: Rule = cluster(LIST, "", &["nodes"]);
const ALL_PODS: Rule = cluster(LIST, "", &["pods"]);
const PODS: Rule = namespace(LIST, "", &["pods"]);
const AGENTS: Rule = namespace(LIST, "apps", &["daemonsets"]);
const REVISIONS: Rule = namespace(LIST, "apps", &["controllerrevisions"]);
/// The Lease ensures that only one run at a time changes an agent.
const LOCK: Rule = namespace(&["get", "create", "patch", "delete"], "coordination.k8s.io", &["leases"]);
const SEE_LOCK: Rule = namespace(GET, "coordination.k8s.io", &["leases"]).only_for("seeing a run under way");
const EVENTS: Rule = namespace(&["create"], "", &["events"]).only_for("events");
const STUCK_EVENTS: Rule = namespace(LIST, "", &["events"]).only_for("why a rollout is stuck");
const ROOM: Rule = ALL_PODS.only_for("the check for room");
const PRIORITIES: Rule = cluster(LIST, "scheduling.k8s.io", &["priorityclasses"]).only_for("the check for room");
const WATCH_NODES: Rule = cluster(&["watch"], "", &["nodes"]).only_for("--watch");

const WRITE_AGENTS: Rule = namespace(&["get", "list", "create", "patch", "delete"], "apps", &["daemonsets"]);
const HAND_OVER_PODS: Rule = namespace(&["list", "patch"], "", &["pods"]);
const CLEAR_REVISIONS: Rule =
    namespace(&["delete"], "apps", &["controllerrevisions"]).only_for("clearing old revisions");

const HISTORY: &str = "the history of sizes";
const SEE_HISTORY: Rule = REVISIONS.only_for(HISTORY);
const WRITE_HISTORY: Rule = namespace(&["create"], "apps", &["controllerrevisions"]).only_for(HISTORY);
const NODE_GROUPS: Rule = Rule {
    name: Some(node_autoscalers::STATUS.1),
    ..cluster(GET, "", &["configmaps"]).only_for("node groups that scale from zero")
};

const LIMITS: Rule = namespace(LIST, "", &["limitranges", "resourcequotas"]);
const AUTOSCALERS: Rule = namespace(LIST, "autoscaling.k8s.io", &["verticalpodautoscalers"]);
const SEE_AUTOSCALERS: Rule = AUTOSCALERS.only_for("naming a VerticalPodAutoscaler");
const RESIZE_PODS: Rule = namespace(&["patch"], "", &["pods/resize"]);
const MEND_PODS: Rule = RESIZE_PODS.only_for("a pod that has another size than its DaemonSet");
const DELETE_PODS: Rule =
    namespace(&["delete"], "", &["pods"]).only_for("replacing a pod that its controller would not");
/// Whoever may write a DaemonSet or a ReplicaSet can have any pod created already.
const TRY_PODS: Rule = namespace(&["create"], "", &["pods"]).only_for("a dry run of the new pods");
const REPLICA_SETS: Rule = namespace(LIST, "apps", &["replicasets"]);
const REPLICATION_CONTROLLERS: Rule = namespace(LIST, "", &["replicationcontrollers"]);

const FIND_STORE: Rule = cluster(LIST, "", &["services"]).only_for("finding Prometheus");
/// This allows a GET to any Service, so a role of the user's own should name the one that is meant.
const REACH_STORE: Rule = cluster(GET, "", &["services/proxy"]).only_for("a Prometheus without a URL");
const SAMPLE_PODS: Rule = namespace(LIST, "metrics.k8s.io", &["pods"]).only_for("sampling metrics-server");

const ADMISSION: &str = "admissionregistration.k8s.io";
const POLICIES: Words = &[
    "mutatingadmissionpolicies",
    "mutatingadmissionpolicybindings",
    "validatingadmissionpolicies",
    "validatingadmissionpolicybindings",
];
const READ_POLICIES: Rule = cluster(GET, ADMISSION, POLICIES);
const SEE_POLICIES: Rule = READ_POLICIES.only_for("an agent that has a policy");
const POLICY_LIMITS: Rule = namespace(LIST, "", &["limitranges"]).only_for("an agent that has a policy");
const SIZE_LIMITS: Rule = namespace(LIST, "", &["limitranges"]).only_for("sizes that a LimitRange allows");
const FIT: &str = "the check that new pods fit";
const DAEMON_SETS: &str = "a DaemonSet";
/// These are no commands. The rules of the first add to those of `apply`, `revert`, `remove` and `status`, and the
/// others' to those of `recommend`. Each is powerful, so it is granted apart.
pub const POLICY_ROLE: &str = "policy";
pub const KUBELETS_ROLE: &str = "kubelets";
pub const STORE_ROLE: &str = "store";

/// deploy/rbac/ is generated from this.
pub const COMMANDS: &[(&str, &[Rule])] = &[
    (
        "recommend",
        &[
            NODES,
            AGENTS,
            PODS,
            FIND_STORE,
            REACH_STORE,
            SAMPLE_PODS,
            SEE_POLICIES,
            SEE_AUTOSCALERS,
            SIZE_LIMITS,
            SEE_HISTORY,
            NODE_GROUPS,
            ROOM,
            PRIORITIES,
            namespace(LIST, "", &["resourcequotas"]).only_for(FIT),
            SEE_LOCK,
        ],
    ),
    ("groups", &[NODES, AGENTS.only_for("a live agent"), SEE_POLICIES]),
    (
        "render",
        &[
            NODES,
            AGENTS.only_for("a live agent"),
            SEE_POLICIES,
            ROOM,
            PRIORITIES,
            PODS.only_for(FIT),
            REVISIONS.only_for(FIT),
            LIMITS.only_for(FIT),
            REPLICA_SETS.only_for(FIT),
            REPLICATION_CONTROLLERS.only_for(FIT),
            SEE_LOCK,
            SEE_AUTOSCALERS,
        ],
    ),
    ("post-render", &[AGENTS, NODES.only_for("a first install"), SEE_POLICIES]),
    (
        "diff",
        &[
            NODES,
            AGENTS,
            PODS.only_for("exact restarts"),
            REVISIONS.only_for("exact restarts"),
            SEE_LOCK,
            namespace(&["create", "patch"], "apps", &["daemonsets"]).only_for("server dry runs"),
            SEE_POLICIES,
            POLICY_LIMITS,
            SEE_AUTOSCALERS,
            NODE_GROUPS,
        ],
    ),
    (
        "apply",
        &[
            NODES,
            WRITE_AGENTS,
            HAND_OVER_PODS,
            REVISIONS,
            LOCK,
            CLEAR_REVISIONS,
            LIMITS,
            TRY_PODS,
            REPLICA_SETS,
            REPLICATION_CONTROLLERS,
            ROOM,
            PRIORITIES,
            EVENTS,
            STUCK_EVENTS,
            WATCH_NODES,
            namespace(&["watch"], "apps", &["daemonsets"]).only_for("--watch"),
            READ_POLICIES,
            AUTOSCALERS,
            MEND_PODS,
            DELETE_PODS,
            WRITE_HISTORY,
            NODE_GROUPS,
        ],
    ),
    (
        "undo",
        &[
            NODES,
            WRITE_AGENTS,
            HAND_OVER_PODS,
            REVISIONS,
            LOCK,
            CLEAR_REVISIONS,
            LIMITS,
            TRY_PODS,
            REPLICA_SETS,
            REPLICATION_CONTROLLERS,
            ROOM,
            PRIORITIES,
            EVENTS,
            STUCK_EVENTS,
            READ_POLICIES,
            AUTOSCALERS,
            MEND_PODS,
            DELETE_PODS,
            WRITE_HISTORY,
        ],
    ),
    ("status", &[NODES, AGENTS, PODS, SEE_HISTORY, SEE_LOCK, SEE_POLICIES, POLICY_LIMITS, SEE_AUTOSCALERS]),
    (
        "restart",
        &[
            NODES,
            namespace(&["get", "list", "patch"], "apps", &["daemonsets"]),
            PODS,
            REVISIONS,
            LOCK,
            LIMITS,
            TRY_PODS,
            ROOM,
            PRIORITIES,
            EVENTS,
            STUCK_EVENTS,
            SEE_POLICIES,
        ],
    ),
    (
        "revert",
        &[
            NODES,
            WRITE_AGENTS,
            HAND_OVER_PODS,
            REVISIONS,
            LOCK,
            CLEAR_REVISIONS,
            LIMITS,
            TRY_PODS,
            REPLICA_SETS,
            REPLICATION_CONTROLLERS,
            ROOM,
            PRIORITIES,
            EVENTS,
            STUCK_EVENTS,
            READ_POLICIES,
            AUTOSCALERS,
            MEND_PODS,
            DELETE_PODS,
        ],
    ),
    (
        "remove",
        &[
            namespace(&["list", "delete"], "apps", &["daemonsets"]),
            PODS,
            LOCK,
            namespace(&["delete"], "", &["pods"]).only_for("an unfinished handover"),
            namespace(&["patch"], "apps", &["daemonsets"]).only_for("an unfinished handover"),
            EVENTS,
            SEE_POLICIES,
            SEE_HISTORY,
            CLEAR_REVISIONS,
        ],
    ),
    (
        "resize",
        &[
            NODES,
            AGENTS,
            PODS,
            RESIZE_PODS,
            LIMITS.only_for("the check against quotas"),
            AUTOSCALERS,
            ROOM,
            PRIORITIES,
            SEE_LOCK,
            WATCH_NODES,
            namespace(&["watch"], "", &["pods"]).only_for("--watch"),
            READ_POLICIES,
        ],
    ),
    (
        POLICY_ROLE,
        &[
            cluster(&["get", "create", "patch", "delete"], ADMISSION, POLICIES).only_for("--via policy and --guard"),
            // The server lets only those write a policy who may read its parameters.
            cluster(&["get", "list"], "", &["limitranges", "nodes"]).only_for("--via policy"),
            RESIZE_PODS.only_for("--via policy"),
            namespace(&["create"], "", &["pods"]).only_for("the dry run that proves a policy"),
        ],
    ),
    (KUBELETS_ROLE, &[cluster(GET, "", &["nodes/proxy"]).only_for("usage without Prometheus")]),
    (
        STORE_ROLE,
        &[
            namespace(LIST, "", &["endpoints", "services"]).only_for("finding a store's pods"),
            namespace(LIST, "discovery.k8s.io", &["endpointslices"]).only_for("finding a store's pods"),
            namespace(GET, "", &["pods/proxy"]).only_for("asking each shard"),
            // A WebSocket is opened by a GET, and newer servers ask for `create` as well.
            namespace(&["get", "create"], "", &["pods/portforward"]).only_for("a store that the proxy cannot reach"),
        ],
    ),
    ("nodes", &[NODES, ALL_PODS, cluster(LIST, "metrics.k8s.io", &["nodes"]).only_for("--usage")]),
    (
        "containers",
        &[
            PODS,
            namespace(LIST, "", &["replicationcontrollers"]).only_for("root controllers"),
            namespace(LIST, "apps", APPS).only_for("root controllers"),
            namespace(LIST, "batch", BATCH).only_for("root controllers"),
            SAMPLE_PODS.only_for("--usage"),
        ],
    ),
    (
        "workloads",
        &[
            namespace(LIST, "", &["limitranges", "replicationcontrollers"]),
            namespace(LIST, "apps", APPS),
            namespace(LIST, "batch", BATCH),
        ],
    ),
    (
        "find-controller",
        &[
            namespace(GET, "", &["pods", "replicationcontrollers"]),
            namespace(GET, "apps", APPS),
            namespace(GET, "batch", BATCH),
        ],
    ),
    (
        "set-resources",
        &[
            namespace(&["get", "patch"], "", &["replicationcontrollers"]),
            namespace(&["get", "patch"], "apps", APPS),
            namespace(&["get", "patch"], "batch", &["cronjobs"]),
            namespace(GET, "", &["pods"]).only_for("naming a pod"),
            namespace(GET, "batch", &["jobs"]).only_for("naming a pod"),
            namespace(LIST, "", &["limitranges"]).only_for("the LimitRange check"),
            namespace(LIST, "autoscaling", &["horizontalpodautoscalers"]).only_for("the autoscaler warning"),
            // An agent that we have sized needs the rules of `apply` too.
            NODES.only_for(DAEMON_SETS),
            AGENTS.only_for(DAEMON_SETS),
            REVISIONS.only_for(DAEMON_SETS),
            HAND_OVER_PODS.only_for(DAEMON_SETS),
            namespace(LIST, "", &["resourcequotas"]).only_for(DAEMON_SETS),
            READ_POLICIES.only_for(DAEMON_SETS),
            AUTOSCALERS.only_for(DAEMON_SETS),
            ROOM,
            PRIORITIES,
            MEND_PODS,
            SEE_LOCK,
            TRY_PODS,
            EVENTS,
            STUCK_EVENTS,
        ],
    ),
    (
        "rebalance",
        &[
            NODES,
            ALL_PODS,
            namespace(LIST, "apps", &["deployments", "replicasets"]),
            namespace(LIST, "policy", &["poddisruptionbudgets"]),
            namespace(&["create"], "", &["pods/eviction"]),
            namespace(&["patch"], "apps", &["replicasets"]),
            namespace(LIST, "", &["resourcequotas"]),
            TRY_PODS,
            namespace(LIST, "", &["services"]).only_for("exact spread scores"),
            namespace(LIST, "", &["persistentvolumeclaims"]).only_for("pods with claims"),
            cluster(LIST, "", &["persistentvolumes"]).only_for("pods with claims"),
            cluster(LIST, "", &["namespaces"]).only_for("namespace selectors"),
        ],
    ),
    (
        "sync-nodes",
        &[
            cluster(&["get", "list", "patch"], "", &["nodes"]),
            cluster(&["patch"], "", &["nodes/status"]),
            cluster(&["delete"], "", &["nodes"]).only_for("--prune"),
            WATCH_NODES,
            cluster(LIST, "apps", &["daemonsets"]).only_for("the check that new labels keep agents running"),
            cluster(&["create"], "", &["events"]).only_for("events"),
        ],
    ),
    ("watch", &[cluster(&["list", "watch"], "", &["nodes"]), namespace(&["list", "watch"], "", &["pods"])]),
    (
        "snapshot",
        &[
            cluster(LIST, "", &["nodes", "pods"]),
            cluster(LIST, "", &["limitranges", "replicationcontrollers"]),
            cluster(LIST, "apps", APPS),
            cluster(LIST, "batch", BATCH),
            cluster(LIST, "", &["namespaces", "persistentvolumeclaims", "persistentvolumes", "services"])
                .only_for("rebalance offline"),
            cluster(LIST, "", &["resourcequotas"]).only_for("rebalance offline"),
            cluster(LIST, "policy", &["poddisruptionbudgets"]).only_for("rebalance offline"),
            cluster(LIST, "storage.k8s.io", &["csinodes"]).only_for("rebalance offline"),
            cluster(LIST, "scheduling.k8s.io", &["priorityclasses"]).only_for("priorities offline"),
            cluster(LIST, "autoscaling", &["horizontalpodautoscalers"]).only_for("the autoscaler warning"),
            cluster(LIST, "metrics.k8s.io", &["nodes"]).only_for("--usage offline"),
        ],
    ),
];

/// One verb on one resource, which is what an access review asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Permission {
    pub scope: Scope,
    pub verb: &'static str,
    pub group: &'static str,
    pub resource: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'static str>,
}

impl Rule {
    pub fn permissions(&self) -> impl Iterator<Item = Permission> {
        let Self { scope, group, resources, name, .. } = *self;
        self.verbs.iter().flat_map(move |verb| {
            resources.iter().map(move |resource| Permission { scope, verb, group, resource, name })
        })
    }
}

impl Permission {
    /// Returns the resource as `kubectl auth can-i` takes it, such as `daemonsets.apps` or `pods/eviction`.
    pub fn qualified_resource(&self) -> String {
        if self.group.is_empty() { self.resource.to_owned() } else { format!("{}.{}", self.resource, self.group) }
    }
}
