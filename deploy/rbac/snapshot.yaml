# What `kubectl nodeagent snapshot` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:snapshot:cluster
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [limitranges, replicationcontrollers]
    verbs: [list]
  - apiGroups: ["apps"]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [list]
  # Optional: for rebalance offline.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, persistentvolumes, services]
    verbs: [list]
  # Optional: for rebalance offline.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # Optional: for rebalance offline.
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # Optional: for rebalance offline.
  - apiGroups: ["storage.k8s.io"]
    resources: [csinodes]
    verbs: [list]
  # Optional: for priorities offline.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
  # Optional: for the autoscaler warning.
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  # Optional: for --usage offline.
  - apiGroups: ["metrics.k8s.io"]
    resources: [nodes]
    verbs: [list]
