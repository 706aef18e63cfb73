package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"podfit/internal/diag"
	"podfit/internal/input/custom"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// isWhole reports whether podfit has the body of an object of a kind that it does not decode.
func isWhole(e *object.Entry) bool {
	return e.Cut == object.Whole && e.Obj.(*object.Other).JSON != nil
}

// operate does what operators would with the custom resources that the files change. Those that
// stay as they are need nothing, since the cluster has their pods, unless the input leaves those out.
func (a *applier) operate(r *Result) {
	each := func(old, now *object.Entry) {
		e := cmp.Or(now, old)
		if other, ok := e.Obj.(*object.Other); ok && (other.MakesPods || !kinds.BuiltIn(e.Kind.Group)) {
			a.operateOne(r, old, now)
		}
	}
	for _, old := range a.in.Cluster {
		if now, changes := a.next[old]; changes {
			each(old, now)
		} else if old.Pod == nil {
			each(old, old)
		}
	}
	for _, e := range a.created {
		each(nil, e)
	}
}

// showsPodsIn reports whether the input has the cluster's pods of a namespace, or of any for "".
func (a *applier) showsPodsIn(namespace string) bool {
	if a.peopled == nil {
		a.peopled = map[string]bool{}
		for _, p := range a.after.Pods {
			if p.Stored {
				a.peopled[p.Ref.Namespace], a.peopled[""] = true, true
			}
		}
	}
	return a.in.Reading != nil || a.peopled[namespace]
}

// specFor finds what a kind makes, or returns nil. The input's word comes before podfit's.
func (a *applier) specFor(kind schema.GroupKind) *custom.Spec {
	for _, item := range a.after.CustomKinds {
		if item.Obj.Spec.GroupKind() == kind {
			return &item.Obj.Spec
		}
	}
	known := custom.Known()
	if at := slices.IndexFunc(known, func(s custom.Spec) bool { return s.GroupKind() == kind }); at >= 0 {
		return &known[at]
	}
	return nil
}

// operateOne is given the two versions of a custom resource. old is nil for a new one, and now for one that is pruned.
func (a *applier) operateOne(r *Result, old, now *object.Entry) {
	e := cmp.Or(now, old)
	changes := now == nil || now.Outcome == object.Created || now.Outcome == object.Updated
	if !changes && a.showsPodsIn(e.Ref.Namespace) {
		return
	}
	spec := a.specFor(e.Kind.GroupKind())
	if spec == nil && !e.Obj.(*object.Other).MakesPods {
		return
	}
	var before, after []object.Operated
	var err error
	if old != nil && isWhole(old) {
		before, _ = a.expand(spec, old) // if it cannot be read, its pods stand for it
	}
	if now != nil {
		if after, err = a.expand(spec, now); err != nil {
			a.notCounted(now, spec, err, changes)
			return
		}
	}
	for _, was := range before {
		put(r.Before, was)
		at := slices.IndexFunc(after, func(o object.Operated) bool { return o.Ref == was.Ref })
		if at >= 0 {
			remember(r.After, &was.Source, was.Obj, after[at].Obj)
		} else if kinds.Template(was.Obj) != nil {
			was.Outcome = object.Pruned
			put(r.After, was)
		}
	}
	for _, made := range after {
		made.Stored = slices.ContainsFunc(before, func(o object.Operated) bool { return o.Ref == made.Ref })
		put(r.After, made)
	}
	if len(after) > 0 || now == nil {
		if r.After.Skipped[e.Ref.Kind]--; r.After.Skipped[e.Ref.Kind] <= 0 {
			delete(r.After.Skipped, e.Ref.Kind)
		}
	}
}

// put adds what an operator makes to a set. An autoscaler takes the place of the one that the operator has made.
func put(set *object.Set, made object.Operated) {
	scaler, ok := made.Obj.(*autoscalingv2.HorizontalPodAutoscaler)
	if !ok {
		set.Operated = append(set.Operated, made)
		return
	}
	set.Autoscalers = append(slices.DeleteFunc(slices.Clone(set.Autoscalers), func(item object.Item[autoscalingv2.HorizontalPodAutoscaler]) bool {
		return item.Ref.Namespace == made.Ref.Namespace && item.Obj.Name == scaler.Name
	}), object.Item[autoscalingv2.HorizontalPodAutoscaler]{Source: made.Source, Obj: scaler})
}

