# Three pods for the real kernel. Each has a Usage, so each runs the built-in load
# generator, and needs no image. On Linux:
#
#   podfit run -f examples/run.yaml --nodes 1:cpu=2,memory=1Gi --for 20s
#
# "busy" is throttled, "leaky" is OOM-killed and backs off, and "steady" is left alone.
# The same command with simulate in place of run predicts it.
apiVersion: v1
kind: Pod
metadata: {name: busy}
spec:
  containers:
    - name: app
      image: example.com/busy
      resources:
        requests: {cpu: 100m, memory: 32Mi}
        limits: {cpu: 200m, memory: 64Mi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: busy}
spec: {target: Pod/busy, threads: 2, cpu: 2, memory: 24Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: leaky}
spec:
  containers:
    - name: app
      image: example.com/leaky
      resources:
        requests: {cpu: 100m, memory: 64Mi}
        limits: {memory: 128Mi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: leaky}
spec:
  target: Pod/leaky
  cpu: 100m
  memory: [{at: 0s, value: 32Mi}, {at: 7s, value: 256Mi}]
---
apiVersion: v1
kind: Pod
metadata: {name: steady}
spec:
  containers:
    - name: app
      image: example.com/steady
      resources:
        requests: {cpu: 500m, memory: 128Mi}
        limits: {cpu: 1, memory: 128Mi}
---
apiVersion: podfit/v1
kind: Usage
metadata: {name: steady}
spec: {target: Pod/steady, cpu: 400m, memory: 96Mi}
