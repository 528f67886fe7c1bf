# What `kubectl nodeagent rebalance` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:rebalance:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for pods with claims.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  # Optional: for namespace selectors.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:rebalance:namespace
rules:
  - apiGroups: ["apps"]
    resources: [deployments, replicasets]
    verbs: [list]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ["apps"]
    resources: [replicasets]
    verbs: [patch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # Optional: for a dry run of the new pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # Optional: for exact spread scores.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  # Optional: for pods with claims.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
