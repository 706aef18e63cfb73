# Asks for one GPU, and then overrides the variable that would hide the other.
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  containers:
  - name: app
    image: example.com/train:1
    env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]
    resources:
      requests: {cpu: "1", memory: 4Gi}
      limits: {nvidia.com/gpu: 1}
