situation: kubectl prunes only what it applied, whatever the labels.
tool: kubectl
flags:
- --prune
- -l
- part=shop
byHand:
- create deployment extra --image=example.test/app:1
- label deploy/extra part=shop
---
apiVersion: v1
kind: Namespace
metadata: {name: prune-spares-hand-made}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: prune-spares-hand-made
  labels: {part: shop}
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
metadata:
  name: web
  namespace: prune-spares-hand-made
  labels: {part: shop}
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
