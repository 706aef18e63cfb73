# Every field that `snapshot` and `run --record` write. Files of this form must keep opening.
apiVersion: podfit/v1
kind: Usage
metadata: {name: api, namespace: shop}
spec:
  target: Deployment/api
  container: app
  clock: run
  start: "2026-06-01T00:00:00Z"
  threads: 2
  cpu: 300m
  throttling: [{limit: 100m, share: 1}, {limit: 300m, share: 0.5}, {limit: 900m, share: 0}]
  memory: [{at: 0s, value: 700Mi}, {at: 7d, value: 900Mi}]
  heapSizedFrom: 1Gi
  replicas:
  - {count: 1, pods: [api-0]}
  - {count: 3, pods: [api-1, api-2, api-3], memory: 200Mi}
  hidden:
  - {from: 0s, to: 2d, cause: Throttled, cpuLimit: 500m, share: 0.4}
  - {from: 1d, to: 1d4m, cause: OOMKilled, memoryLimit: 512Mi, kills: 3}
  - {from: 2d, to: 2d4m, cause: OOMKilled, memoryLimit: 1Gi, kills: 8}
