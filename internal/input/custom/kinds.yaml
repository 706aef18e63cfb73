# The custom resources whose pods podfit counts. docs/custom.md describes the format.
# Each entry names the code of its operator that it follows.

# Argo Rollouts: utils/defaults/defaults.go, and utils/replicaset/canary.go.
- group: argoproj.io
  kind: Rollout
  resource: rollouts
  workloads:
  - like: Deployment
    whole: true
    spec:
    - replicas: ${spec.replicas}
      selector: ${spec.selector}
      template: ${spec.template}
      paused: ${spec.paused}
      minReadySeconds: ${spec.minReadySeconds}
      strategy:
        rollingUpdate:
          maxSurge: ${spec.strategy.canary.maxSurge}
          maxUnavailable: ${spec.strategy.canary.maxUnavailable}
    # The stable pods all stay until the new ones have taken the traffic.
    - strategy: >-
        ${has(spec.strategy.blueGreen) || has(spec.strategy.canary.trafficRouting) && !spec.strategy.canary.?dynamicStableScale.orValue(false)
        ? {'rollingUpdate': {'maxSurge': '100%', 'maxUnavailable': 0}} : null}

# OpenShift: pkg/apps/apis/apps/v1/defaults.go in openshift-apiserver.
- group: apps.openshift.io
  kind: DeploymentConfig
  resource: deploymentconfigs
  workloads:
  - like: Deployment
    whole: true
    spec:
    - replicas: ${spec.?replicas.orValue(1)}
      selector: {matchLabels: "${spec.?selector.orValue(spec.template.metadata.labels)}"}
      template: ${spec.template}
      paused: ${spec.paused}
      strategy:
        type: "${spec.strategy.type == 'Recreate' ? 'Recreate' : null}"
        rollingUpdate:
          maxSurge: ${spec.strategy.rollingParams.maxSurge}
          maxUnavailable: ${spec.strategy.rollingParams.maxUnavailable}

# KEDA: apis/keda/v1alpha1/scaledobject_types.go.
- group: keda.sh
  kind: ScaledObject
  resource: scaledobjects
  workloads:
  - like: HorizontalPodAutoscaler
    name: ${spec.?advanced.?horizontalPodAutoscalerConfig.?name.orValue('keda-hpa-' + metadata.name)}
    spec:
    - scaleTargetRef: {kind: "${spec.scaleTargetRef.?kind.orValue('Deployment')}", name: "${spec.scaleTargetRef.name}"}
      minReplicas: ${spec.?minReplicaCount.orValue(0)}
      maxReplicas: ${spec.?maxReplicaCount.orValue(100)}
      metrics: [{type: External}]
    - minReplicas: ${int(metadata.annotations['autoscaling.keda.sh/paused-replicas'])}
      maxReplicas: ${int(metadata.annotations['autoscaling.keda.sh/paused-replicas'])}

# Knative Serving: pkg/reconciler/revision/resources, and pkg/autoscaler/config/config.go.
- group: serving.knative.dev
  kind: Service
  resource: services
  workloads:
  - like: Deployment
    spec:
    - replicas: >-
        ${math.greatest(['min-scale', 'minScale', 'initial-scale'].map(key,
        int(spec.template.?metadata.?annotations[?'autoscaling.knative.dev/' + key].orValue('1'))))}
      selector: {matchLabels: {serving.knative.dev/service: "${metadata.name}"}}
      strategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}
      template:
        metadata: ${spec.template.metadata}
        spec:
          nodeSelector: ${spec.template.spec.nodeSelector}
          affinity: ${spec.template.spec.affinity}
          tolerations: ${spec.template.spec.tolerations}
          topologySpreadConstraints: ${spec.template.spec.topologySpreadConstraints}
          priorityClassName: ${spec.template.spec.priorityClassName}
          runtimeClassName: ${spec.template.spec.runtimeClassName}
          initContainers: ${spec.template.spec.initContainers}
          containers: >-
            ${spec.template.spec.containers.transformList(i, c, {
            'name': c.?name.orValue(size(spec.template.spec.containers) == 1 ? 'user-container' : 'user-container-' + string(i)),
            ?'image': c.?image, ?'resources': c.?resources, ?'env': c.?env})}
    usual:
    - {name: queue-proxy, resources: {requests: {cpu: 25m}}}

