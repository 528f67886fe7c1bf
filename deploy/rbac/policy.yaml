# What `--via policy` and `--guard` need, beside the roles of the command. Generated from the table that `doctor`
# checks.
#
# RISK: whoever may write a MutatingAdmissionPolicy can change any pod in the cluster, and so can take the cluster over.
# Whoever may write a ValidatingAdmissionPolicy can block any write. RBAC cannot narrow either, so grant this as you
# would grant cluster-admin.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:policy:cluster
rules:
  # Optional: for --via policy and --guard.
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, create, patch, delete]
  # Optional: for --via policy.
  - apiGroups: [""]
    resources: [limitranges, nodes]
    verbs: [get, list]
---
# Bind it with a RoleBinding in each namespace that the command works in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:policy:namespace
rules:
  # Optional: for --via policy.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Optional: for the dry run that proves a policy.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
