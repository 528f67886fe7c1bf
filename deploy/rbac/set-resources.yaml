# What `kubectl nodeagent set-resources` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:set-resources:cluster
rules:
  # Optional: for a DaemonSet.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for a DaemonSet.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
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
  name: kubectl-nodeagent:set-resources:namespace
rules:
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, patch]
  - apiGroups: ["apps"]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, patch]
  - apiGroups: ["batch"]
    resources: [cronjobs]
    verbs: [get, patch]
  # Optional: for naming a pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # Optional: for naming a pod.
  - apiGroups: ["batch"]
    resources: [jobs]
    verbs: [get]
  # Optional: for the LimitRange check.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  # Optional: for the autoscaler warning.
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  # Optional: for a DaemonSet.
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  # Optional: for a DaemonSet.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  # Optional: for a DaemonSet.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, patch]
  # Optional: for a DaemonSet.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # Optional: for a DaemonSet.
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
  # Optional: for a pod that has another size than its DaemonSet.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Optional: for seeing a run under way.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
  # Optional: for a dry run of the new pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # Optional: for events.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Optional: for why a rollout is stuck.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
