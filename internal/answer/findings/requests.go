package findings

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
)

func (a *adviser) noRequests(s *subject) {
	// Kubernetes ships its own critical pods this way, and never evicts them.
	if s.QOS != corev1.PodQOSBestEffort || s.Priority >= kubelet.CriticalPriority || s.Namespace == metav1.NamespaceSystem ||
		s.first(cluster.Rejected) != nil {
		return
	}
	severity := diag.Warning
	if s.workload != nil && s.workload.Job != nil {
		severity = diag.Info // mostly short hooks, which are tried again
	}
	a.say(s, remark{
		NoRequests, severity, ".containers[0].resources",
		"with no cpu or memory request a pod reserves 0, gets the lowest CPU weight, and is killed first (oom_score_adj 1000)",
		"set resources.requests to what it normally uses",
	})
}

// worthMentioning is the least that an init container must add to a pod's request. Any device counts.
var worthMentioning = quantity.Amounts{CPU: 200, Memory: 200 << 20, Storage: 1 << 30}

func (a *adviser) initRequest(s *subject) {
	if len(s.Spec.InitContainers) == 0 {
		return
	}
	containers := object.Containers(s.Spec)
	requests := make([]quantity.Amounts, len(containers))
	running := quantity.AmountsOf(s.Spec.Overhead)
	for i, c := range containers {
		if requests[i] = quantity.AmountsOf(c.Resources.Requests); !object.RunsOnce(s.Spec, i) {
			running.Add(&requests[i])
		}
	}
	severity := diag.Info
	if s.first(cluster.Pending) != nil {
		severity = diag.Warning
	}
	for _, name := range s.Load.Requests.Names() {
		held, needed := s.Load.Requests.Get(name), running.Get(name)
		if name == corev1.ResourcePods || held-needed < max(worthMentioning.Get(name), needed/2, 1) || setAtPodLevel(s.Spec, name) {
			continue
		}
		largest := -1
		for i := range s.Spec.InitContainers {
			if object.RunsOnce(s.Spec, i) && (largest < 0 || requests[i].Get(name) > requests[largest].Get(name)) {
				largest = i
			}
		}
		if largest < 0 {
			return
		}
		c := containers[largest]
		field, fix := "requests", fmt.Sprintf("lower its request toward %s; with a higher limit it can still use what is idle", exact(name, needed))
		if origin := s.Origin(c.Name, name, false); origin != "" {
			field, fix = "limits", fmt.Sprintf("give it a request of its own, near %s; this one is not written (%s)", exact(name, needed), origin)
		}
		if quantity.IsExtended(name) || quantity.IsHugePages(name) {
			fix = "move that work to a Job, which gives its request back when it ends"
		}
		a.say(s, remark{
			InitSetsRequest, severity, fmt.Sprintf("%s.resources.%s.%s", object.ContainerField(s.Spec, largest), field, name),
			fmt.Sprintf("init container %s makes each pod hold %s %s for its whole life, though the containers that keep running request %s",
				c.Name, name, exact(name, held), exact(name, needed)), fix,
		})
	}
}

func setAtPodLevel(spec *corev1.PodSpec, name corev1.ResourceName) bool {
	if spec.Resources == nil {
		return false
	}
	_, ok := spec.Resources.Requests[name]
	return ok
}
