package cluster

import "podfit/internal/diag"

// Refusal is why the API server or a kubelet turned a pod or workload away.
type Refusal struct {
	By Refuser
	// Text is Kubernetes' wording, less the part that names the object.
	Text string
	// Field is the first field at fault, from the object's root. For a pod that
	// a controller makes, "spec" stands for the template's spec.
	Field string
	// Rule is the LimitRange, ResourceQuota or node that refused, if one did.
	Rule diag.Ref
	// Cause adds what Kubernetes' wording leaves out. It may be empty.
	Cause string
	Fix   string
}

// Refuser is the step that refused.
type Refuser uint8

// The steps, in the order that a pod meets them.
const (
	ByValidation Refuser = iota
	ByPolicy
	ByQuota
	ByKubelet
)

// Message is the whole message for an object, whose kind is written as "Pod" or "Deployment.apps".
func (r *Refusal) Message(kind, name string) string {
	switch r.By {
	case ByValidation:
		return kind + ` "` + name + `" is invalid: ` + r.Text
	case ByKubelet:
		return r.Text
	}
	return `pods "` + name + `" is forbidden: ` + r.Text
}
