# The template has one of everything that the API server fills in defaults for.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {owner: planted}}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum/secret: planted}}
    spec:
      serviceAccountName: web
      containers:
        - name: app
          image: web:1
          command: [serve, planted]
          env:
            - {name: PASSWORD, value: planted}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {port: 8080, httpHeaders: [{name: Authorization, value: planted}]}}
          livenessProbe: {grpc: {port: 9090}}
          lifecycle: {preStop: {httpGet: {port: 8080, path: /planted}}}
          resources: {requests: {cpu: 0.5, memory: 512Mi}, limits: {memory: 1Gi}}
          volumeMounts: [{name: scratch, mountPath: /tmp}]
      volumes:
        - {name: scratch}
        - {name: cache, emptyDir: {medium: Memory, sizeLimit: 0.5Gi}}
        - {name: secret, secret: {secretName: planted}}
        - {name: config, configMap: {name: planted}}
        - {name: host, hostPath: {path: /planted}}
        - {name: about, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token, audience: planted}}]}}
