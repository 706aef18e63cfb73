# Valid objects, of every kind that podfit validates. TestFields changes one field of each.
# A value with "hush" in it stands for a secret. A status is set after the object is applied.
apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {stage: test}, annotations: {note: hush-note}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
description: for the shop
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: vm
overhead: {podFixed: {cpu: 100m, memory: 64Mi}}
scheduling: {nodeSelector: {disk: fast}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk, annotations: {note: hush-note}}
provisioner: disk.example.test
parameters: {type: ssd}
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [east, west]}]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: named}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}
  matchConditions: [{name: not-system, expression: "request.namespace != 'kube-system'"}]
  variables: [{name: name, expression: object.metadata.name}]
  validations: [{expression: "variables.name != 'x'", message: name it well}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: named}
spec: {policyName: named, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {stage: prod}}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot, annotations: {note: hush-note}}
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits:
  - {type: Container, min: {cpu: 10m}, defaultRequest: {cpu: 100m}, default: {cpu: "1"}, max: {cpu: "2"}, maxLimitRequestRatio: {cpu: "20"}}
  - {type: Pod, max: {memory: 4Gi}}
  - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec:
  hard: {requests.cpu: "4", pods: "10"}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}
---
apiVersion: v1
kind: Node
metadata: {name: node, labels: {disk: fast}, annotations: {note: hush-note}}
spec:
  podCIDR: 10.1.0.0/24
  providerID: cloud://one
  taints: [{key: dedicated, value: ml, effect: NoSchedule}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: disk
  csi: {driver: disk.example.test, volumeHandle: one, volumeAttributes: {tier: hot}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOncePod]
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [only]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: waiting, annotations: {note: hush-note}}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: origin}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: bound}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: growing
  volumeName: elsewhere
  resources: {requests: {storage: 1Gi}}
status: {phase: Bound, capacity: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: inner, annotations: {note: hush-note}}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: node-port}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}], sessionAffinity: ClientIP}
---
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 443, targetPort: 8443}]
  externalTrafficPolicy: Local
  loadBalancerClass: example.test/edge
  loadBalancerSourceRanges: [10.0.0.0/8]
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec: {type: ExternalName, externalName: db.example.test}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budget}
spec: {maxUnavailable: 25%, selector: {matchLabels: {app: web}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaler}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "30"}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, periodSeconds: 30}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old-scaler}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 5, targetCPUUtilizationPercentage: 70}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {note: hush-note}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    metadata: {labels: {app: web}, annotations: {note: hush-note}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: app
        image: app:1
        args: [--token=hush-argument]
        env: [{name: TOKEN, value: hush-variable}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /, port: http}}
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
        volumeMounts: [{name: config, mountPath: /etc/app}]
      volumes: [{name: config, configMap: {name: config}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [api]}]}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: app, image: "app:1", command: [run, hush-argument]}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: api}}}]}}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: api}}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: set}
spec:
  selector: {matchLabels: {app: set}}
  template:
    metadata: {labels: {app: set}}
    spec: {containers: [{name: app, image: "app:1", env: [{name: TOKEN, value: hush-variable}]}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: controller}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: controller}}
    spec: {containers: [{name: app, image: "app:1", args: [hush-argument]}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  serviceName: store
  selector: {matchLabels: {app: store}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers: [{name: app, image: "app:1", env: [{name: TOKEN, value: hush-variable}], volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data, annotations: {note: hush-note}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
      - name: app
        image: app:1
        args: [hush-argument]
        ports: [{containerPort: 9100}]
        securityContext: {privileged: true}
        volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]
      volumes: [{name: logs, hostPath: {path: /var/log}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: app, image: "app:1", args: [hush-argument]}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 2
  template:
    metadata: {annotations: {note: hush-note}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "app:1", args: [hush-argument], env: [{name: TOKEN, value: hush-variable}]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: queued}
spec:
  suspend: true
  completionMode: Indexed
  completions: 2
  parallelism: 2
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {disk: fast}
      containers: [{name: app, image: "app:1", args: [hush-argument], resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: running, labels: {app: bare}, annotations: {note: hush-note}}
spec:
  nodeName: only
  tolerations: [{key: spot, operator: Exists}]
  initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always}]
  containers:
  - name: app
    image: app:1
    args: [hush-argument]
    env: [{name: TOKEN, value: hush-variable}]
    lifecycle: {preStop: {exec: {command: [hush-argument]}}}
    resources: {requests: {cpu: 100m}, limits: {cpu: 200m}}
  volumes: [{name: scratch, emptyDir: {}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: gated, labels: {app: gated}}
spec:
  schedulingGates: [{name: example.test/wait}]
  activeDeadlineSeconds: 600
  nodeSelector: {disk: fast}
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [app]}]
  containers: [{name: app, image: "app:1", env: [{name: TOKEN, value: hush-variable}]}]
