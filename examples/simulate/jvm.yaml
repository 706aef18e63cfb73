# A JVM requests 2Gi, has a limit of 8Gi, and grows to 4Gi. Alone it is fine. Seven
# of them fit a 16Gi node by their requests, and then evict each other.
#
#   podfit simulate -f examples/simulate/jvm.yaml --nodes 1:cpu=4,memory=16Gi
#   podfit simulate -f examples/simulate/jvm.yaml --nodes 1:cpu=4,memory=16Gi --scale jvm=7
apiVersion: apps/v1
kind: Deployment
metadata: {name: jvm}
spec:
  replicas: 1
  selector: {matchLabels: {app: jvm}}
  template:
    metadata: {labels: {app: jvm}}
    spec:
      containers:
      - name: app
        image: example.com/jvm:1
        resources:
          requests: {cpu: 500m, memory: 2Gi}
          limits: {memory: 8Gi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: jvm}
spec:
  target: Deployment/jvm
  cpu: 300m
  memory: [{at: 0s, value: 1Gi}, {at: 1h, value: 4Gi}]
