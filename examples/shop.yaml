# A small shop with two surprises: the search index sets only a limit, which
# becomes its request, and the cache asks for more than its own limit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: example.com/shop/web:1
        resources:
          requests: {cpu: 500m, memory: 512Mi}
          limits: {memory: 1Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: search}
spec:
  replicas: 3
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
      - name: index
        image: example.com/shop/search:1
        resources:
          limits: {cpu: "2", memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
      - name: cache
        image: example.com/shop/cache:1
        resources:
          requests: {cpu: 100m, memory: 512Mi}
          limits: {memory: 512M}