# Prometheus Operator: pkg/prometheus/server/statefulset.go, and the reloader's defaults in cmd/operator/main.go.
- group: monitoring.coreos.com
  kind: Prometheus
  resource: prometheuses
  workloads:
  - like: StatefulSet
    name: ${'prometheus-' + metadata.name}
    spec:
    - &monitoring
      podManagementPolicy: ${spec.?podManagementPolicy.orValue('Parallel')}
      template:
        metadata:
          labels: ${spec.podMetadata.labels}
          annotations: ${spec.podMetadata.annotations}
        spec:
          nodeSelector: ${spec.nodeSelector}
          affinity: ${spec.affinity}
          tolerations: ${spec.tolerations}
          topologySpreadConstraints: ${spec.topologySpreadConstraints}
          priorityClassName: ${spec.priorityClassName}
    - replicas: ${spec.?replicas.orValue(1) * math.greatest(spec.?shards.orValue(1), 1)}
      selector: {matchLabels: {app.kubernetes.io/name: prometheus, prometheus: "${metadata.name}"}}
      template:
        metadata: {labels: {app.kubernetes.io/instance: "${metadata.name}"}, annotations: {version: "${spec.version}"}}
        spec:
          containers:
          - {name: prometheus, image: "${spec.image}", resources: "${spec.resources}"}
          - "${has(spec.thanos) ? {'name': 'thanos-sidecar', ?'resources': spec.thanos.?resources} : null}"
      volumeClaimTemplates: >-
        ${[{'metadata': {'name': spec.storage.volumeClaimTemplate.?metadata.?name.orValue('prometheus-' + metadata.name + '-db')},
        'spec': spec.storage.volumeClaimTemplate.spec}]}
    - &patches
      template:
        spec: {containers: "${spec.containers}", initContainers: "${spec.initContainers}"}
    usual: &reloader
    - {name: config-reloader, resources: {requests: {cpu: 10m, memory: 50Mi}, limits: {cpu: 10m, memory: 50Mi}}}

# Prometheus Operator: pkg/alertmanager/statefulset.go.
- group: monitoring.coreos.com
  kind: Alertmanager
  resource: alertmanagers
  workloads:
  - like: StatefulSet
    name: ${'alertmanager-' + metadata.name}
    spec:
    - *monitoring
    - replicas: ${spec.replicas}
      selector: {matchLabels: {app.kubernetes.io/name: alertmanager, alertmanager: "${metadata.name}"}}
      template:
        metadata: {labels: {app.kubernetes.io/instance: "${metadata.name}"}, annotations: {version: "${spec.version}"}}
        spec: {containers: [{name: alertmanager, image: "${spec.image}", resources: {requests: {memory: 200Mi}}}]}
      volumeClaimTemplates: >-
        ${[{'metadata': {'name': spec.storage.volumeClaimTemplate.?metadata.?name.orValue('alertmanager-' + metadata.name + '-db')},
        'spec': spec.storage.volumeClaimTemplate.spec}]}
    - template: {spec: {containers: [{name: alertmanager, resources: "${spec.resources}"}]}}
    - *patches
    usual: *reloader

# CloudNativePG: pkg/specs/pods.go.
- group: postgresql.cnpg.io
  kind: Cluster
  resource: clusters
  workloads:
  - like: StatefulSet
    spec:
    - replicas: ${spec.instances}
      ordinals: {start: 1}
      selector: {matchLabels: {cnpg.io/cluster: "${metadata.name}", cnpg.io/podRole: instance}}
      template:
        metadata:
          labels: ${spec.inheritedMetadata.labels}
          annotations: ${spec.inheritedMetadata.annotations}
        spec:
          nodeSelector: ${spec.affinity.nodeSelector}
          tolerations: ${spec.affinity.tolerations}
          topologySpreadConstraints: ${spec.topologySpreadConstraints}
          priorityClassName: ${spec.priorityClassName}
          schedulerName: ${spec.schedulerName}
          affinity:
            nodeAffinity: ${spec.affinity.nodeAffinity}
            podAffinity: ${spec.affinity.additionalPodAffinity}
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution: >-
                ${spec.affinity.?additionalPodAntiAffinity.?requiredDuringSchedulingIgnoredDuringExecution.orValue([]) +
                (spec.affinity.?enablePodAntiAffinity.orValue(true) && spec.affinity.?podAntiAffinityType.orValue('') == 'required' ?
                [{'labelSelector': {'matchLabels': {'cnpg.io/cluster': metadata.name, 'cnpg.io/podRole': 'instance'}},
                'topologyKey': spec.affinity.?topologyKey.orValue('kubernetes.io/hostname')}] : [])}
              preferredDuringSchedulingIgnoredDuringExecution: >-
                ${spec.?affinity.?enablePodAntiAffinity.orValue(true) && spec.?affinity.?podAntiAffinityType.orValue('preferred') == 'preferred' ?
                [{'weight': 100, 'podAffinityTerm': {'labelSelector': {'matchLabels': {'cnpg.io/cluster': metadata.name, 'cnpg.io/podRole': 'instance'}},
                'topologyKey': spec.?affinity.?topologyKey.orValue('kubernetes.io/hostname')}}] : null}
          initContainers: [{name: bootstrap-controller, resources: "${spec.resources}"}]
          containers: [{name: postgres, image: "${spec.imageName}", resources: "${spec.resources}"}]
      volumeClaimTemplates: >-
        ${['storage', 'walStorage'].filter(key, spec[?key].?size.hasValue()).map(key, {'metadata': {'name': key.lowerAscii()},
        'spec': {?'storageClassName': spec[key].?storageClass, 'resources': {'requests': {'storage': spec[key].size}}}})}

