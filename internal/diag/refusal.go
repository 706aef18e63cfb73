package diag

import "cmp"

// Refusal is why kubectl, Helm, the API server or a kubelet turned an object away.
type Refusal struct {
	By Refuser
	// Text is Kubernetes' wording, less the part that names the object.
	Text string
	// Whole is set if Kubernetes' message has no such part, or one about another object, which Text then has.
	Whole bool
	// Resource is what was forbidden, as in "services". Empty is "pods".
	Resource string
	// Field is the first field at fault, from the object's root. For a pod that
	// a controller makes, "spec" stands for the template's spec.
	Field string
	// Rule is the policy, quota or node that refused, if one did.
	Rule Ref
	// Exceeds is set if a quota has too little left, so that a smaller pod or a later try may pass.
	Exceeds bool
	// Cause adds what Kubernetes' wording leaves out. It may be empty.
	Cause string
	Fix   string
}

// Refuser is the step that refused.
type Refuser uint8

// The steps, in the order that an object meets them.
const (
	// ByApply is for what goes wrong before there is an object to validate: an unknown field, a conflict.
	ByApply Refuser = iota
	ByValidation
	ByPolicy
	ByQuota
	ByKubelet
)

// Message is the whole message for an object, whose kind is written as "Pod" or "Deployment.apps".
func (r *Refusal) Message(kind, name string) string {
	switch {
	case r.Whole || r.By == ByApply || r.By == ByKubelet:
		return r.Text
	case r.By == ByValidation:
		return kind + ` "` + name + `" is invalid: ` + r.Text
	}
	return cmp.Or(r.Resource, "pods") + ` "` + name + `" is forbidden: ` + r.Text
}

// Of returns the refusal as that of another object, for which a pod waits. Nil stays nil.
func (r *Refusal) Of(resource, name string) *Refusal {
	if r == nil {
		return nil
	}
	own := *r
	own.Resource = resource
	own.Text, own.Whole = own.Message("", name), true
	return &own
}
