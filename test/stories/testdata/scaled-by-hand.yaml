situation: The file never had replicas, so a count set by hand stays through a rollout.
tool: kubectl
byHand:
- scale deploy/web --replicas=3
---
apiVersion: v1
kind: Namespace
metadata: {name: scaled-by-hand}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: scaled-by-hand}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: scaled-by-hand}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.test/app:2
        resources:
          requests: {cpu: 100m}
