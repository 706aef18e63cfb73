apiVersion: podfit/v1
kind: Usage
metadata: {name: web, namespace: shop}
spec:
  target: Deployment/web
  container: app
  clock: run
  start: "2026-03-02T09:00:00Z"
  threads: 4
  cpu: 1.5
  memory: [{at: 0s, value: 1Gi}, {at: 10m, value: 5G}, {at: 1d12h, value: 1073741824}]
  ephemeralStorage: 20Mi
  volumes:
  - {name: cache, size: [{at: 0, value: 0}, {at: 1h, value: 1Gi}]}
  exit: {after: 7d, code: 3}
  hidden: [{from: 1m, to: 2m, cause: Throttled}]
