package history

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// target is a workload, or a pod that has none, with the containers that get a Usage.
type target struct {
	ref        diag.Ref
	containers []*container
}

func (t *target) container(name string) *container {
	if i := slices.IndexFunc(t.containers, func(c *container) bool { return c.name == name }); i >= 0 {
		return t.containers[i]
	}
	return nil
}

// learn adds a spec's containers. ran is the spec that the cluster has run, or nil: a file's limits were never in force.
// A pod's spec comes after its template's, and has the limits that a LimitRange gave.
func (t *target) learn(spec, ran *corev1.PodSpec) {
	for i, c := range object.Containers(spec) {
		known := t.container(c.Name)
		if known == nil {
			init := i < len(spec.InitContainers)
			batch := t.ref.Kind == "Job" || t.ref.Kind == "CronJob"
			known = &container{name: c.Name, init: object.RunsOnce(spec, i), finite: (init || batch) && !object.IsSidecar(c), repeats: init || t.ref.Kind == "CronJob"}
			t.containers = append(t.containers, known)
		}
		if ran != nil {
			known.memoryLimit = memoryLimitOf(ran, c.Name)
		}
		known.cpuRequest = float64(quantity.CPUOf(*c.Resources.Requests.Cpu()))
	}
}

func memoryLimitOf(spec *corev1.PodSpec, name string) float64 {
	for _, c := range object.Containers(spec) {
		if c.Name == name {
			return c.Resources.Limits.Memory().AsApproximateFloat64()
		}
	}
	return 0
}

// forgetLimits is for a server that knows the limits of each day.
func (o *owners) forgetLimits() {
	for _, t := range o.targets {
		for _, c := range t.containers {
			c.memoryLimit = 0
		}
	}
}

// owners tells which target of one namespace a pod belongs to, or belonged to.
type owners struct {
	targets []*target
	// known has the workloads and pods that exist now, by kind and name.
	known map[object.Controller]*target
	pods  []*object.Pod
}

// size is about how many series a query on the namespace gives.
func (o *owners) size() int {
	containers := len(o.targets)
	for _, p := range o.pods {
		containers += len(p.Template.Spec.Containers)
	}
	return containers
}

// ownersOf indexes a cluster by namespace.
func ownersOf(set *object.Set) map[string]*owners {
	all := map[string]*owners{}
	add := func(ref diag.Ref, controller object.Controller, spec, ran *corev1.PodSpec) *target {
		o := all[ref.Namespace]
		if o == nil {
			o = &owners{known: map[object.Controller]*target{}}
			all[ref.Namespace] = o
		}
		t := o.known[controller]
		if t == nil {
			t = &target{ref: ref}
			o.targets = append(o.targets, t)
		}
		// An old ReplicaSet may have containers that its Deployment has dropped.
		if t.ref == ref || ref.Kind == "Pod" {
			t.learn(spec, ran)
		}
		o.known[object.Controller{Kind: ref.Kind, Name: ref.Name}] = t
		return t
	}
	stored := map[diag.Ref]bool{}
	set.Each(func(src *object.Source, _ metav1.Object) { stored[src.Ref] = src.Stored })
	set.EachWorkload(func(ref diag.Ref, meta metav1.Object, spec *corev1.PodSpec) {
		var controller object.Controller
		if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
			controller = object.Controller{Kind: owner.Kind, Name: owner.Name}
		}
		var ran *corev1.PodSpec
		if was, changed := set.Superseded[ref]; changed {
			ran = &was.Template.Spec
		} else if stored[ref] {
			ran = spec
		}
		add(ref, controller, spec, ran)
	})
	for _, p := range set.Pods {
		var controller object.Controller
		if p.Controller != nil {
			controller = *p.Controller
		}
		var ran *corev1.PodSpec
		if p.HasRun() && p.Outcome != object.Updated {
			ran = p.Template.Spec
		}
		for _, c := range add(p.Ref, controller, p.Template.Spec, ran).containers {
			if c.present == nil {
				c.present = map[string]*level{}
			}
			if !p.Ended() {
				c.present[p.Ref.Name] = &level{}
			}
		}
		all[p.Ref.Namespace].pods = append(all[p.Ref.Namespace].pods, p)
	}
	for _, a := range set.Autoscalers {
		scaled := a.Obj.Spec.ScaleTargetRef
		if o := all[a.Ref.Namespace]; o != nil {
			o.share(object.Controller{Kind: scaled.Kind, Name: scaled.Name})
		}
	}
	return all
}

func (o *owners) share(workload object.Controller) {
	if t := o.known[workload]; t != nil {
		for _, c := range t.containers {
			c.shared = !c.finite
		}
	}
}

// hash is a character that Kubernetes adds to a name. There are no vowels, which keeps
// a pod agent-check from a DaemonSet agent, and those of a Job web-migrate from a Deployment web.
const hash = `[bcdfghj-np-tv-xz24-9]`

// podNames are how controllers name pods, the most exact first. Group 1 is the workload's name.
var podNames = []struct {
	pattern *regexp.Regexp
	kinds   []string
}{
	{regexp.MustCompile(`^(.+)-(?:0|[1-9]\d*)$`), []string{"StatefulSet"}},
	{regexp.MustCompile(`^(.+)-` + hash + `{5}$`), []string{"ReplicaSet", "DaemonSet", "Job", "ReplicationController"}},
	{regexp.MustCompile(`^(.+)-\d{8}(?:-\d+)?-[a-z0-9]{5}$`), []string{"CronJob"}},
	{regexp.MustCompile(`^(.+)-\d+-[a-z0-9]{5}$`), []string{"Job"}},
	{regexp.MustCompile(`^(.+)-` + hash + `{5,10}-[a-z0-9]{5}$`), []string{"Deployment"}},
}

var cutHash = regexp.MustCompile(`^` + hash + `{0,10}$`)

// of finds a pod's target, or nil. A pod that is gone is known only by its name.
func (o *owners) of(pod string) *target {
	if t := o.known[object.Controller{Kind: "Pod", Name: pod}]; t != nil {
		return t
	}
	for _, naming := range podNames {
		if m := naming.pattern.FindStringSubmatch(pod); m != nil {
			for _, kind := range naming.kinds {
				if t := o.known[object.Controller{Kind: kind, Name: m[1]}]; t != nil {
					return t
				}
			}
		}
	}
	return o.ofCutName(pod)
}

// ofCutName is for a generated name whose stem the API server cut short to make room for the random part.
func (o *owners) ofCutName(pod string) *target {
	const stemLength, randomLength = 58, 5
	if len(pod) != stemLength+randomLength {
		return nil
	}
	var found *target
	for _, t := range o.targets {
		stem, prefix := pod[:stemLength], t.ref.Name+"-"
		rest, begins := strings.CutPrefix(stem, prefix)
		if t.ref.Kind != "Pod" && strings.HasPrefix(prefix, stem) ||
			begins && (t.ref.Kind == "Deployment" && cutHash.MatchString(rest) || t.ref.Kind == "CronJob" && strings.Trim(rest, "0123456789") == "") {
			if found != nil {
				return nil // it could be either's
			}
			found = t
		}
	}
	return found
}
