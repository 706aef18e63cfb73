package host

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/bundle"
)

// template is a pod, and which of its containers run their image, by index in object.Containers.
type template struct {
	*cluster.Pod
	imaged []int
}

// oneOfEach picks one of each workload's pods that may run, or one of each shape during a rollout.
func (h *host) oneOfEach(pods []*cluster.Pod) (samples []template) {
	type key struct {
		top   diag.Ref
		shape *cluster.Shape
	}
	seen := map[key]bool{}
	for _, p := range pods {
		if k := (key{p.Top(), p.Shape}); p.Status.Active() && !seen[k] {
			seen[k] = true
			samples = append(samples, h.templateOf(p))
		}
	}
	return samples
}

func (h *host) templateOf(p *cluster.Pod) template {
	t := template{Pod: p}
	for i, c := range object.Containers(p.Shape.Spec) {
		if _, source := h.demands.Of(p, c.Name); source != engine.Written {
			t.imaged = append(t.imaged, i)
		}
	}
	return t
}

// place gives errors, whose fields are paths within the pod's spec, their file and line.
func (t template) place(errs ...*diag.Error) (placed diag.Errors) {
	source, specPath := t.Source()
	for _, e := range errs {
		placed = append(placed, source.Error(specPath+"."+e.Field, e.Problem, e.Fix))
	}
	return placed
}

func (h *host) bundleOf(t template) *bundle.Pod {
	return &bundle.Pod{
		Namespace: t.Shape.Namespace, Name: t.Name, Labels: t.Shape.Labels, Annotations: t.Shape.Written.Annotations,
		Spec: t.Shape.Spec, Host: h.network, Data: h.data,
	}
}

func (h *host) checkAll(samples []template) (errs diag.Errors) {
	for _, t := range samples {
		errs = append(errs, h.check(t)...)
	}
	return errs
}

// check finds all that is wrong with a pod and can be known without its images.
func (h *host) check(t template) diag.Errors {
	errs, pod := bundle.Refusals(t.Shape.Spec), h.bundleOf(t)
	if t.Shape.Spec.HostNetwork && !h.HostNetwork && len(t.imaged) > 0 {
		errs = append(errs, &diag.Error{Field: "hostNetwork", Problem: "pods share this machine's network only if you say so",
			Fix: "pass --host-network, or remove it for this run"})
	}
	for _, i := range t.imaged {
		errs = append(errs, pod.Check(i)...)
	}
	_, more := pod.Volumes(t.imaged)
	return t.place(append(errs, more...)...)
}

// fetchAll gets every image, and checks each container against its own.
func (h *host) fetchAll(samples []template) error {
	for _, t := range samples {
		for _, i := range t.imaged {
			if name := object.Containers(t.Shape.Spec)[i].Image; !slices.Contains(h.images.wanted, name) {
				h.images.wanted = append(h.images.wanted, name)
			}
		}
	}
	if len(h.images.wanted) == 0 && len(h.LocalImages) > 0 {
		h.Note("--image is not used: a container with a Usage runs the load generator, and there is no other")
	}
	var errs diag.Errors
	for _, t := range samples {
		var ignored []string
		for _, i := range t.imaged {
			if err := h.images.open(h.tree, t, i); err != nil {
				return err
			}
			_, more := h.describe(t, h.bundleOf(t), i, nil)
			errs, ignored = append(errs, more...), append(ignored, bundle.Ignored(t.Shape.Spec, i)...)
		}
		if slices.Sort(ignored); len(ignored) > 0 {
			h.Note(fmt.Sprintf("%s runs without %s", t.Top(), strings.Join(slices.Compact(ignored), ", ")))
		}
	}
	if err := h.images.ctx.Err(); err != nil {
		return err
	}
	return errs.Err()
}

func (h *host) describe(t template, pod *bundle.Pod, index int, devices map[corev1.ResourceName][]string) (*bundle.Container, diag.Errors) {
	c := object.Containers(t.Shape.Spec)[index]
	img, err := h.images.get(c)
	if err != nil {
		return nil, t.place(&diag.Error{Field: bundle.Field(t.Shape.Spec, index) + ".image",
			Problem: fmt.Sprintf("cannot get %s: %v", c.Image, err),
			Fix:     "pass a `docker save` archive of it with --image, or write a Usage to run the load generator instead"})
	}
	described, errs := pod.Container(index, img, devices)
	return described, t.place(errs...)
}
