# The same 1-CPU request on a 4-core and an 8-core node. Idle, the pod gets the
# whole node. When neighbours have requested the rest and are busy, it gets one core.
#
#   podfit simulate -f examples/simulate/node-size.yaml --nodes 1:cpu=4,memory=8Gi
#   podfit simulate -f examples/simulate/node-size.yaml --nodes 1:cpu=8,memory=8Gi
#   podfit simulate -f examples/simulate/node-size.yaml --nodes 1:cpu=4,memory=8Gi --scale neighbour=3
#   podfit simulate -f examples/simulate/node-size.yaml --nodes 1:cpu=8,memory=8Gi --scale neighbour=7
apiVersion: v1
kind: Pod
metadata: {name: encoder}
spec:
  containers:
  - name: app
    image: example.com/encoder:1
    resources:
      requests: {cpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: neighbour}
spec:
  replicas: 0
  selector: {matchLabels: {app: neighbour}}
  template:
    metadata: {labels: {app: neighbour}}
    spec:
      containers:
      - name: app
        image: example.com/neighbour:1
        resources:
          requests: {cpu: 1}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: encoder}
spec:
  target: Pod/encoder
  threads: 8
  cpu: 8
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: neighbour}
spec:
  target: Deployment/neighbour
  threads: 8
  cpu: 8
