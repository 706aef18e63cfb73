# Only a limit, no limit, and a request above the limit.
apiVersion: v1
kind: Pod
metadata: {name: only-limit}
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      limits: {cpu: "2", memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: no-limit}
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: upside-down}
spec:
  containers:
  - name: app
    image: example.com/app:1
    resources:
      requests: {memory: 2Gi}
      limits: {memory: 1Gi}
