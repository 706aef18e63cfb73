package object

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"podfit/internal/input/kinds"
	"podfit/internal/input/pools"
)

// Other is an object of a kind that podfit has no Go type for.
type Other struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// JSON is the whole object. It is nil for what a cluster has of most of Kubernetes' own kinds.
	JSON []byte `json:"-"`
	// Body is set on a NodePool or node class that was cut down, and is then all that JSON has.
	*pools.Body `json:",inline"`
	// MakesPods is set if the object is known to lead to pods, or carries a pod template.
	MakesPods bool `json:"-"`
}

// DeepCopyObject implements runtime.Object.
func (o *Other) DeepCopyObject() runtime.Object {
	own := *o
	own.ObjectMeta = *o.ObjectMeta.DeepCopy()
	return &own
}

// Operated is a workload that stands for what an operator runs. Its Source is the custom resource's.
// If that has several, the name in the Ref ends in PartMark and the part.
type Operated struct {
	Source
	// Obj is a Deployment, StatefulSet, DaemonSet or Job, named as the pods begin.
	Obj kinds.APIObject
}

// PartMark can be in no custom resource's name.
const PartMark = ":"

// UnknownImage stands for an image that the operator chooses.
const UnknownImage = "unknown"
