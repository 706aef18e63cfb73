# The pod of one-thread.yaml with two busy threads uses both cores of its limit.
#
#   podfit simulate -f examples/simulate/two-threads.yaml --nodes 1:cpu=2,memory=4Gi
apiVersion: v1
kind: Pod
metadata: {name: busy}
spec:
  containers:
  - name: app
    image: example.com/busy:1
    resources:
      requests: {cpu: 500m}
      limits: {cpu: 2}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: busy}
spec:
  target: Pod/busy
  threads: 2
  cpu: 2
  memory: 20Mi
