# A Helm 4 plugin: `helm plugin install deploy/helm`, then `helm upgrade ... --post-renderer nodeagent`.
# It runs kubectl-nodeagent from the PATH.
apiVersion: v1
type: postrenderer/v1
name: nodeagent
version: 0.2.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: kubectl-nodeagent
      args: [post-render]
