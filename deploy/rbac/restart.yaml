# What `kubectl nodeagent restart` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:restart:cluster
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
  # Optional: for an agent that has a policy.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:restart:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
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
