package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/volumes"
	"podfit/internal/kubeversion"
)

// Caveats lists what reading noticed, what the plan had to assume, and what it leaves out.
func (p *Plan) Caveats() []diag.Finding {
	c := caveats{Plan: p, found: slices.Concat(p.Set.Reading.Findings(), p.Set.Findings, p.Scaler.Findings()), seen: map[diag.Ref]bool{}}
	c.version()
	c.namespaces()
	c.readVertical()
	c.pods()
	c.policies()
	c.attachments()
	c.deviceEvictions()
	c.autoscalers()
	c.reservations()
	c.nothingRead()
	return c.found
}

type caveats struct {
	*Plan
	found []diag.Finding
	seen  map[diag.Ref]bool
	// vertical has the VerticalPodAutoscalers that are not off, by target.
	vertical map[diag.Ref]*verticalAutoscaler
}

func (c *caveats) add(id string, severity diag.Severity, source object.Source, field, fix, format string, args ...any) {
	c.found = append(c.found, diag.Finding{
		ID: id, Severity: severity, Object: source.Ref, Pos: source.At(field), Message: fmt.Sprintf(format, args...), Fix: fix,
	})
}

// first reports whether a missing object has not been mentioned yet.
func (c *caveats) first(ref diag.Ref) bool {
	was := c.seen[ref]
	c.seen[ref] = true
	return !was
}

func (c *caveats) version() {
	if v := c.Set.Release; c.Options.Version == 0 && v != 0 && v != c.Version {
		c.add(diag.Assumed, diag.Info, object.Source{Ref: diag.Ref{Kind: "Cluster"}}, "", "",
			"the cluster runs Kubernetes %s; podfit knows %s to %s and applies the rules of %s", v, kubeversion.Oldest, kubeversion.Newest, c.Version)
	}
}

// namespaces mentions those that new pods go into and the input lacks.
func (c *caveats) namespaces() {
	for _, name := range []string{corev1.NamespaceDefault, "kube-system", "kube-public", corev1.NamespaceNodeLease} {
		c.first(diag.Ref{Kind: "Namespace", Name: name})
	}
	for _, item := range c.Set.Namespaces {
		c.first(item.Ref)
	}
	last := ""
	for _, in := range c.Set.Pods {
		if name := in.Ref.Namespace; in.Stored && name != last {
			last, c.seen[diag.Ref{Kind: "Namespace", Name: name}] = name, true // a cluster has pods in it
		}
	}
	last = ""
	for _, pod := range c.Cluster.Pods {
		source, _ := pod.Source()
		if name := pod.Shape.Namespace; name != last && source.Written() {
			if last = name; !c.first(diag.Ref{Kind: "Namespace", Name: name}) {
				continue
			}
			if !c.Set.Whole("Namespace") {
				c.add(diag.Assumed, diag.Info, source, "metadata.namespace", "add its LimitRange and ResourceQuota to the input, if it has any",
					"Namespace %s is not in the input; assumed to exist, with only the policies given here", name)
			}
		}
	}
}

// pods looks once at each workload or bare template whose pods the plan had to admit or place.
func (c *caveats) pods() {
	looked, lost := cluster.PerShape[bool]{}, map[string]int{}
	var firstLost *cluster.Pod
	for _, pod := range c.Cluster.Pods {
		if in := pod.Input; in != nil && pod.Status == cluster.Scheduled && pod.Node == nil {
			if lost[in.NodeName]++; firstLost == nil {
				firstLost = pod
			}
		}
		settled := pod.Stored() && pod.Input.NodeName != ""
		if settled || !pod.Status.Active() {
			continue
		}
		if seen := looked.Of(pod.Shape); !*seen {
			*seen = true
			c.pod(pod)
		} else if volumes.Uses(pod.Shape) {
			c.volumes(pod) // a StatefulSet's pods each have their own
		}
	}
	if firstLost != nil && len(c.Cluster.Nodes) > 0 && !c.Blind() {
		pods := 0
		for n := range maps.Values(lost) {
			pods += n
		}
		c.add(diag.Assumed, diag.Warning, firstLost.Input.Source, "spec.nodeName", "add the Node objects, or remove nodeName to have the pods placed anew",
			"node %s is not in the input; assumed to exist. Pods on missing nodes (%d on %d) take no room here", firstLost.Direct, pods, len(lost))
	}
}

func (c *caveats) pod(pod *cluster.Pod) {
	source, path := pod.Source()
	if w := c.WorkloadOf(pod); w != nil && !pod.Shape.Written.Whole() && w.Operated() && c.first(diag.Ref{Kind: "operator of", Name: w.Ref.Kind}) {
		c.add(diag.Assumed, diag.Info, source, "", "",
			"its pods are worked out from its operator's rules, as far as size and placement; Pod Security and policies are not applied to them")
	} else if w != nil && !w.Operated() && len(w.Injected) > 0 && c.first(diag.Ref{Kind: "webhook for", Name: w.Ref.String()}) {
		c.add(diag.Assumed, diag.Info, source, path+".containers", "",
			"its pods have containers that its template lacks (%s); assumed to be injected into new pods too", strings.Join(w.Injected, ", "))
	}
	for _, ref := range c.Admission.Assumed(pod.Shape) {
		severity, field, taken := diag.Warning, ".priorityClassName", ", with priority 0"
		switch ref.Kind {
		case "RuntimeClass":
			field, taken = ".runtimeClassName", ", with no overhead"
		case "ServiceAccount":
			severity, field, taken = diag.Info, ".serviceAccountName", ""
		}
		if (severity > diag.Info || source.Written()) && c.first(ref) {
			c.add(diag.Assumed, severity, source, path+field, "add it to the input; if it does not exist, Kubernetes refuses the pods",
				"%s is not in the input; assumed to exist%s", ref, taken)
		}
	}
	c.volumes(pod)
	c.inlineDisks(pod)
	c.devices(pod)
	c.admission(pod)
	c.scheduler(pod)
	c.outsiders(pod)
	c.resized(pod)
	c.jobQuota(pod)
}

// nothingRead keeps input that was all skipped from passing for input with no pods.
func (c *caveats) nothingRead() {
	skipped := len(c.Set.Skipped) > 0 || slices.ContainsFunc(c.found, func(f diag.Finding) bool { return f.ID == "not-read" })
	said := slices.ContainsFunc(c.found, func(f diag.Finding) bool { return f.ID == diag.Unchecked })
	if skipped && !said && !c.Set.HoldsCluster && len(c.Set.Pods)+len(c.Workloads.All) == 0 {
		c.add(diag.Unchecked, diag.Critical, object.Source{Ref: diag.Ref{Kind: "Input"}}, "", "check that these are the right files, and that they are rendered",
			"some of it was skipped, and the rest has no pod and no workload")
	}
}
