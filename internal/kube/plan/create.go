package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

type shapeKey struct {
	template *object.Template
	owner    *workload.Workload
	// existing pods are taken as they are.
	existing bool
	// made is set for the pods that podfit's controllers create.
	made bool
	// step is when the pod is created.
	step object.Step
}

type admitted struct {
	shape   *cluster.Shape
	refusal *diag.Refusal
}

// shapeOf admits a template once, however many pods have it. status may be nil, and from is the revision of a pod that is made.
func (p *Plan) shapeOf(key shapeKey, status *corev1.PodStatus, from *workload.Revision) admitted {
	resizing := admit.Resizing(status)
	usual := p.usualShape(key)
	if usual != nil && usual.key == key && !resizing {
		return usual.admitted
	}
	a, ok := p.shapes[key]
	if ok && !resizing {
		return a
	}
	if key.existing {
		a.shape = p.Admission.Existing(key.template, status)
	} else {
		a.shape, a.refusal = p.Admission.Admit(key.template, admit.Origin{Step: key.step, Controller: key.owner.Controller(), Twin: p.twinOf(key, from)})
		if resizing {
			a.shape = p.Admission.Resized(a.shape, status)
		}
	}
	switch w := key.owner; {
	case key.made:
		a.shape.Siblings, a.refusal = from.Siblings, cmp.Or(a.refusal, w.PodRefusal())
	case w != nil:
		a.shape.Siblings = w.SiblingsOf(key.template)
	case !key.existing && a.refusal == nil:
		a.refusal = p.Admission.CheckMetadata(key.template)
	}
	switch {
	case resizing:
	case usual != nil && usual.shape == nil:
		*usual = keyedShape{key, a}
	default:
		p.shapes[key] = a
	}
	return a
}

type keyedShape struct {
	key shapeKey
	admitted
}

// usualShape returns the place in which such a shape is looked for first, or nil.
func (p *Plan) usualShape(key shapeKey) *keyedShape {
	switch w := key.owner; {
	case w == nil || w.Index >= len(p.usual):
		return nil
	case key.made:
		return &p.usual[w.Index][1]
	default:
		return &p.usual[w.Index][0]
	}
}

// twinOf finds a valid pod of the revision that a new one is made from, or nil.
func (p *Plan) twinOf(key shapeKey, from *workload.Revision) *cluster.Admitted {
	w := key.owner
	switch {
	case from == nil:
	case key.template != from.Template: // one of a StatefulSet's, with its own claims
		key.template = from.Template
		if plain := p.shapeOf(key, nil, from); plain.refusal == nil {
			return plain.shape.Admitted
		}
	case w.Stored && !w.Changed:
		if at := slices.IndexFunc(w.Pods, func(pod *cluster.Pod) bool { return pod.Stored() && pod.Revision == from.Name }); at >= 0 {
			return w.Pods[at].Shape.Admitted
		}
	}
	return nil
}

// ShapeOf returns what admission makes of a workload's next pod, quota aside.
func (p *Plan) ShapeOf(w *workload.Workload) (*cluster.Shape, *diag.Refusal) {
	a := p.slotShape(w, workload.Slot{})
	return a.shape, a.refusal
}

func (p *Plan) slotShape(w *workload.Workload, slot workload.Slot) admitted {
	r := w.RevisionFor(slot)
	return p.shapeOf(shapeKey{template: cmp.Or(slot.Template, r.Template), owner: w, existing: r.Admitted, made: true, step: w.Step}, nil, r)
}

// Create admits one of a workload's pods and adds it as Pending. If it is refused, nothing is added.
func (p *Plan) Create(w *workload.Workload, slot workload.Slot) (*cluster.Pod, *diag.Refusal) {
	a := p.slotShape(w, slot)
	if a.refusal == nil {
		a.refusal = p.Admission.CheckQuotaFor(a.shape, slot.Name)
	}
	if a.refusal != nil {
		return nil, a.refusal
	}
	pod := p.newPod(w, slot, a.shape)
	p.Cluster.Add(pod, cluster.State{Status: cluster.Pending})
	return pod, nil
}

func (p *Plan) newPod(w *workload.Workload, slot workload.Slot, shape *cluster.Shape) *cluster.Pod {
	return &cluster.Pod{Name: p.nameFor(w, slot), Shape: shape, Owner: &w.Owner, Pin: slot.Pin, Direct: w.NodeName, Revision: w.RevisionFor(slot).Name}
}

// CreateWritten admits a Pod from a file and adds it, as Rejected if it is refused.
func (p *Plan) CreateWritten(in *object.Pod) *cluster.Pod {
	w := p.Workloads.OwnerOf(in)
	a, state := p.shapeOf(shapeKey{template: in.Template, owner: w, step: in.Step}, in.Status, nil), stateOf(in, p.Cluster)
	a.refusal = cmp.Or(in.Refusal, a.refusal, admit.CheckName(in.Ref.Name))
	if a.refusal == nil && state.Status.Active() {
		a.refusal = p.Admission.CheckQuotaFor(a.shape, in.Ref.Name)
	}
	if a.refusal != nil {
		state = rejected(a.refusal, "Pod", in.Ref.Name)
	}
	pod := newInputPod(in, w, a.shape)
	p.Cluster.Add(pod, state)
	return pod
}

func rejected(r *diag.Refusal, kind, name string) cluster.State {
	return cluster.State{Status: cluster.Rejected, Refusal: r, Message: r.Message(kind, name)}
}
