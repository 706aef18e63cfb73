situation: Helm will not take back a replica count that was set by hand.
tool: helm
byHand:
- scale deploy/web --replicas=3
---
apiVersion: v1
kind: Namespace
metadata: {name: helm-meets-drift}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: helm-meets-drift}
spec:
  replicas: 2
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
metadata: {name: web, namespace: helm-meets-drift}
spec:
  replicas: 2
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
