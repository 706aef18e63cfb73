situation: A hook's Job is still there from the install, and comes again with a new image.
tool: helm
---
apiVersion: v1
kind: Namespace
metadata: {name: hook-replaced}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: hook-replaced}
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
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: hook-replaced
  annotations: {helm.sh/hook: 'post-install,post-upgrade'}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: 100m}
--- change
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: hook-replaced}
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
  namespace: hook-replaced
  annotations: {helm.sh/hook: 'post-install,post-upgrade'}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:2
        resources:
          requests: {cpu: 100m}
