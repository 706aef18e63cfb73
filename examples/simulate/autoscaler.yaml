# Traffic rises sixfold and falls again. The autoscaler follows it, and keeps its
# extra pods for five minutes after the fall.
#
#   podfit simulate -f examples/simulate/autoscaler.yaml --nodes 2:cpu=4,memory=8Gi
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: example.com/web:1
        resources:
          requests: {cpu: 500m, memory: 256Mi}
          limits: {cpu: 1, memory: 256Mi}
        readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 20}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 12
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: web}
spec:
  target: Deployment/web
  threads: 2
  spreadOver: 2 # cpu is for each of two pods; more pods share it
  cpu: [{at: 5m, value: 250m}, {at: 6m, value: 1500m}, {at: 15m, value: 1500m}, {at: 16m, value: 250m}]
  clock: run
  memory: 200Mi
