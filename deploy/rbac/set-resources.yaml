# What `kubectl nodeagent set-resources` needs. Generated from the table that `doctor` checks.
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
