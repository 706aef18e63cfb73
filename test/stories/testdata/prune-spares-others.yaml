situation: The old Deployment lacks the label, so it stays and fills the quota.
tool: kubectl
flags:
- --prune
- -l
- part=shop
---
apiVersion: v1
kind: Namespace
metadata: {name: prune-spares-others}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: q, namespace: prune-spares-others}
spec:
  hard: {requests.cpu: 300m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: prune-spares-others}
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
  name: site
  namespace: prune-spares-others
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
