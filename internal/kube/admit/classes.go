package admit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
)

func (s *Server) readClasses() {
	s.priorities, s.runtimes = map[string]*schedulingv1.PriorityClass{}, map[string]*nodev1.RuntimeClass{}
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		s.priorities[class.Name] = class
	}
	for _, item := range s.set.PriorityClasses {
		class := item.Obj
		if s.priorities[class.Name] = class; class.GlobalDefault && (s.defaultPriority == nil || class.Value < s.defaultPriority.Value) {
			s.defaultPriority = class
		}
	}
	for _, item := range s.set.RuntimeClasses {
		s.runtimes[item.Obj.Name] = item.Obj
	}
}

func forbidden(field, fix, format string, args ...any) *diag.Refusal {
	return &diag.Refusal{By: diag.ByPolicy, Field: field, Fix: fix, Text: fmt.Sprintf(format, args...)}
}

func (s *Server) applyPriority(d *draft) *diag.Refusal {
	class := s.defaultPriority
	if name := d.spec.PriorityClassName; name != "" {
		class = s.priorities[name]
		if class == nil && s.set.Whole("PriorityClass") {
			return forbidden("spec.priorityClassName", "create the PriorityClass, or correct its name",
				"no PriorityClass with name %s was found", name)
		}
		if class == nil {
			return nil // assumed to exist: see Assumed
		}
	}
	value, policy := int32(0), corev1.PreemptLowerPriority
	if class != nil {
		d.spec.PriorityClassName, value = class.Name, class.Value
		if class.PreemptionPolicy != nil {
			policy = *class.PreemptionPolicy
		}
	}
	if written := d.spec.Priority; written != nil && *written != value {
		return forbidden("spec.priority", "remove priority, and set priorityClassName",
			"the integer value of priority (%d) must not be provided in pod spec; "+
				"priority admission controller computed %d from the given PriorityClass name", *written, value)
	}
	if written := d.spec.PreemptionPolicy; written != nil && *written != policy {
		return forbidden("spec.preemptionPolicy", "set preemptionPolicy on the PriorityClass instead",
			"the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
				"priority admission controller computed %s from the given PriorityClass name", *written, policy)
	}
	d.spec.Priority, d.spec.PreemptionPolicy = &value, &policy
	return nil
}

const removeOverhead = "remove overhead; it comes from the RuntimeClass"

func (s *Server) applyRuntimeClass(d *draft) *diag.Refusal {
	var overhead corev1.ResourceList
	if name := d.spec.RuntimeClassName; name != nil {
		class := s.runtimes[*name]
		if class == nil && s.set.Whole("RuntimeClass") {
			return forbidden("spec.runtimeClassName", "create the RuntimeClass, or correct its name",
				"pod rejected: RuntimeClass %q not found", *name)
		}
		if class == nil {
			return nil // assumed to exist: see Assumed
		}
		if class.Overhead != nil {
			overhead = rounded(class.Overhead.PodFixed)
		}
		if class.Scheduling != nil {
			if refusal := d.mergeScheduling(class.Scheduling.NodeSelector, class.Scheduling.Tolerations); refusal != nil {
				return refusal
			}
		}
	}
	switch {
	case len(d.spec.Overhead) == 0:
		d.spec.Overhead = overhead
	case overhead == nil:
		d.strayOverhead = true
	case !equality.Semantic.DeepEqual(overhead, d.spec.Overhead):
		return forbidden("spec.overhead", removeOverhead, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
	}
	return nil
}

// checkOverhead is RuntimeClass admission's last word, which comes after validation and LimitRange.
func (d *draft) checkOverhead() *diag.Refusal {
	if !d.strayOverhead {
		return nil
	}
	return forbidden("spec.overhead", removeOverhead, "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
}

func (d *draft) mergeScheduling(selector map[string]string, tolerations []corev1.Toleration) *diag.Refusal {
	merged := map[string]string{}
	maps.Copy(merged, d.spec.NodeSelector)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if own, ok := merged[key]; ok && own != selector[key] {
			return forbidden("spec.nodeSelector", "remove that key from the pod's nodeSelector",
				"conflict: runtimeClass.scheduling.nodeSelector[%s] = %s; pod.spec.nodeSelector[%s] = %s", key, selector[key], key, own)
		}
		merged[key] = selector[key]
	}
	d.spec.NodeSelector = merged
	d.spec.Tolerations = slices.Concat(d.spec.Tolerations, tolerations)
	return nil
}

// Assumed returns the classes and the account that a new pod names and the input lacks. Offline
// they are taken to exist, with priority 0 and no overhead.
func (s *Server) Assumed(shape *cluster.Shape) (missing []diag.Ref) {
	spec := shape.Spec
	if ref, needed := accountOf(shape.Written); needed && s.accounts[ref] == nil && !s.set.Whole("ServiceAccount") {
		missing = append(missing, ref)
	}
	if name := spec.PriorityClassName; name != "" && s.priorities[name] == nil && !s.set.Whole("PriorityClass") {
		missing = append(missing, diag.Ref{Kind: "PriorityClass", Name: name})
	}
	if name := spec.RuntimeClassName; name != nil && s.runtimes[*name] == nil && !s.set.Whole("RuntimeClass") {
		missing = append(missing, diag.Ref{Kind: "RuntimeClass", Name: *name})
	}
	return missing
}
