# A render with records of version 1, which every release must read. Never regenerate it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubectl-nodeagent/record: "{\"agent\":\"agent\",\"catchAll\":{\"alternatives\":1,\"revision\":\"93b7e22fba7c\",\"settings\":{\"requests\":{\"cpu\":\"3%\"}}},\"digest\":\"80b022e8bceb\",\"groupBy\":\"node.kubernetes.io/instance-type\",\"version\":1}"
  labels:
    kubectl-nodeagent/agent: agent
  name: agent
  namespace: default
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: node.kubernetes.io/instance-type
                operator: NotIn
                values:
                - m5.2xlarge
      containers:
      - image: registry.example/agent:1
        name: app
        resources:
          limits:
            cpu: 250m
            memory: 180Mi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubectl-nodeagent/record: "{\"agent\":\"agent\",\"allocatable\":{\"cpu\":7910,\"memory\":32035876864,\"pods\":110},\"digest\":\"703b3b5ac3d7\",\"group\":\"m5.2xlarge\",\"groupBy\":\"node.kubernetes.io/instance-type\",\"version\":1}"
  labels:
    kubectl-nodeagent/agent: agent
    kubectl-nodeagent/group: m5.2xlarge
  name: agent-m5-2xlarge
  namespace: default
spec:
  selector:
    matchLabels:
      app: agent
      kubectl-nodeagent/group: m5.2xlarge
  template:
    metadata:
      labels:
        app: agent
        kubectl-nodeagent/group: m5.2xlarge
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: node.kubernetes.io/instance-type
                operator: In
                values:
                - m5.2xlarge
      containers:
      - image: registry.example/agent:1
        name: app
        resources:
          limits:
            cpu: 395m
            memory: 1527Mi
          requests:
            cpu: 237m
            memory: 611Mi
