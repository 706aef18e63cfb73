# Memory that rises to 3Gi for a few minutes and is then freed.
apiVersion: v1
kind: Pod
metadata: {name: importer}
spec:
  containers:
  - name: app
    image: example.com/importer:1
    resources:
      requests: {cpu: 100m, memory: 1Gi}
      limits: {memory: 4Gi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: importer}
spec:
  target: Pod/importer
  cpu: 100m
  memory: [{at: 0s, value: 200Mi}, {at: 4m, value: 3Gi}, {at: 6m, value: 200Mi}]
