# Sizes every agent from its usage, once a week. Replace the image with your own, and apply these roles first:
# rbac/apply.yaml, rbac/recommend.yaml and rbac/policy.yaml. Without Prometheus, apply rbac/kubelets.yaml too.
#
# RISK: the job may write any DaemonSet and any admission policy, which is as much as cluster-admin may. So it has a
# namespace of its own, in which nobody else should be able to create pods.
apiVersion: v1
kind: Namespace
metadata:
  name: kubectl-nodeagent
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubectl-nodeagent
  namespace: kubectl-nodeagent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:apply:cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:apply:cluster"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:apply:namespace
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:apply:namespace"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:recommend:cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:recommend:cluster"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:recommend:namespace
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:recommend:namespace"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:policy:cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:policy:cluster"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:policy:namespace
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:policy:namespace"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:weekly:kubelets:cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:kubelets:cluster"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: kubectl-nodeagent}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: kubectl-nodeagent
  namespace: kubectl-nodeagent
spec:
  # On Tuesday morning, when someone is there to read the result.
  schedule: "17 9 * * 2"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run takes up where a failed one stopped.
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: kubectl-nodeagent
          restartPolicy: Never
          nodeSelector:
            kubernetes.io/os: linux
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: apply
              image: registry.example/kubectl-nodeagent:latest
              command: [kubectl-nodeagent]
              args: [apply, --all-namespaces, --from-usage, --yes]
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
