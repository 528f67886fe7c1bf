# What reading usage from the kubelets needs, beside the roles of `recommend`. Generated from the table that `doctor`
# checks.
#
# RISK: `get` on nodes/proxy opens the kubelet's whole API, and that includes running a command in any pod, past
# admission control. RBAC cannot narrow it to metrics, so grant this as you would grant cluster-admin.
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:kubelets:cluster
rules:
  # Optional: for usage without Prometheus.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
