package object

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is a Pod object cut down to what podfit reads. There can be a million,
// so everything that replicas have in common is in a shared Template.
type Pod struct {
	Source
	Template *Template
	NodeName string
	// Controller is the owner reference with controller set, or nil.
	Controller *Controller

	Created time.Time

	Phase corev1.PodPhase
	Ready bool
	// Deleted is set if the pod has a deletionTimestamp.
	Deleted       bool
	Started       time.Time
	NominatedNode string
	// Status is nil unless it tells more than the fields above: a resize in
	// flight, restarts, a last termination, an eviction, a FailedScheduling message.
	Status *corev1.PodStatus
}

// Ended reports whether the pod has Succeeded or Failed.
func (p *Pod) Ended() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }

// Static reports whether the pod mirrors a static one: its owner is its node.
func (p *Pod) Static() bool { return p.Controller != nil && p.Controller.Kind == "Node" }

// BelongsToNode reports whether the pod is static or a DaemonSet's, and so goes when its node does.
func (p *Pod) BelongsToNode() bool {
	return p.Static() || p.Controller != nil && p.Controller.Kind == "DaemonSet"
}

// Template is what alike pods share. Pods that differ only in name, node and
// status point to one Template, and are admitted and scored once.
type Template struct {
	Namespace string
	Labels    map[string]string
	// Annotations of a Stored pod are only those that podfit reads.
	Annotations map[string]string
	// Spec has no nodeName. Templates that differ in labels may share one.
	Spec *corev1.PodSpec
}

// Controller names a pod's direct owner, in the pod's namespace.
type Controller struct {
	Kind, Name string
}

// HasRun reports whether the pod's nodeName records where it was put, and is no request to skip the scheduler.
func (p *Pod) HasRun() bool { return p.Stored || p.Phase != "" }

// Object returns the pod as an API object, with no status. It shares the Template's memory.
func (p *Pod) Object() *corev1.Pod {
	pod := p.Template.Pod(p.Ref.Name)
	pod.Spec.NodeName = p.NodeName
	return pod
}

// Pod returns an API object that shares the template's memory.
func (t *Template) Pod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: name, Labels: t.Labels, Annotations: t.Annotations},
		Spec:       *t.Spec,
	}
}

// SketchAnnotation marks the template of an operator's pods, of which podfit knows only the size and the placement.
const SketchAnnotation = "podfit/sketch"

// Whole reports whether the template has every field that its pods will have.
func (t *Template) Whole() bool {
	return formatOf(t.Annotations) == Whole && t.Annotations[SketchAnnotation] == ""
}

// ShowsSecurity reports whether it has at least their account and their security settings.
func (t *Template) ShowsSecurity() bool {
	return formatOf(t.Annotations) != FirstFormat && t.Annotations[SketchAnnotation] == ""
}

// KeptClaimLabel marks an ephemeral volume that stands for one of a StatefulSet's claim templates.
const KeptClaimLabel = "podfit/kept"

// InjectedAnnotation lists the containers that podfit has added to a template, because the cluster's pods have them.
const InjectedAnnotation = "podfit/injected"
