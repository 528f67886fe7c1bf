# What `kubectl nodeagent watch` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:watch:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:watch:namespace
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
