# What `kubectl nodeagent undo` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:undo:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:undo:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, patch]
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get, create, patch, delete]
  # Optional: for clearing old revisions.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [delete]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
  # Optional: for a dry run of the new pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  - apiGroups: ["apps"]
    resources: [replicasets]
    verbs: [list]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list]
  # Optional: for events.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Optional: for why a rollout is stuck.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
  # Optional: for a pod that has another size than its DaemonSet.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Optional: for replacing a pod that its controller would not.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # Optional: for the history of sizes.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [create]
