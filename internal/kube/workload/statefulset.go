package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kubeversion"
)

type statefulSpec struct {
	// batched is set if a rollout goes by maxUnavailable.
	ordered, batched bool
	first, partition int
	claims           []corev1.PersistentVolumeClaim
	// currentRevision is the cluster's name for the revision that it is leaving, and updateRevision for the one that it is taking on.
	currentRevision, updateRevision string
	// held is the revision of the pods below the partition, if that is not Current.
	held     *Revision
	identity *identity
	// paused is where the last Reconcile stopped to wait for a pod, or nil if that may no longer hold.
	paused *climb
	// ranked are the pods that an operator has, and ranks their ordinals by name. A further pod's number is its ordinal and shift.
	ranked []*cluster.Pod
	ranks  map[string]int
	shift  int
}

// In makes the controllers those of a release.
func (r *Registry) In(release kubeversion.Minor) {
	for _, w := range r.All {
		w.stateful.batched = w.stateful.batched || release.Has(kubeversion.StatefulSetMaxUnavailable)
	}
}

// cutOrdinal splits "db-2" into "db" and 2.
func cutOrdinal(name string) (stem string, ordinal int, ok bool) {
	at := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.Atoi(name[at+1:])
	if at < 0 || err != nil {
		return "", 0, false
	}
	return name[:at], ordinal, true
}

// ordinals sorts the StatefulSet's existing pods, terminating ones too. wanted has a place for each
// replica, from the first ordinal on, and surplus has the other pods, the highest ordinal first.
func (w *Workload) ordinals() (wanted, surplus []*cluster.Pod) {
	wanted = make([]*cluster.Pod, w.Replicas)
	for _, p := range w.Pods {
		ordinal, ok := w.ordinalOf(p.Name)
		switch i := ordinal - w.stateful.first; {
		case !ok || !p.Status.Active() || p.Unmade:
		case i >= 0 && i < len(wanted):
			wanted[i] = p
		default:
			surplus = append(surplus, p)
		}
	}
	slices.SortFunc(surplus, func(a, b *cluster.Pod) int {
		x, _ := w.ordinalOf(a.Name)
		y, _ := w.ordinalOf(b.Name)
		return cmp.Compare(y, x)
	})
	return wanted, surplus
}

// climb is how far an ordered StatefulSet has got. It is woken for each pod, and need not look at those before again.
type climb struct {
	pods, surplus []*cluster.Pod
	// The pods before ordinal are Ready. known is how many pods the workload had.
	ordinal, known int
}

func (w *Workload) resume() climb {
	c := w.stateful.paused
	w.stateful.paused = nil
	if c != nil && len(c.pods) == w.Replicas && c.known == len(w.Pods) {
		return *c
	}
	pods, surplus := w.ordinals()
	return climb{pods: pods, surplus: surplus}
}

// SetBack must be called when a StatefulSet's pod comes, ends, or stops being Ready.
func (w *Workload) SetBack() { w.stateful.paused = nil }

// Upstream: updateStatefulSet.
func (w *Workload) reconcileOrdinals(a Actions) {
	s := &w.stateful
	from := w.resume()
	pods, surplus := from.pods, from.surplus
	for i := from.ordinal; i < len(pods); i++ {
		if pods[i] == nil {
			if pods[i] = a.Create(w, w.slotFor(s.first+i)); pods[i] == nil {
				return
			}
		}
		if s.ordered && !isReady(pods[i]) {
			if !w.Operated() {
				s.paused = &climb{pods, surplus, i, len(w.Pods)}
			}
			return
		}
	}
	for _, p := range surplus {
		if IsLive(p) {
			a.Delete(p)
		}
		if s.ordered && p.Status.Active() {
			return
		}
	}
	switch {
	case w.Strategy.Hold:
	case s.batched:
		w.rollInBatches(a, pods)
	default:
		w.rollOneByOne(a, pods)
	}
}

// rollOneByOne replaces the outdated pods from the highest ordinal down, each once those above it are ready.
func (w *Workload) rollOneByOne(a Actions, pods []*cluster.Pod) {
	s := &w.stateful
	for i := len(pods) - 1; i >= s.partition; i-- {
		p := pods[i]
		if p.Revision != w.Current.Name && IsLive(p) {
			if a.Delete(p); !p.Status.Active() {
				p = a.Create(w, w.slotFor(s.first+i))
			}
		}
		if p == nil || !isReady(p) {
			return
		}
	}
}

// rollInBatches deletes outdated pods, from the highest ordinal down, while fewer than maxUnavailable are unavailable.
// An outdated pod that is unavailable already costs nothing. Only a Parallel StatefulSet gets here with one.
// Upstream: updateStatefulSetAfterInvariantEstablished.
func (w *Workload) rollInBatches(a Actions, pods []*cluster.Pod) {
	s := &w.stateful
	var batch, queue []int
	_, room := w.Bounds()
	for i, p := range slices.Backward(pods) {
		switch outdated := i >= s.partition && p.Revision != w.Current.Name && IsLive(p); {
		case outdated && p.Ready:
			queue = append(queue, i)
		case outdated:
			batch = append(batch, i)
		case !isReady(p):
			room--
		}
	}
	for {
		more := min(max(room-len(batch), 0), len(queue))
		batch, queue = append(batch, queue[:more]...), queue[more:]
		if len(batch) == 0 {
			return
		}
		for _, i := range batch {
			a.Delete(pods[i])
		}
		// They come back from the lowest ordinal up.
		slices.Sort(batch)
		for _, i := range batch {
			p := pods[i]
			if !p.Status.Active() {
				p = a.Create(w, w.slotFor(s.first+i))
			}
			if p == nil || s.ordered && !isReady(p) {
				return
			}
			if !isReady(p) {
				room--
			}
		}
		batch = batch[:0]
	}
}

