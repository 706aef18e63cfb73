package admit

import (
	"fmt"
	"strings"

	"podfit/internal/quantity"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

// overcommits reports whether a request may be below its limit.
func overcommits(name corev1.ResourceName) bool { return isNative(name) && !quantity.IsHugePages(name) }

func isNative(name corev1.ResourceName) bool {
	return !strings.Contains(string(name), "/") || strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func containerResourceProblems(name corev1.ResourceName) []string {
	if isCompute(name) || name == corev1.ResourceEphemeralStorage {
		return nil
	}
	problems := validation.IsQualifiedName(string(name))
	switch {
	case quantity.IsHugePages(name):
	case !strings.Contains(string(name), "/"):
		if _, standard := meterFor(name); len(problems) == 0 && !standard && name != corev1.ResourceStorage {
			problems = append(problems, "must be a standard resource type or fully qualified")
		}
		problems = append(problems, "must be a standard resource for containers")
	case !isNative(name) && (!quantity.IsExtended(name) || len(problems) > 0):
		problems = append(problems, "doesn't follow extended resource name standard")
	}
	return problems
}

func fixResourceName(name corev1.ResourceName) string {
	for hint, meant := range map[string]string{"gpu": "nvidia.com/gpu", "mem": "memory", "cpu": "cpu", "sto": "ephemeral-storage"} {
		if strings.HasPrefix(strings.ToLower(string(name)), hint) {
			return "write " + meant
		}
	}
	return "use cpu, memory, ephemeral-storage, hugepages-SIZE or a name like nvidia.com/gpu"
}

// requirements checks a container's resources, or with no container the pod's.
func (f *Faults) requirements(d *draft, container string, r *corev1.ResourceRequirements, path *field.Path) {
	pages, compute := false, false
	entry := func(name corev1.ResourceName, q resource.Quantity, path *field.Path) {
		pages, compute = pages || quantity.IsHugePages(name), compute || isCompute(name)
		if container == "" && !resourcehelper.IsSupportedPodLevelResource(name) {
			f.Add("move it to a container", field.NotSupported(path, name, sets.List(resourcehelper.SupportedPodLevelResources())))
		} else if problems := containerResourceProblems(name); len(problems) > 0 {
			f.invalid(fixResourceName(name), path, string(name), problems)
		}
		f.quantity(name, q, path)
	}
	for _, name := range quantity.SortedNames(r.Limits) {
		entry(name, r.Limits[name], path.Child("limits").Key(string(name)))
	}
	for _, name := range quantity.SortedNames(r.Requests) {
		request := r.Requests[name]
		entry(name, request, path.Child("requests").Key(string(name)))
		limit, limited := r.Limits[name]
		switch {
		case !limited && !overcommits(name):
			f.Add(fmt.Sprintf("write %s under limits; the request follows from it", name),
				field.Required(path.Child("limits"), "Limit must be set for non overcommitable resources"))
		case !overcommits(name) && request.Cmp(limit) != 0:
			f.Add(fmt.Sprintf("remove the %s request; it follows from the limit", name),
				field.Invalid(path.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, &limit)))
		case limited && request.Cmp(limit) > 0:
			if len(f.errs) == 0 {
				f.cause = d.blame(container, name)
			}
			f.Add(d.fixAboveLimit(container, name, request, limit),
				field.Invalid(path.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, &limit)))
		}
	}
	if pages && !compute {
		f.Add("add a cpu or memory request beside the huge pages", field.Forbidden(path, "HugePages require cpu or memory"))
	}
}

func (d *draft) fixAboveLimit(container string, name corev1.ResourceName, request, limit resource.Quantity) string {
	if container == "" {
		return fmt.Sprintf("set a pod-level %s limit of at least %s, or a request of at most %s", name, &request, &limit)
	}
	for _, bounds := range d.maxima {
		if most, ok := bounds[name]; ok && request.Cmp(most) > 0 {
			return fmt.Sprintf("request at most %s %s; a limit of %s would be above the LimitRange's max", &limit, name, &request)
		}
	}
	return fmt.Sprintf("set a %s limit of at least %s, or a request of at most %s", name, &request, &limit)
}

func (f *Faults) quantity(name corev1.ResourceName, q resource.Quantity, path *field.Path) {
	if q.Sign() < 0 {
		f.Add("remove the minus sign", field.Invalid(path, q.String(), "must be greater than or equal to 0"))
	}
	if whole := q.DeepCopy(); quantity.IsExtended(name) && !whole.RoundUp(0) {
		f.Add("ask for whole units; a device cannot be split", field.Invalid(path, q.String(), "must be an integer"))
	}
	if quantity.IsHugePages(name) {
		page, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
		if size := quantity.BytesOf(page); err != nil || size == 0 || quantity.BytesOf(q)%size != 0 {
			f.Add("ask for a whole number of pages", field.Invalid(path, q.String(), fmt.Sprintf("%s is not positive integer multiple of %s", &q, name)))
		}
	}
}

func (f *Faults) podResources(d *draft, path *field.Path) {
	r := d.spec.Resources
	if d.spec.OS != nil && d.spec.OS.Name == corev1.Windows {
		f.Add("set resources on the containers", field.Forbidden(path, "may not be set for a windows pod"))
		return
	}
	f.requirements(d, "", r, path)

	pod := &corev1.Pod{Spec: *d.spec}
	covers := func(side string, own, sums corev1.ResourceList) {
		for _, name := range quantity.SortedNames(sums) {
			sum := sums[name]
			if q, ok := own[name]; ok && sum.Cmp(q) > 0 {
				if len(f.errs) == 0 && len(d.spec.Containers) > 0 {
					f.cause = d.blame(d.spec.Containers[0].Name, name)
				}
				f.Add(fmt.Sprintf("raise the pod-level %s %s to %s, or lower the containers'", name, side, &sum),
					field.Invalid(path.Child(side).Key(string(name)), q.String(),
						fmt.Sprintf("must be greater than or equal to aggregate container %s of %s", side, &sum)))
			}
		}
	}
	covers("requests", r.Requests, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}))
	covers("limits", r.Limits, only(resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{}), quantity.IsHugePages))

	for i, c := range d.spec.Containers {
		for _, name := range quantity.SortedNames(c.Resources.Limits) {
			limit := c.Resources.Limits[name]
			if most, ok := r.Limits[name]; ok && limit.Cmp(most) > 0 {
				f.Add(fmt.Sprintf("lower container %s's %s limit to %s, or raise the pod's", c.Name, name, &most),
					field.Invalid(path.Child("containers").Index(i).Key(string(name)).Child("limits"), limit.String(),
						"must be less than or equal to pod limits of "+most.String()))
			}
		}
	}
}
