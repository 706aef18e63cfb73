package object

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Other is an object of a kind that podfit has no Go type for.
type Other struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// JSON is the whole object. It is nil for what a cluster has of Kubernetes' own kinds.
	JSON []byte `json:"-"`
	// MakesPods is set if the object is known to lead to pods, or carries a pod template.
	MakesPods bool `json:"-"`
}

// DeepCopyObject implements runtime.Object.
func (o *Other) DeepCopyObject() runtime.Object {
	own := *o
	own.ObjectMeta = *o.ObjectMeta.DeepCopy()
	return &own
}
