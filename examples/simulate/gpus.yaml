# Two GPUs and three pods. Each GPU goes to one container, whole, and the third pod
# waits until one is free.
#
#   podfit simulate -f examples/simulate/gpus.yaml --nodes 1:cpu=8,memory=32Gi,nvidia.com/gpu=2
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 3
  completions: 3
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: app
        image: example.com/train:1
        resources:
          requests: {cpu: 1, memory: 4Gi}
          limits: {nvidia.com/gpu: 1}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: train}
spec:
  target: Job/train
  cpu: 1
  memory: 3Gi
  exit: {after: 5m, code: 0}
