situation: A hook before the upgrade fits on no node.
tool: helm
timeout: 10s
---
apiVersion: v1
kind: Namespace
metadata: {name: hook-never-fits}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: hook-never-fits}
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
metadata: {name: web, namespace: hook-never-fits}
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
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: hook-never-fits
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: '64'}
