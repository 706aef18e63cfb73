# A small cluster as kubectl dumps it: objects with a uid, and pods on their nodes.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: worker-1, uid: n1, labels: {topology.kubernetes.io/zone: eu-1a}}
  status: &size
    capacity: {cpu: "8", memory: 32Gi, pods: "110", nvidia.com/gpu: "2"}
    allocatable: {cpu: 7500m, memory: 28Gi, pods: "110", nvidia.com/gpu: "2"}
- apiVersion: v1
  kind: Node
  metadata: {name: worker-2, uid: n2, labels: {topology.kubernetes.io/zone: eu-1b}}
  status: *size
- apiVersion: v1
  kind: Pod
  metadata: {name: trainer, namespace: ml, uid: p1, labels: {app: trainer}}
  spec:
    nodeName: worker-1
    containers:
    - {name: train, image: train, resources: {requests: {cpu: "3", memory: 12Gi, nvidia.com/gpu: "1"}, limits: {memory: 30Gi, nvidia.com/gpu: "1"}}}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: db, namespace: default, uid: p2}
  spec:
    nodeName: worker-2
    containers:
    - {name: db, image: db, resources: {requests: {cpu: "2", memory: 8Gi}, limits: {cpu: "2", memory: 8Gi}}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: debug, namespace: default, uid: p3}
  spec: {nodeName: worker-2, containers: [{name: shell, image: shell}]}
  status: {phase: Running}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: trainer, namespace: ml, uid: b1}
  spec: {minAvailable: 1, selector: {matchLabels: {app: trainer}}}
