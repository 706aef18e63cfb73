# A Job holds its request only while it runs: the node's memory requests go from
# 190Mi to 390Mi, and back when it completes.
#
#   podfit simulate -f examples/simulate/job-frees-requests.yaml --nodes 1:cpu=2,memory=2Gi --for 2m
apiVersion: v1
kind: Pod
metadata: {name: resident}
spec:
  containers:
  - name: app
    image: example.com/resident:1
    resources:
      requests: {cpu: 100m, memory: 190Mi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.com/report:1
        resources:
          requests: {cpu: 100m, memory: 200Mi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: report}
spec:
  target: Job/report
  cpu: 100m
  memory: 150Mi
  exit: {after: 1m, code: 0}