# Strimzi: KafkaPool.java in cluster-operator.
- group: kafka.strimzi.io
  kind: KafkaNodePool
  resource: kafkanodepools
  workloads:
  - like: StatefulSet
    name: ${metadata.labels['strimzi.io/cluster'] + '-' + metadata.name}
    spec:
    - &strimzi
      template:
        metadata: ${spec.template.pod.metadata}
        spec:
          affinity: ${spec.template.pod.affinity}
          tolerations: ${spec.template.pod.tolerations}
          topologySpreadConstraints: ${spec.template.pod.topologySpreadConstraints}
          priorityClassName: ${spec.template.pod.priorityClassName}
          schedulerName: ${spec.template.pod.schedulerName}
    - replicas: ${spec.replicas}
      podManagementPolicy: Parallel
      selector: {matchLabels: {strimzi.io/cluster: "${metadata.labels['strimzi.io/cluster']}", strimzi.io/pool-name: "${metadata.name}"}}
      template: {spec: {containers: [{name: kafka, resources: "${spec.resources}"}]}}
      volumeClaimTemplates: >-
        ${spec.storage.?volumes.orValue([spec.storage]).filter(v, v.type == 'persistent-claim').map(v, {
        'metadata': {'name': has(v.id) ? 'data-' + string(v.id) : 'data'},
        'spec': {?'storageClassName': v.?class, 'resources': {'requests': {'storage': v.size}}}})}

# Strimzi: KafkaCluster.java, EntityOperator.java, KafkaExporter.java and CruiseControl.java.
# Brokers and ZooKeeper are here only in a Kafka from before node pools.
- group: kafka.strimzi.io
  kind: Kafka
  resource: kafkas
  workloads:
  - like: StatefulSet
    each: >-
      ${['kafka', 'zookeeper'].filter(key, spec[?key].?replicas.hasValue() &&
      metadata.?annotations[?'strimzi.io/node-pools'].orValue('') != 'enabled').map(key, {'name': key, 'of': spec[key]})}
    part: ${item.name}
    name: ${metadata.name + '-' + item.name}
    spec:
    - &strimziPart
      selector: {matchLabels: {strimzi.io/name: "${metadata.name + '-' + item.name}"}}
      template:
        metadata: ${item.of.template.pod.metadata}
        spec:
          affinity: ${item.of.template.pod.affinity}
          tolerations: ${item.of.template.pod.tolerations}
          priorityClassName: ${item.of.template.pod.priorityClassName}
    - replicas: ${item.of.replicas}
      podManagementPolicy: Parallel
      template: {spec: {containers: [{name: "${item.name}", resources: "${item.of.resources}"}]}}
      volumeClaimTemplates: >-
        ${item.of.storage.?volumes.orValue([item.of.storage]).filter(v, v.type == 'persistent-claim').map(v, {
        'metadata': {'name': has(v.id) ? 'data-' + string(v.id) : 'data'},
        'spec': {?'storageClassName': v.?class, 'resources': {'requests': {'storage': v.size}}}})}
  - like: Deployment
    each: "${[{'name': 'entity-operator', 'of': spec.entityOperator}].filter(o, has(o.of.topicOperator) || has(o.of.userOperator))}"
    part: ${item.name}
    name: ${metadata.name + '-' + item.name}
    spec:
    - *strimziPart
    - strategy: {type: Recreate}
      template:
        spec:
          containers:
          - "${{'name': 'topic-operator', 'resources': item.of.topicOperator.?resources.orValue({})}}"
          - "${{'name': 'user-operator', 'resources': item.of.userOperator.?resources.orValue({})}}"
  - like: Deployment
    each: >-
      ${[['kafkaExporter', 'kafka-exporter', metadata.name + '-kafka-exporter'], ['cruiseControl', 'cruise-control', 'cruise-control']]
      .filter(p, p[0] in spec).map(p, {'name': p[1], 'container': p[2], 'of': spec[p[0]]})}
    part: ${item.name}
    name: ${metadata.name + '-' + item.name}
    spec:
    - *strimziPart
    - strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
      template: {spec: {containers: [{name: "${item.container}", resources: "${item.of.resources}"}]}}