var errNoRule = errors.New("it leads to pods, and podfit cannot tell which")

// expand returns the workloads of one version of a custom resource, with their defaults.
func (a *applier) expand(spec *custom.Spec, e *object.Entry) (all []object.Operated, err error) {
	if spec == nil || spec.Unreadable != "" || !isWhole(e) {
		return nil, errNoRule
	}
	workloads, err := spec.Expand(e.Obj.(*object.Other).JSON)
	for _, made := range workloads {
		src := *e.Source
		if src.Ref.Namespace = cmp.Or(src.Ref.Namespace, a.opts.Namespace); made.Part != "" {
			src.Ref.Name += object.PartMark + made.Part
		}
		made.SetName(cmp.Or(made.GetName(), e.Ref.Name))
		made.SetNamespace(src.Ref.Namespace)
		if template := kinds.Template(made.Object); template != nil {
			if len(template.Spec.Containers) == 0 {
				return nil, errors.New("it has no pod template of its own")
			}
			a.complete(made, template)
			kinds.Scheme.Default(made.Object)
		}
		all = append(all, object.Operated{Source: src, Obj: made.Object})
	}
	return all, err
}

// complete adds what any operator's template has, and a rule need not spell out.
func (a *applier) complete(made custom.Made, template *corev1.PodTemplateSpec) {
	selector := kinds.Selector(made.Object)
	if selector != nil {
		template.Labels = labels.Merge(template.Labels, selector.MatchLabels)
	}
	if len(made.Usual) > 0 && !slices.ContainsFunc(a.after.Pods, func(p *object.Pod) bool {
		return p.Stored && p.Ref.Namespace == made.GetNamespace() && selector != nil && cluster.RulesOf(selector).Match(p.Template.Labels)
	}) {
		for _, usual := range made.Usual {
			at := slices.IndexFunc(template.Spec.Containers, func(c corev1.Container) bool { return c.Name == usual.Name })
			if at < 0 {
				template.Spec.Containers = append(template.Spec.Containers, usual)
			} else if r := &template.Spec.Containers[at].Resources; len(r.Requests)+len(r.Limits) == 0 {
				*r = usual.Resources
			}
		}
	}
	for _, c := range object.Containers(&template.Spec) {
		c.Image = cmp.Or(strings.TrimSpace(c.Image), object.UnknownImage)
	}
	if !made.Whole {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, object.SketchAnnotation, "true")
	}
	if set, ok := made.Object.(*appsv1.StatefulSet); ok {
		for i := range set.Spec.VolumeClaimTemplates {
			if claim := &set.Spec.VolumeClaimTemplates[i].Spec; len(claim.AccessModes) == 0 {
				claim.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
			}
		}
	}
}

// notCounted reports a custom resource whose pods podfit cannot work out.
func (a *applier) notCounted(e *object.Entry, spec *custom.Spec, why error, changes bool) {
	fix := "describe its kind with a CustomKind, or check its pods another way and pass --ignore unchecked"
	switch {
	case spec != nil && spec.Unreadable != "":
		fix = spec.Unreadable
	case e.Kind.Group == "template.openshift.io":
		fix = "render it with oc process --local, and pass that"
	}
	reason := why.Error()
	if gap := a.in.Reading.Gap(e.Kind.Plural()); gap != nil && !e.Stored {
		reason += fmt.Sprintf("; it may be unchanged, but %s %s", gap.Resource, gap.Where())
	}
	if changes {
		a.unchecked(e.Source, reason, fix)
		return
	}
	a.after.Findings = append(a.after.Findings, diag.Finding{
		ID: diag.NotModelled, Severity: diag.Warning, Object: e.Ref, Pos: e.Pos,
		Message: "its pods are not counted: " + reason, Fix: "dump the pods too, or read the cluster with --live",
	})
}
