situation: An unchanged chart replaces no pod after a restart by hand.
tool: helm
byHand:
- rollout restart deploy/web
---
apiVersion: v1
kind: Namespace
metadata: {name: restarted-by-hand}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: restarted-by-hand}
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
metadata: {name: web, namespace: restarted-by-hand}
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
