// Package custom turns a custom resource into the workloads that its operator would run. What each
// kind makes is data: kinds.yaml has the operators that podfit knows, and a CustomKind in the input adds one.
package custom

import (
	_ "embed"
	"encoding/json"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// CustomKind is the podfit/v1 object that says what pods a kind of custom resource leads to.
type CustomKind struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// Spec describes one kind. With no Workloads, it makes no pods.
type Spec struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	// Resource is the plural that RBAC uses.
	Resource  string `json:"resource,omitempty"`
	Workloads []Rule `json:"workloads,omitempty"`
	// Unreadable is set if the pods cannot be told from the object, and says what to do instead.
	Unreadable string `json:"unreadable,omitempty"`
}

// Rule describes a workload. A string that reads ${...} is a CEL expression over metadata, spec and item.
type Rule struct {
	// Like is Deployment, StatefulSet, DaemonSet, Job or HorizontalPodAutoscaler.
	Like string `json:"like"`
	// Each gives a list, and the rule makes one workload for each item.
	Each string `json:"each,omitempty"`
	// Part tells apart the workloads of one object.
	Part string `json:"part,omitempty"`
	// Name begins the names of the pods. It is the object's if left out.
	Name string `json:"name,omitempty"`
	// Whole says that the pod template is all of the pod, so that Pod Security and policies can judge it.
	Whole bool `json:"whole,omitempty"`
	// Spec is the workload's spec, in layers. Each is merged over those before it, as kubectl patch does.
	Spec []json.RawMessage `json:"spec"`
	// Usual are the containers that a default installation adds. Where the cluster has the pods, those show what it does add.
	Usual json.RawMessage `json:"usual,omitempty"`
}

// GroupKind is the kind that the Spec is for.
func (s *Spec) GroupKind() schema.GroupKind { return schema.GroupKind{Group: s.Group, Kind: s.Kind} }

//go:embed kinds.yaml
var table []byte

// Known returns the kinds that podfit knows by itself.
var Known = sync.OnceValue(func() (all []Spec) {
	if err := yaml.UnmarshalStrict(table, &all); err != nil {
		panic("custom: kinds.yaml: " + err.Error())
	}
	return all
})
