# A request is no cap. One busy thread uses a whole core, while `describe node`
# shows the request: 25% of two cores. It cannot use the second core of its limit.
#
#   podfit simulate -f examples/simulate/one-thread.yaml --nodes 1:cpu=2,memory=4Gi
#   podfit describe node node-1 -f examples/simulate/one-thread.yaml --nodes 1:cpu=2,memory=4Gi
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
  threads: 1
  cpu: 1
  memory: 20Mi
