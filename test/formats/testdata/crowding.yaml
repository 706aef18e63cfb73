# Over cluster.yaml: one pod that displaces another, and a rollout whose new pod fits nowhere.
apiVersion: v1
kind: Pod
metadata: {name: urgent}
spec:
  priorityClassName: system-cluster-critical
  containers: [{name: app, image: app, resources: {requests: {cpu: "7"}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue, namespace: default, uid: s1}
spec:
  replicas: 2
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue}
spec:
  replicas: 2
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "20"}}}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: queue-0
  namespace: default
  uid: q0
  labels: {app: queue}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: queue, uid: s1, controller: true}]
spec: {nodeName: worker-1, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
