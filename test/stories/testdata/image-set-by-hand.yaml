situation: An unchanged file takes back an image that was set by hand.
tool: kubectl
byHand:
- set image deploy/web app=example.test/app:9
---
apiVersion: v1
kind: Namespace
metadata: {name: image-set-by-hand}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: image-set-by-hand}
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
metadata: {name: web, namespace: image-set-by-hand}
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
