# A shop whose requests and limits were guessed. history.yaml has a week of what it used.
---
# Busy by day, under an autoscaler.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: example.com/web:1
        resources:
          requests: {cpu: 1, memory: 2Gi}
          limits: {memory: 2Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 12
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
# Busy by night.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 6
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
      - name: app
        image: example.com/worker:1
        resources:
          requests: {cpu: 2, memory: 4Gi}
          limits: {memory: 4Gi}
---
# A JVM, which sizes its heap from its limit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  replicas: 2
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      containers:
      - name: app
        image: example.com/orders:1
        env: [{name: JAVA_TOOL_OPTIONS, value: "-XX:MaxRAMPercentage=60"}]
        resources:
          requests: {cpu: 1, memory: 2Gi}
          limits: {memory: 2Gi}
---
# Throttled, and OOM-killed.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  replicas: 2
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
      - name: app
        image: example.com/search:1
        resources:
          requests: {cpu: 250m, memory: 1Gi}
          limits: {cpu: 500m, memory: 1Gi}
---
# Guaranteed.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: app
        image: example.com/db:1
        resources:
          requests: {cpu: 2, memory: 8Gi}
          limits: {cpu: 2, memory: 8Gi}
