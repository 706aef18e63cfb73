situation: A renamed Deployment fits the quota once kubectl prunes the old one, and its Service goes too.
tool: kubectl
flags:
- --prune
- -l
- part=shop
---
apiVersion: v1
kind: Namespace
metadata: {name: prune-by-label}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: q, namespace: prune-by-label}
spec:
  hard: {requests.cpu: 300m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: prune-by-label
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
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: prune-by-label
  labels: {part: shop}
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
  namespace: prune-by-label
  labels: {part: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
    spec:
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
