# Markup and control characters wherever the input has free text. Objects with a uid are taken as they are.
apiVersion: v1
kind: Node
metadata:
  name: &markup "x</script><img src=x onerror=alert(1)><!-- **b** _i_ ~~s~~ [l](other.md) ![i](x.png) a|b \\| `c` @team #12 GH-3 www.example.com http://example.com a@example.com &lt; :tada: $x$ {0} \e[31m\n# h\r\u009b\u202e\u2028\x7f"
  uid: n1
  labels: {topology.kubernetes.io/zone: *markup}
spec: {taints: [{key: *markup, effect: PreferNoSchedule}]}
status: {capacity: {cpu: "4", memory: 8Gi, pods: "10"}, allocatable: {cpu: "4", memory: 8Gi, pods: "10"}}
---
apiVersion: v1
kind: Pod
metadata:
  name: &markup "x</script><img src=x onerror=alert(1)><!-- **b** _i_ ~~s~~ [l](other.md) ![i](x.png) a|b \\| `c` @team #12 GH-3 www.example.com http://example.com a@example.com &lt; :tada: $x$ {0} \e[31m\n# h\r\u009b\u202e\u2028\x7f"
  namespace: "<i>ns</i>"
  uid: p1
  ownerReferences: [{apiVersion: example.com/v1, kind: "<u>Kind</u>", name: *markup, uid: o1, controller: true}]
spec:
  nodeName: *markup
  containers: [{name: *markup, image: x, resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 16Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: "x</script><img src=x onerror=alert(1)><!-- **b** _i_ ~~s~~ [l](other.md) ![i](x.png) a|b \\| `c` @team #12 GH-3 www.example.com http://example.com a@example.com &lt; :tada: $x$ {0} \e[31m\n# h\r\u009b\u202e\u2028\x7f"
spec: {containers: [{name: app, image: x}]}
