situation: A first install, with a hook before it.
tool: helm
---
apiVersion: v1
kind: Namespace
metadata: {name: first-install}
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: first-install}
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
metadata: {name: web, namespace: first-install}
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  namespace: first-install
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
