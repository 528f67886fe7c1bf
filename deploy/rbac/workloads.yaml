# What `kubectl nodeagent workloads` needs. Generated from the table that `doctor` checks.
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:workloads:namespace
rules:
  - apiGroups: [""]
    resources: [limitranges, replicationcontrollers]
    verbs: [list]
  - apiGroups: ["apps"]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [list]
