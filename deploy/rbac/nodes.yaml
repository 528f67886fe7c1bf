# What `kubectl nodeagent nodes` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:nodes:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for --usage.
  - apiGroups: ["metrics.k8s.io"]
    resources: [nodes]
    verbs: [list]
