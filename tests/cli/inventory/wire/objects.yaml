# A node and pods that set every field that the model keeps.
apiVersion: v1
kind: Node
metadata: {name: full, labels: {zone: a, empty: ""}, annotations: {note: "é"}}
spec:
  providerID: aws:///a/i-1
  unschedulable: true
  taints: [{key: k, value: v, effect: NoSchedule}]
status:
  capacity: {cpu: "8", memory: 32Gi, pods: "110"}
  allocatable: {cpu: 7910m, memory: 31285036Ki, pods: "110", example.com/gpu: "2"}
  conditions:
    - {type: DiskPressure, status: "False"}
    - {type: Ready, status: "True", reason: Up, message: all well, lastTransitionTime: "2026-01-02T03:04:05Z"}
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: 10250}}
  nodeInfo:
    {kernelVersion: k, osImage: i, containerRuntimeVersion: r, kubeletVersion: v, operatingSystem: o, architecture: a}
  images: [{names: [a, b], sizeBytes: 5000000000}]
---
apiVersion: v1
kind: Node
metadata: {name: bare}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: -10
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: vm}
handler: vm
overhead: {podFixed: {cpu: 17m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: full
  namespace: default
  labels: {app: a, tier: b}
  annotations: {karpenter.sh/do-not-disrupt: "true", other: x}
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: "1", controller: true}
    - {apiVersion: v1, kind: ConfigMap, name: c, uid: "2"}
spec:
  nodeName: full
  hostNetwork: true
  schedulerName: other
  priorityClassName: low
  runtimeClassName: vm
  nodeSelector: {zone: a}
  resources: {requests: {cpu: "2"}, limits: {cpu: "3"}}
  resourceClaims: [{name: device, resourceClaimName: d}]
  tolerations: [{key: k, operator: Equal, value: v, effect: NoSchedule}]
  initContainers: [{name: proxy, image: p, restartPolicy: Always}]
  containers:
    - name: app
      image: a
      ports: [{containerPort: 53, hostPort: 53, protocol: UDP, hostIP: 192.0.2.1}]
      resources: {requests: {cpu: 100m, memory: 1e6}, limits: {memory: 1.5Gi}}
  volumes:
    - {name: a, hostPath: {path: /a}}
    - {name: b, emptyDir: {medium: Memory}}
    - {name: c, emptyDir: {}}
    - {name: d, persistentVolumeClaim: {claimName: data}}
    - {name: e, csi: {driver: example.com}}
    - {name: f, gcePersistentDisk: {pdName: f}}
    - {name: g, awsElasticBlockStore: {volumeID: g}}
    - {name: h, iscsi: {targetPortal: 192.0.2.2, iqn: "iqn.2001-04.com.example:h", lun: 0}}
    - {name: i, rbd: {monitors: [192.0.2.3], image: i}}
    - {name: j, configMap: {name: j}}
    - name: k
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: x, operator: DoesNotExist}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [bare]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 7, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: {matchLabels: {role: db}}
          namespaces: [a]
          namespaceSelector: {}
          matchLabelKeys: [app]
          mismatchLabelKeys: [tier]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 9, podAffinityTerm: {topologyKey: host}}]
  topologySpreadConstraints:
    - maxSkew: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchExpressions: [{key: role, operator: Exists}]}
      minDomains: 3
      nodeAffinityPolicy: Ignore
      nodeTaintsPolicy: Honor
      matchLabelKeys: [app]
status:
  phase: Running
  startTime: "2026-01-02T03:04:05Z"
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-02T03:04:06Z"}
    - {type: PodResizePending, status: "True", reason: Infeasible}
  initContainerStatuses: [{name: proxy, resources: {}, state: {waiting: {reason: CrashLoopBackOff}}}]
  containerStatuses:
    - {name: app, allocatedResources: {cpu: 300m}, resources: {requests: {cpu: 200m}, limits: {memory: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: gated, namespace: default, labels: {controller-revision-hash: h}}
spec:
  schedulingGates: [{name: later}]
  containers: [{name: app, image: a}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [bare]}]}]
status: {nominatedNodeName: bare}
