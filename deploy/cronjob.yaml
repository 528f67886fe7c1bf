# Gives new kinds of node a DaemonSet of their own size, once an hour. Apply rbac/apply.yaml first.
# It follows the rules that are stored with the agent, so size the agent once by hand. After a `revert` it fails.
# Replace the namespace `logging`, the agent `fluent-bit` and the image with your own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubectl-nodeagent
  namespace: logging
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-nodeagent:apply:logging
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:apply:cluster"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: logging}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubectl-nodeagent:apply
  namespace: logging
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kubectl-nodeagent:apply:namespace"}
subjects:
  - {kind: ServiceAccount, name: kubectl-nodeagent, namespace: logging}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: kubectl-nodeagent
  namespace: logging
spec:
  schedule: "17 * * * *"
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
              args: [apply, daemonset/fluent-bit, --namespace=logging, --yes]
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
