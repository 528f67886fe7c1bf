# What `kubectl nodeagent remove` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:remove:cluster
rules:
  # Optional: for an agent that has a policy.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:remove:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get, create, patch, delete]
  # Optional: for an unfinished handover.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # Optional: for an unfinished handover.
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [patch]
  # Optional: for events.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Optional: for the history of sizes.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  # Optional: for clearing old revisions.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [delete]
