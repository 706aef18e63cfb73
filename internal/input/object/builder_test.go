package object

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"podfit/internal/diag"
)

// buildSet places each object on the line that is its number, from 1.
func buildSet(t *testing.T, objects ...Object) *Set {
	t.Helper()
	b := NewBuilder()
	for i, obj := range objects {
		b.Add(obj, Source{Pos: diag.Pos{File: "f", Line: i + 1}})
	}
	set, err := b.Set()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestSameNameTwice(t *testing.T) {
	named := func(name string, uid types.UID, version string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, UID: uid, Labels: map[string]string{"version": version}}
	}
	cluster, file, edited, other := named("a", "uid", "0"), named("a", "", "1"), named("a", "", "2"), named("b", "uid", "0")
	for name, c := range map[string]struct {
		input []metav1.ObjectMeta
		// The lines of what is kept, of what ClusterOnly keeps, and the number of findings.
		want string
	}{
		"file after cluster":  {[]metav1.ObjectMeta{cluster, other, file}, "[2 3] [1 2] 0"},
		"file before cluster": {[]metav1.ObjectMeta{file, other, cluster}, "[1 2] [2 3] 0"},
		"two equal":           {[]metav1.ObjectMeta{file, other, file}, "[3 2] [2] 0"},
		"two different":       {[]metav1.ObjectMeta{cluster, file, edited}, "[3] [1] 1"},
	} {
		var pods, deployments []Object
		for _, meta := range c.input {
			pods, deployments = append(pods, &corev1.Pod{ObjectMeta: meta}), append(deployments, &appsv1.Deployment{ObjectMeta: meta})
		}
		for _, set := range []*Set{buildSet(t, pods...), buildSet(t, deployments...)} {
			if got := fmt.Sprint(keptLines(set), keptLines(set.ClusterOnly()), len(set.Findings)); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		}
	}
}

func keptLines(s *Set) (lines []int) {
	for _, p := range s.Pods {
		lines = append(lines, p.Pos.Line)
	}
	for _, d := range s.Deployments {
		lines = append(lines, d.Pos.Line)
	}
	return lines
}

func cpuRequest(amount string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}}
}

func replicaPod(suffix string, uid types.UID) *corev1.Pod {
	token := TokenVolumePrefix + suffix
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web-" + suffix, UID: uid, Annotations: map[string]string{"ip": suffix}},
		Spec: corev1.PodSpec{
			NodeName:   "node-" + suffix,
			Volumes:    []corev1.Volume{{Name: token}, {Name: "data"}},
			Containers: []corev1.Container{{Name: "app", Resources: cpuRequest("1"), VolumeMounts: []corev1.VolumeMount{{Name: token}}}},
		},
	}
}

func TestReplicasShareATemplate(t *testing.T) {
	first, labelled, larger := replicaPod("a", "u"), replicaPod("c", "u"), replicaPod("d", "u")
	labelled.Labels = map[string]string{"canary": ""}
	larger.Spec.Containers[0].Resources = cpuRequest("2")
	p := buildSet(t, first, replicaPod("b", "u"), labelled, larger, replicaPod("e", "")).Pods

	if p[0].Template != p[1].Template || p[1].NodeName != "node-b" || len(p[0].Template.Spec.Volumes) != 1 {
		t.Errorf("replicas have %v and %v", p[0].Template, p[1].Template)
	}
	if p[2].Template == p[0].Template || p[2].Template.Spec != p[0].Template.Spec {
		t.Error("a pod with other labels should share only the spec")
	}
	if p[3].Template.Spec == p[0].Template.Spec {
		t.Error("a pod with other requests shares the spec")
	}
	if len(p[4].Template.Spec.Volumes) != 2 {
		t.Error("a pod from a file lost a volume")
	}
	if !equality.Semantic.DeepEqual(first, replicaPod("a", "u")) {
		t.Error("Add changed its argument")
	}
}

func TestStatusIsKeptWhenItTellsSomething(t *testing.T) {
	container := func(s corev1.ContainerStatus) corev1.PodStatus {
		s.Name = "app"
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{s}}
	}
	killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", Message: "the program's output"}}
	for name, c := range map[string]struct {
		status corev1.PodStatus
		kept   bool
	}{
		"running":     {container(corev1.ContainerStatus{Resources: new(cpuRequest("1000m")), AllocatedResources: cpuRequest("1").Requests}), false},
		"resizing":    {container(corev1.ContainerStatus{Resources: new(cpuRequest("2"))}), true},
		"allocated":   {container(corev1.ContainerStatus{AllocatedResources: cpuRequest("2").Requests}), true},
		"restarted":   {container(corev1.ContainerStatus{RestartCount: 1, LastTerminationState: killed}), true},
		"evicted":     {corev1.PodStatus{Reason: "Evicted"}, true},
		"unscheduled": {corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}}, true},
	} {
		pod := replicaPod("a", "u")
		pod.Status = c.status
		if status := buildSet(t, pod).Pods[0].Status; (status != nil) != c.kept || strings.Contains(status.String(), "output") {
			t.Errorf("%s: status is %v", name, status)
		}
	}
}

func TestMetadata(t *testing.T) {
	meta := metav1.ObjectMeta{
		GenerateName:  "web-",
		Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: "{}", "podfit/a": "b"},
		ManagedFields: []metav1.ManagedFieldsEntry{{}},
	}
	d := buildSet(t, &appsv1.Deployment{ObjectMeta: meta}, &appsv1.Deployment{ObjectMeta: meta}).Deployments
	if len(d) != 2 || len(d[1].Obj.Name) != len("web-xxxxx") || d[1].Ref != (diag.Ref{Kind: "Deployment", Namespace: "default", Name: d[1].Obj.Name}) {
		t.Fatalf("got %v", d)
	}
	if got := fmt.Sprint(d[0].Obj.Annotations, d[0].Obj.ManagedFields); got != "map[podfit/a:b] []" {
		t.Errorf("kept %s", got)
	}
	b := NewBuilder()
	b.Add(&corev1.Node{}, Source{})
	if _, err := b.Set(); err == nil {
		t.Error("a node without a name was taken")
	}
}

func TestOldAutoscalerIsConverted(t *testing.T) {
	spec := buildSet(t, &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{Kind: "Deployment", Name: "web"},
			MaxReplicas:    9, TargetCPUUtilizationPercentage: new(int32(70)),
		},
	}).Autoscalers[0].Obj.Spec
	if spec.ScaleTargetRef.Name != "web" || spec.MaxReplicas != 9 || *spec.Metrics[0].Resource.Target.AverageUtilization != 70 {
		t.Errorf("got %v", spec)
	}
}

func TestWhole(t *testing.T) {
	read := buildSet(t, &Reading{Unread: []Gap{{Resource: "priorityclasses.scheduling.k8s.io"}}})
	if !read.Whole("Namespace") || read.Whole("PriorityClass") || buildSet(t).Whole("Namespace") {
		t.Error("only what was listed from a cluster is whole")
	}
}