# Strimzi: KafkaConnectCluster.java.
- group: kafka.strimzi.io
  kind: KafkaConnect
  resource: kafkaconnects
  workloads:
  - like: StatefulSet
    name: ${metadata.name + '-connect'}
    spec:
    - *strimzi
    - replicas: ${spec.?replicas.orValue(3)}
      podManagementPolicy: Parallel
      selector: {matchLabels: {strimzi.io/name: "${metadata.name + '-connect'}"}}
      template: {spec: {containers: [{name: "${metadata.name + '-connect'}", image: "${spec.image}", resources: "${spec.resources}"}]}}

# Elastic Cloud on Kubernetes: pkg/controller/elasticsearch/nodespec, and WithResourcesAndOverrides.
- group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  resource: elasticsearches
  workloads:
  - like: StatefulSet
    each: ${spec.nodeSets}
    part: ${item.name}
    name: ${metadata.name + '-es-' + item.name}
    spec:
    - replicas: ${item.?count.orValue(0)}
      podManagementPolicy: Parallel
      selector: {matchLabels: {elasticsearch.k8s.elastic.co/statefulset-name: "${metadata.name + '-es-' + item.name}"}}
      template:
        metadata: {labels: {elasticsearch.k8s.elastic.co/cluster-name: "${metadata.name}"}, annotations: {version: "${spec.version}"}}
        spec:
          affinity: >-
            ${item.?podTemplate.?spec.?affinity.hasValue() ? null : {'podAntiAffinity': {'preferredDuringSchedulingIgnoredDuringExecution': [{'weight': 100,
            'podAffinityTerm': {'topologyKey': 'kubernetes.io/hostname', 'labelSelector': {'matchLabels': {'elasticsearch.k8s.elastic.co/cluster-name': metadata.name}}}}]}}}
          containers:
          - name: elasticsearch
            resources: >-
              ${has(item.resources) || item.?podTemplate.?spec.?containers.orValue([]).exists(c, c.name == 'elasticsearch' && size(c.?resources.orValue({})) > 0)
              ? null : {'requests': {'memory': '2Gi'}, 'limits': {'memory': '2Gi'}}}
      volumeClaimTemplates: >-
        ${has(item.volumeClaimTemplates) ? item.volumeClaimTemplates :
        item.?podTemplate.?spec.?volumes.orValue([]).exists(v, v.name == 'elasticsearch-data') ? null :
        [{'metadata': {'name': 'elasticsearch-data'}, 'spec': {'resources': {'requests': {'storage': '1Gi'}}}}]}
    - template: ${item.podTemplate}
    - template: {spec: {containers: [{name: elasticsearch, resources: "${item.resources}"}]}}

# Elastic Cloud on Kubernetes: pkg/controller/kibana/pod.go.
- group: kibana.k8s.elastic.co
  kind: Kibana
  resource: kibanas
  workloads:
  - like: Deployment
    name: ${metadata.name + '-kb'}
    spec:
    - replicas: ${spec.?count.orValue(0)}
      selector: {matchLabels: {kibana.k8s.elastic.co/name: "${metadata.name}"}}
      template:
        metadata: {annotations: {version: "${spec.version}"}}
        spec:
          containers:
          - name: kibana
            resources: >-
              ${has(spec.resources) || spec.?podTemplate.?spec.?containers.orValue([]).exists(c, c.name == 'kibana' && size(c.?resources.orValue({})) > 0)
              ? null : {'requests': {'memory': '2Gi'}, 'limits': {'memory': '2Gi'}}}
    - template: ${spec.podTemplate}
    - template: {spec: {containers: [{name: kibana, resources: "${spec.resources}"}]}}

# These fetch and render manifests, which podfit does not. They are listed so that it can tell whether a file changes one.
- group: helm.toolkit.fluxcd.io
  kind: HelmRelease
  resource: helmreleases
  unreadable: render its chart with helm template, and pass that with --helm-release
- group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  resource: kustomizations
  unreadable: pass the folder in its path with -k
- group: argoproj.io
  kind: Application
  resource: applications
  unreadable: render it with argocd app manifests, and pass that
