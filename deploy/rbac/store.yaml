# What a store in the cluster needs beside the roles of `recommend`, if it has shards, takes a token, or is out of the
# service proxy's reach. Generated from the table that `doctor` checks.
#
# RISK: it opens every port of every pod in the namespace, past any NetworkPolicy.
---
# Bind it with a RoleBinding in the store's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-nodeagent:store:namespace
rules:
  # Optional: for finding a store's pods.
  - apiGroups: [""]
    resources: [endpoints, services]
    verbs: [list]
  # Optional: for finding a store's pods.
  - apiGroups: ["discovery.k8s.io"]
    resources: [endpointslices]
    verbs: [list]
  # Optional: for asking each shard.
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
  # Optional: for a store that the proxy cannot reach.
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
