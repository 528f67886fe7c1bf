# What `kubectl nodeagent sync-nodes` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:sync-nodes:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # Optional: for --prune.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
  # Optional: for --watch.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [watch]
  # Optional: for the check that new labels keep agents running.
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  # Optional: for events.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
