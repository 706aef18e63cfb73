# This server averages 200m, well under its limit of 500m, and is still throttled:
# each request needs more CPU time than one period allows.
#
#   podfit simulate -f examples/simulate/bursts.yaml --nodes 1:cpu=2,memory=4Gi
apiVersion: v1
kind: Pod
metadata: {name: api}
spec:
  containers:
  - name: app
    image: example.com/api:1
    resources:
      requests: {cpu: 200m}
      limits: {cpu: 500m}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: api}
spec:
  target: Pod/api
  threads: 2
  burst: {work: 100ms, every: 1s}
  memory: 100Mi
