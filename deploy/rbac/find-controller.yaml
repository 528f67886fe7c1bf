# What `kubectl nodeagent find-controller` needs. Generated from the table that `doctor` checks.
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:find-controller:namespace
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get]
  - apiGroups: ["apps"]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [get]
