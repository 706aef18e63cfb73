# A limit of 200m is 20ms of CPU time in each 100ms. Two busy threads spend it in
# 10ms, and then both wait for 90ms, even on an idle node.
#
#   podfit simulate -f examples/simulate/throttled.yaml --nodes 1:cpu=2,memory=4Gi
apiVersion: v1
kind: Pod
metadata: {name: busy}
spec:
  containers:
  - name: app
    image: example.com/busy:1
    resources:
      requests: {cpu: 200m}
      limits: {cpu: 200m}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: busy}
spec:
  target: Pod/busy
  threads: 2
  cpu: 2
  memory: 20Mi
