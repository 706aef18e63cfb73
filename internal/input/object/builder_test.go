package object

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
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
	in, err := b.Input()
	if err != nil {
		t.Fatal(err)
	}
	set := &Set{Reading: in.Reading}
	for _, e := range slices.Concat(in.Cluster, in.Files) {
		set.Put(e)
	}
	return set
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
	if _, err := b.Input(); err == nil {
		t.Error("a node without a name was taken")
	}
}

func TestWhole(t *testing.T) {
	read := buildSet(t, &Reading{Unread: []Gap{{Resource: "priorityclasses.scheduling.k8s.io"}}})
	if !read.Whole("Namespace") || read.Whole("PriorityClass") || buildSet(t).Whole("Namespace") {
		t.Error("only what was listed from a cluster is whole")
	}
}
