# Three pods request 500m, 700m and 300m of 3 cores. The third uses 500m
# unhindered, because requests only count when the node is busy.
#
#   podfit simulate -f examples/simulate/above-request.yaml --nodes 1:cpu=3,memory=4Gi
apiVersion: v1
kind: Pod
metadata: {name: first}
spec:
  containers:
  - name: app
    image: example.com/first:1
    resources:
      requests: {cpu: 500m}
---
apiVersion: v1
kind: Pod
metadata: {name: second}
spec:
  containers:
  - name: app
    image: example.com/second:1
    resources:
      requests: {cpu: 700m}
---
apiVersion: v1
kind: Pod
metadata: {name: third}
spec:
  containers:
  - name: app
    image: example.com/third:1
    resources:
      requests: {cpu: 300m}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: first}
spec:
  target: Pod/first
  cpu: 500m
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: second}
spec:
  target: Pod/second
  cpu: 700m
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: third}
spec:
  target: Pod/third
  cpu: 500m
