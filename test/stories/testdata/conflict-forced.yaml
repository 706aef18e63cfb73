situation: A replica count that was set by hand is taken back by force.
tool: server-side
byHand:
- scale deploy/web --replicas=3
flags:
- --force-conflicts
---
apiVersion: v1
kind: Namespace
metadata: {name: conflict-forced}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: conflict-forced}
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
metadata: {name: web, namespace: conflict-forced}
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
