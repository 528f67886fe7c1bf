# What `kubectl nodeagent resize` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:resize:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
  # Optional: for --watch.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:resize:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Optional: for the check against quotas.
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
  # Optional: for seeing a run under way.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
  # Optional: for --watch.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
