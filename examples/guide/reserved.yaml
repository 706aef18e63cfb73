# Keeps CPU and memory back for the node's own daemons, and evicts earlier.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
systemReserved: {cpu: 200m, memory: 1Gi}
evictionHard: {memory.available: 500Mi}
mergeDefaultEvictionSettings: true
