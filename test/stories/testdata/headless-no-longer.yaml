situation: A headless Service is given an address, which cannot change.
tool: kubectl
---
apiVersion: v1
kind: Namespace
metadata: {name: headless-no-longer}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: headless-no-longer}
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
metadata: {name: web, namespace: headless-no-longer}
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
  clusterIP: None
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: headless-no-longer}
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
metadata: {name: web, namespace: headless-no-longer}
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
  clusterIP: 10.96.77.7
