situation: Hooks for an install, a test and a deletion would fit nowhere, and an upgrade runs none.
tool: helm
---
apiVersion: v1
kind: Namespace
metadata: {name: hooks-that-do-not-run}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: hooks-that-do-not-run}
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
metadata: {name: web, namespace: hooks-that-do-not-run}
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
  name: seed
  namespace: hooks-that-do-not-run
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: '64'}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: smoke
  namespace: hooks-that-do-not-run
  annotations: {helm.sh/hook: test}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: '64'}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: backup
  namespace: hooks-that-do-not-run
  annotations: {helm.sh/hook: pre-delete}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.test/app:1
        resources:
          requests: {cpu: '64'}
