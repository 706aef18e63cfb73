# Three replicas outgrow their node, and a busy one is throttled.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
      - {name: app, image: api, resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {cpu: 500m, memory: 4Gi}}}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: api}
spec:
  target: Deployment/api
  cpu: [{at: 0s, value: 100m}, {at: 5m, value: 900m}, {at: 12m, value: 200m}]
  memory: [{at: 0s, value: 512Mi}, {at: 15m, value: 3Gi}]
