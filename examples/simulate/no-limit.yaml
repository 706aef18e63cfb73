# A pod with no memory limit leaks until the node is short, and is evicted. Under
# the LimitRange of default-limit.yaml it is OOM-killed early, and the node is safe.
#
#   podfit simulate -f examples/simulate/no-limit.yaml --nodes 1:cpu=2,memory=4Gi
#   podfit simulate -f examples/simulate/no-limit.yaml -f examples/simulate/default-limit.yaml --nodes 1:cpu=2,memory=4Gi
apiVersion: v1
kind: Pod
metadata: {name: leaky}
spec:
  containers:
  - name: app
    image: example.com/leaky:1
---
apiVersion: v1
kind: Pod
metadata: {name: neighbour}
spec:
  containers:
  - name: app
    image: example.com/neighbour:1
    resources:
      requests: {cpu: 100m, memory: 1Gi}
      limits: {memory: 1Gi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: leaky}
spec:
  target: Pod/leaky
  cpu: 50m
  memory: [{at: 0s, value: 100Mi}, {at: 20m, value: 6Gi}]
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: neighbour}
spec:
  target: Pod/neighbour
  cpu: 50m
  memory: 800Mi
