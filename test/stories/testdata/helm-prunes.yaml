situation: A Deployment and a Service leave the chart.
tool: helm
---
apiVersion: v1
kind: Namespace
metadata: {name: helm-prunes}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: helm-prunes}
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
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: helm-prunes}
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: helm-prunes}
spec:
  selector: {app: web}
  ports:
  - {port: 80, targetPort: 8080}
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: helm-prunes}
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
