# Ten pods that request 1G fit a node with 10G for pods. Then each grows to its
# limit of 2G. There is no Usage here: --usage limits supplies the growth.
#
#   podfit simulate -f examples/simulate/overcommit.yaml --nodes 1:cpu=4,memory=10.2G --usage limits
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 10
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
      - name: app
        image: example.com/worker:1
        resources:
          requests: {cpu: 100m, memory: 1G}
          limits: {cpu: 200m, memory: 2G}