// NextSlot is the slot of one more replica beyond Replicas.
func (w *Workload) NextSlot() Slot {
	if w.stateful.identity != nil {
		return w.slotFor(w.stateful.first + w.Replicas)
	}
	return Slot{}
}

// Missing lists the pods that the workload wants and does not have. For an
// ordered StatefulSet, blocker is the pod that they wait for, if any.
func (w *Workload) Missing(c *cluster.Cluster) (slots []Slot, blocker *cluster.Pod) {
	switch {
	case w.Kind == StatefulSet && !w.Implied:
		pods, _ := w.ordinals()
		for i, p := range pods {
			if p == nil {
				slots = append(slots, Slot{Name: w.ordinalName(w.stateful.first + i)})
			} else if w.stateful.ordered && blocker == nil && len(slots) == 0 && !isReady(p) {
				blocker = p
			}
		}
	case w.Kind == DaemonSet && !w.Implied && w.Replicas > 0:
		served := map[*cluster.Node]bool{}
		for _, p := range w.Pods {
			if p.Status.Active() && !p.Unmade {
				served[daemonNode(c, p)] = true
			}
		}
		for _, n := range w.daemonNodes(c) {
			if !served[n] {
				slots = append(slots, Slot{Pin: n})
			}
		}
	case w.sets != nil:
		slots = w.missingFromSets()
	default:
		slots = make([]Slot, max(w.Replicas-w.occupied(), 0))
	}
	return slots, blocker
}

// slotFor gives a pod its own labels and claims, but only where they can matter, since pods that share a template are placed faster.
func (w *Workload) slotFor(ordinal int) Slot {
	slot := Slot{Name: w.ordinalName(ordinal)}
	// Upstream: newVersionedStatefulSetPod.
	if ordinal-w.stateful.first < w.stateful.partition {
		slot.Revision = w.stateful.held
	}
	if id := w.stateful.identity; !id.selected && len(id.claims) == 0 && ordinal >= len(w.stateful.ranked) {
		return slot
	}
	t := *w.RevisionFor(slot).Template
	if w.stateful.identity.selected {
		t.Labels = maps.Clone(t.Labels)
		t.Labels[appsv1.StatefulSetPodNameLabel], t.Labels[appsv1.PodIndexLabel] = slot.Name, strconv.Itoa(ordinal)
		slot.Template = &t
	}
	if s := &w.stateful; ordinal < len(s.ranked) {
		t.Spec, slot.Template = s.withClaimsOf(s.ranked[ordinal], t.Spec), &t
		return slot
	}
	for i, template := range w.stateful.claims {
		claim := template.Name + "-" + slot.Name
		if !w.stateful.identity.claims[w.Ref.Namespace+"/"+claim] {
			continue
		}
		spec := *t.Spec
		spec.Volumes = slices.Clone(spec.Volumes)
		spec.Volumes[len(spec.Volumes)-len(w.stateful.claims)+i].VolumeSource = corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}
		t.Spec, slot.Template = &spec, &t
	}
	return slot
}

// withClaims ends a spec's volumes with one for each claim template. To the scheduler
// a claim that is yet to be made is like an ephemeral volume, and replicas can share that.
func (s *statefulSpec) withClaims(template *corev1.PodSpec) *corev1.PodSpec {
	if len(s.claims) == 0 {
		return template
	}
	spec := *template
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(v corev1.Volume) bool {
		return slices.ContainsFunc(s.claims, func(c corev1.PersistentVolumeClaim) bool { return c.Name == v.Name })
	})
	for _, claim := range s.claims {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{object.KeptClaimLabel: "true"}, Annotations: object.KeptAnnotations(claim.Annotations)},
				Spec:       claim.Spec,
			}},
		}})
	}
	return &spec
}

// PodRefusal returns why the API server accepts the workload and then refuses each of its pods, or nil.
func (w *Workload) PodRefusal() *diag.Refusal {
	// Each pod is labelled with the name, a dash and a hash of up to 10 characters.
	const longest = validation.LabelValueMaxLength - 11
	if w.Ref.Kind != StatefulSet || w.Stored || w.Implied || len(w.Ref.Name) <= longest {
		return nil
	}
	tooLong := field.Invalid(field.NewPath("metadata", "labels"), w.Ref.Name+"-"+w.Current.Name, validation.MaxLenError(validation.LabelValueMaxLength))
	return &diag.Refusal{
		By: diag.ByValidation, Text: tooLong.Error(), Field: "metadata.name",
		Fix: fmt.Sprintf("shorten the StatefulSet's name to %d characters", longest),
	}
}
