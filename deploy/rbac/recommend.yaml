# What `kubectl nodeagent recommend` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:recommend:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for finding Prometheus.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  # Optional: for a Prometheus without a URL.
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get]
  # Optional: for an agent that has a policy.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  # Optional: for node groups that scale from zero.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [get]
  # Optional: for the check for room.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:recommend:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for sampling metrics-server.
  - apiGroups: ["metrics.k8s.io"]
    resources: [pods]
    verbs: [list]
  # Optional: for naming a VerticalPodAutoscaler.
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
  # Optional: for sizes that a LimitRange allows.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  # Optional: for the history of sizes.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # Optional: for seeing a run under way.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
