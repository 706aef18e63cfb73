package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
)

type typeMeta struct {
	apiVersion, kind string
}

func (t typeMeta) group() string {
	if group, _, ok := strings.Cut(t.apiVersion, "/"); ok {
		return group
	}
	return ""
}

func (t typeMeta) isKustomization() bool { return t.group() == "kustomize.config.k8s.io" }

var (
	podType       = typeMeta{"v1", "Pod"}
	usageType     = typeMeta{usage.APIVersion, usage.Kind}
	readingType   = typeMeta{usage.APIVersion, "Reading"}
	kubeletType   = typeMeta{"kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"}
	schedulerType = typeMeta{"kubescheduler.config.k8s.io/v1", "KubeSchedulerConfiguration"}
)

func blank[T any, P interface {
	*T
	object.Object
}]() object.Object {
	return P(new(T))
}

// readKinds are the types that podfit decodes.
var readKinds = map[typeMeta]func() object.Object{
	podType:       blank[corev1.Pod],
	usageType:     blank[usage.Usage],
	readingType:   blank[object.Reading],
	kubeletType:   blank[kubeletv1beta1.KubeletConfiguration],
	schedulerType: blank[schedulerv1.KubeSchedulerConfiguration],

	{"v1", "Node"}:                                blank[corev1.Node],
	{"v1", "Namespace"}:                           blank[corev1.Namespace],
	{"v1", "ReplicationController"}:               blank[corev1.ReplicationController],
	{"v1", "LimitRange"}:                          blank[corev1.LimitRange],
	{"v1", "ResourceQuota"}:                       blank[corev1.ResourceQuota],
	{"v1", "Service"}:                             blank[corev1.Service],
	{"v1", "PersistentVolume"}:                    blank[corev1.PersistentVolume],
	{"v1", "PersistentVolumeClaim"}:               blank[corev1.PersistentVolumeClaim],
	{"v1", "ConfigMap"}:                           blank[corev1.ConfigMap],
	{"v1", "Secret"}:                              blank[corev1.Secret],
	{"apps/v1", "Deployment"}:                     blank[appsv1.Deployment],
	{"apps/v1", "ReplicaSet"}:                     blank[appsv1.ReplicaSet],
	{"apps/v1", "StatefulSet"}:                    blank[appsv1.StatefulSet],
	{"apps/v1", "DaemonSet"}:                      blank[appsv1.DaemonSet],
	{"batch/v1", "Job"}:                           blank[batchv1.Job],
	{"batch/v1", "CronJob"}:                       blank[batchv1.CronJob],
	{"autoscaling/v1", "HorizontalPodAutoscaler"}: blank[autoscalingv1.HorizontalPodAutoscaler],
	{"autoscaling/v2", "HorizontalPodAutoscaler"}: blank[autoscalingv2.HorizontalPodAutoscaler],
	{"policy/v1", "PodDisruptionBudget"}:          blank[policyv1.PodDisruptionBudget],
	{"scheduling.k8s.io/v1", "PriorityClass"}:     blank[schedulingv1.PriorityClass],
	{"node.k8s.io/v1", "RuntimeClass"}:            blank[nodev1.RuntimeClass],
	{"storage.k8s.io/v1", "StorageClass"}:         blank[storagev1.StorageClass],
	{"metrics.k8s.io/v1beta1", "PodMetrics"}:      blank[metricsv1beta1.PodMetrics],
	{"metrics.k8s.io/v1beta1", "NodeMetrics"}:     blank[metricsv1beta1.NodeMetrics],
	{"metrics.k8s.io/v1", "PodMetrics"}:           blank[metricsv1beta1.PodMetrics],
	{"metrics.k8s.io/v1", "NodeMetrics"}:          blank[metricsv1beta1.NodeMetrics],
}

// versionsByKind has the newest apiVersion of each kind in readKinds.
var versionsByKind = func() map[string]string {
	versions := map[string]string{}
	for t := range readKinds {
		versions[t.kind] = max(versions[t.kind], t.apiVersion)
	}
	return versions
}()

// otherKind handles a type that podfit does not decode. A slip in a type that it
// does decode must not pass for one of those.
func (l *loader) otherKind(p *piece, e *envelope) {
	field, problem, fix := typeProblem(e.typeMeta)
	// An old cluster's own Ingresses and the like are no reason to refuse its dump.
	if problem != "" && (versionsByKind[e.kind] != "" || !e.fromCluster()) {
		l.report(l.source(p, l.ref(e)).Error(field, problem, fix))
		return
	}
	l.b.Skip(printable(e.kind))
	if makesPods(e) && !diag.Lists(string(e.metadata.get("annotations").get(diag.IgnoreAnnotation).text()), "not-modelled") {
		src := object.Source{Ref: l.ref(e), Pos: l.pos(p.line), FromCluster: e.fromCluster()}
		if src.FromCluster && e.metadata.get("namespace") == nil {
			src.Ref.Namespace = ""
		}
		l.b.AddPodMaker(src)
	}
}

func (t typeMeta) noSuchType() string {
	return fmt.Sprintf("there is no %q in %s", printable(t.kind), printable(t.apiVersion))
}

func typeProblem(t typeMeta) (field, problem, fix string) {
	if t == (typeMeta{"v1", "Status"}) {
		return "", "this is the API server's reply to a request, not an object", "check that the request succeeded"
	}
	if gone, ok := removal(t); ok {
		return "apiVersion", fmt.Sprintf("%s %s was removed in Kubernetes %s", t.apiVersion, t.kind, gone.release), gone.fix()
	}
	// A custom resource's group has a dot. The built-in ones with a dot are known by name.
	couldBe := func(kind string) bool {
		return !strings.Contains(t.group(), ".") || t.group() == typeMeta{apiVersion: versionsByKind[kind]}.group()
	}
	if version := versionsByKind[t.kind]; version != "" && (couldBe(t.kind) || t.group() == "apps.k8s.io") {
		return "apiVersion", t.noSuchType(), "write apiVersion: " + version
	}
	if versionsByKind[t.kind] != "" || slices.Contains(lookAlikes, t.kind) || strings.HasSuffix(t.kind, "List") {
		return "", "", ""
	}
	for _, near := range diag.Near(t.kind, kindNames, 1) {
		if couldBe(near) {
			return "kind", t.noSuchType(), "write kind: " + near
		}
	}
	if !kindSyntax().MatchString(t.kind) || (t.group() == "apps" || t.group() == "batch") && t.kind != "ControllerRevision" {
		return "kind", t.noSuchType(), "kubectl api-resources lists the kinds"
	}
	return "", "", ""
}

var (
	kindSyntax = lazyRegexp(`^[A-Za-z][A-Za-z0-9-]*$`)
	kindNames  = slices.Sorted(maps.Keys(versionsByKind))
	// lookAlikes are kinds that are near one in readKinds, but no slips.
	lookAlikes = []string{"Config", "Role", "Binding"}
)
