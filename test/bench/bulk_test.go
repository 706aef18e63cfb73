//go:build linux

package bench

import (
	"fmt"
	"strings"
)

const bulkContainerFields = `"imagePullPolicy":"IfNotPresent","args":["--listen=:8080","--log-format=json"],` +
	`"env":[{"name":"LOG_LEVEL","value":"info"},{"name":"QUEUE_URL","value":"amqp://queue.example.test:5672/orders"},` +
	`{"name":"POD_NAME","valueFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"metadata.name"}}}],` +
	`"ports":[{"name":"http","containerPort":8080,"protocol":"TCP"}],` +
	`"readinessProbe":{"httpGet":{"path":"/ready","port":"http","scheme":"HTTP"},"failureThreshold":3,"periodSeconds":10,"successThreshold":1,"timeoutSeconds":1},` +
	`"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File",`

// bulkManagedFields is what server-side apply keeps about who set what.
var bulkManagedFields = func() string {
	owned := func(names string) string {
		return `{".":{},"f:` + strings.Join(strings.Fields(names), `":{},"f:`) + `":{}}`
	}
	var conditions []string
	for _, condition := range podConditions {
		conditions = append(conditions, fmt.Sprintf(`"k:{\"type\":\"%s\"}":%s`, condition, owned("lastProbeTime lastTransitionTime status type")))
	}
	const entry = `{"apiVersion":"v1","fieldsType":"FieldsV1","operation":"Update","time":"2026-01-01T00:00:00Z","manager":%q,"fieldsV1":{%s}}`
	return fmt.Sprintf(entry, "kube-controller-manager", `"f:metadata":`+owned("annotations generateName labels ownerReferences")+
		`,"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":`+
		owned("args env image imagePullPolicy name ports readinessProbe resources terminationMessagePath terminationMessagePolicy")+
		`},"f:securityContext":`+owned("fsGroup runAsGroup runAsNonRoot runAsUser seccompProfile")+`}`) + "," +
		fmt.Sprintf(entry, "kubelet", `"f:status":{"f:conditions":{`+strings.Join(conditions, ",")+
			`},"f:containerStatuses":{},"f:hostIP":{},"f:hostIPs":{},"f:phase":{},"f:podIP":{},"f:podIPs":`+owned("ip")+`,"f:startTime":{}}`)
}()

var podConditions = []string{"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}

// anyTime stands for a pod's start time. It looks like one so that YAML quotes it.
const anyTime = "2000-01-01T00:00:00Z"

// bulkTemplate is an app's pod as kubectl prints it, about 6 kB, with placeholders for bulkPod.
func bulkTemplate(a *app) string {
	var conditions []string
	for _, condition := range podConditions {
		conditions = append(conditions, fmt.Sprintf(`{"type":%q,"status":"True","lastProbeTime":null,"lastTransitionTime":%q}`, condition, anyTime))
	}
	_, resources, _ := strings.Cut(a.spec, `"resources":`)
	resources, _, _ = strings.Cut(resources, `}]`)
	const mount = `"volumeMounts":[{"name":"kube-api-access-SERIAL","mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","readOnly":true}],`
	return strings.NewReplacer(
		"APP", a.name, "STARTED", anyTime, "SPEC", strings.Replace(a.spec, `"resources":`, mount+`"resources":`, 1),
		"MOUNT", mount, "RESOURCES", resources, "CONDITIONS", strings.Join(conditions, ","), "MANAGED", bulkManagedFields,
	).Replace(bulkPodTemplate)
}

// bulkPod gives a pod, as in a real cluster, its own ids, times and name of its token volume.
func bulkPod(template string, i, node int) string {
	return strings.NewReplacer(
		"SERIAL", fmt.Sprintf("%05x", i), "NODE", fmt.Sprint(node), "DIGEST", fmt.Sprintf("c%063x", i*7919),
		anyTime, fmt.Sprintf("2026-01-%02dT%02d:%02d:%02dZ", 1+i/86400, i/3600%24, i/60%60, i%60),
	).Replace(template)
}

const bulkPodTemplate = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"APP-7c9f6d5b8-SERIAL","generateName":"APP-7c9f6d5b8-","namespace":"default",
"uid":"3f2a9c1e-5b7d-4e8f-9a0b-0000000SERIAL","resourceVersion":"48211907","generation":1,"creationTimestamp":"STARTED",
"labels":{"app":"APP","pod-template-hash":"7c9f6d5b8","app.kubernetes.io/managed-by":"Helm","app.kubernetes.io/version":"1.0.0"},
"annotations":{"checksum/config":"DIGEST","prometheus.io/scrape":"true","prometheus.io/port":"8080","kubectl.kubernetes.io/restartedAt":"STARTED"},
"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"APP-7c9f6d5b8","uid":"owner-of-APP","controller":true,"blockOwnerDeletion":true}],
"managedFields":[MANAGED]},
"spec":{SPEC,"nodeName":"node-NODE","dnsPolicy":"ClusterFirst","enableServiceLinks":true,"preemptionPolicy":"PreemptLowerPriority","priority":0,
"restartPolicy":"Always","schedulerName":"default-scheduler","serviceAccount":"default","serviceAccountName":"default","terminationGracePeriodSeconds":30,
"securityContext":{"fsGroup":1000,"runAsGroup":1000,"runAsNonRoot":true,"runAsUser":1000,"seccompProfile":{"type":"RuntimeDefault"}},
"volumes":[{"name":"kube-api-access-SERIAL","projected":{"defaultMode":420,"sources":[{"serviceAccountToken":{"expirationSeconds":3607,"path":"token"}},
{"configMap":{"name":"kube-root-ca.crt","items":[{"key":"ca.crt","path":"ca.crt"}]}},
{"downwardAPI":{"items":[{"path":"namespace","fieldRef":{"apiVersion":"v1","fieldPath":"metadata.namespace"}}]}}]}}]},
"status":{"phase":"Running","qosClass":"Burstable","observedGeneration":1,"startTime":"STARTED","conditions":[CONDITIONS],
"hostIP":"192.0.2.10","hostIPs":[{"ip":"192.0.2.10"}],"podIP":"2001:db8::a","podIPs":[{"ip":"2001:db8::a"}],
"containerStatuses":[{"name":"app","image":"example.test/APP:1","imageID":"example.test/APP@sha256:DIGEST","containerID":"containerd://DIGEST",
"ready":true,"started":true,"restartCount":0,"lastState":{},"state":{"running":{"startedAt":"STARTED"}},MOUNT"resources":RESOURCES,
"user":{"linux":{"uid":1000,"gid":1000,"supplementalGroups":[1000]}}}]}}`
