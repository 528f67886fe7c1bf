# What `kubectl nodeagent render` needs. Generated from the table that `doctor` checks.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:render:cluster
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # Optional: for an agent that has a policy.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  # Optional: for the check for room.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the check for room.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:render:namespace
rules:
  # Optional: for a live agent.
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: ["apps"]
    resources: [replicasets]
    verbs: [list]
  # Optional: for the check that new pods fit.
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list]
  # Optional: for seeing a run under way.
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
  # Optional: for naming a VerticalPodAutoscaler.
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [list]
