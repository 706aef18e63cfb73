situation: The chart gains a Deployment that someone has made by hand.
tool: helm
byHand:
- create deployment extra --image=example.test/app:1
---
apiVersion: v1
kind: Namespace
metadata: {name: helm-meets-hand-made}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: helm-meets-hand-made}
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
metadata: {name: web, namespace: helm-meets-hand-made}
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
metadata: {name: extra, namespace: helm-meets-hand-made}
spec:
  replicas: 2
  selector:
    matchLabels: {app: extra}
  template:
    metadata:
      labels: {app: extra}
    spec:
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
