situation: A renamed Deployment is marked to be kept, so it fills the quota.
tool: helm
---
apiVersion: v1
kind: Namespace
metadata: {name: helm-keeps}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: q, namespace: helm-keeps}
spec:
  hard: {requests.cpu: 300m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: helm-keeps
  annotations: {helm.sh/resource-policy: keep}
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
metadata: {name: site, namespace: helm-keeps}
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
