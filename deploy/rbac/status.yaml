# What `kubectl nodeagent status` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:status:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for an agent that has a policy.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:status:namespace
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the history of sizes.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  # Optional: for seeing a run under way.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
  # Optional: for an agent that has a policy.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  # Optional: for naming a VerticalPodAutoscaler.
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
