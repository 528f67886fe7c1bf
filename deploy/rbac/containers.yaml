# What `kubectl nodeagent containers` needs. Generated from the table that `doctor` checks.
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:containers:namespace
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for root controllers.
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list]
  # Optional: for root controllers.
  - apiGroups: ["apps"]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  # Optional: for root controllers.
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [list]
  # Optional: for --usage.
  - apiGroups: ["metrics.k8s.io"]
    resources: [pods]
    verbs: [list]
