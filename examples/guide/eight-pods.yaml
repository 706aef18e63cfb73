# Eight requests of 2Gi, for a 16Gi node. The limits play no part in scheduling.
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 8
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests: {cpu: 250m, memory: 2Gi}
          limits: {cpu: "1", memory: 8Gi}
