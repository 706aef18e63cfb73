package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"podfit/internal/input/object"
)

// podReader decodes pods, which are most of any large input. Replicas repeat
// their spec, labels and owner byte for byte, so each is decoded only once.
type podReader struct {
	*decoder
	specs, clusterSpecs, ownedSpecs memo[*corev1.PodSpec]
	containers                      memo[[]corev1.Container]
	statuses                        memo[*corev1.PodStatus]
	owners                          memo[[]metav1.OwnerReference]

	meta   metav1.ObjectMeta
	spec   corev1.PodSpec
	status corev1.PodStatus
	// more is set if the metadata has fields that were passed over, which matter for a pod with no owner.
	more      bool
	key, part []byte
	seen      [][]byte
}

// repeated decodes a value that may have nothing unknown in it, whoever wrote it.
func repeated[T any](d *decoder, m *memo[T], text raw) (T, bool) {
	return m.get(text, func() (value T, ok bool) {
		ok = d.clean(text, &value, false)
		return value, ok
	})
}

// fastPod adds a pod and reports true, unless there may be something to say
// about it. That is left to the general path, which gives the same pod.
func (l *loader) fastPod(p *piece, e *envelope) bool {
	r := &l.pods
	if e.unusual || e.spec.kind() != '{' || !r.readMeta(e.metadata) {
		return false
	}
	if len(r.meta.OwnerReferences) == 0 && r.more || object.NeedsWhole(&r.meta) {
		return false
	}
	r.meta.Namespace = cmp.Or(r.meta.Namespace, l.opts.Namespace)
	fromCluster := r.meta.UID != ""
	spec, nodeName, ok := r.readSpec(l.b, e.spec, fromCluster)
	if !ok {
		return false
	}
	status, ok := r.readStatus(e.status, fromCluster)
	if !ok {
		return false
	}
	src := object.Source{Pos: l.pos(p.line), Fields: l.sources.locator(p, fromCluster || status.Phase != "")}
	l.b.AddPod(&r.meta, spec, nodeName, status, src)
	return true
}

func (r *podReader) readMeta(metadata raw) bool {
	r.meta, r.more, r.seen = metav1.ObjectMeta{}, false, r.seen[:0]
	for m := range metadata.members() {
		twice := slices.ContainsFunc(r.seen, func(name []byte) bool { return bytes.Equal(name, m.name) })
		if twice || !r.readMetaField(m.name, m.value) {
			return false
		}
		r.seen = append(r.seen, m.name)
	}
	return r.meta.Name != "" && !strings.Contains(r.meta.Name, "{{")
}

func (r *podReader) readMetaField(name []byte, value raw) (ok bool) {
	meta := &r.meta
	switch ok = value.kind() == '"'; string(name) {
	case "name":
		meta.Name = string(value.text())
	case "namespace":
		meta.Namespace = r.words.of(value.text())
	case "uid":
		meta.UID = types.UID(value.text())
	case "resourceVersion", "selfLink":
	case "generateName":
		r.more = true
	case "generation", "deletionGracePeriodSeconds":
		_, err := strconv.ParseInt(string(value), 10, 64)
		ok = err == nil
	case "managedFields", "finalizers":
		ok, r.more = value.kind() == '[', true
	case "creationTimestamp":
		ok = readTime(value, &meta.CreationTimestamp)
	case "deletionTimestamp":
		ok = json.Unmarshal(value, &meta.DeletionTimestamp) == nil
	case "labels":
		ok = r.clean(value, &meta.Labels, false)
	case "annotations":
		ok = r.clean(value, &meta.Annotations, false)
	case "ownerReferences":
		meta.OwnerReferences, ok = repeated(r.decoder, &r.owners, value)
	default:
		ok = false
	}
	return ok
}

// readSpec looks a spec up by its text, less what differs between replicas.
func (r *podReader) readSpec(b *object.Builder, text raw, fromCluster bool) (spec *corev1.PodSpec, nodeName string, ok bool) {
	r.key = r.key[:0]
	for m := range text.members() {
		if string(m.name) == "nodeName" && m.value.kind() == '"' && nodeName == "" {
			nodeName = r.words.of(m.value.text())
		} else if !fromCluster || string(m.name) != "hostname" || m.value.kind() != '"' {
			r.key = append(r.key, text[m.start:m.end]...)
		}
	}
	specs := &r.specs
	if fromCluster {
		specs = &r.clusterSpecs
		blankTokenNames(r.key)
	}
	// A controller spells its pods alike, and no answer depends on which of them share a spec.
	owned := fromCluster && metav1.GetControllerOfNoCopy(&r.meta) != nil
	if owned {
		specs = &r.ownedSpecs
	}
	spec, ok = specs.get(r.key, func() (*corev1.PodSpec, bool) {
		r.spec = corev1.PodSpec{}
		switch {
		case !r.clean(text, &r.spec, fromCluster):
			return nil, false
		case owned:
			return r.ownSpec(text), true
		}
		return b.ShareSpec(&r.spec, fromCluster), true
	})
	return spec, nodeName, ok
}

// ownSpec keeps the spec in hand. The pods of a DaemonSet or StatefulSet differ in affinity or claims, but share their containers.
func (r *podReader) ownSpec(text raw) *corev1.PodSpec {
	spec := object.TrimSpec(&r.spec, true)
	for m := range text.members() {
		list := &spec.Containers
		if string(m.name) == "initContainers" {
			list = &spec.InitContainers
		} else if string(m.name) != "containers" {
			continue
		}
		r.part = append(r.part[:0], m.value...)
		blankTokenNames(r.part)
		*list, _ = r.containers.get(r.part, func() ([]corev1.Container, bool) { return *list, true })
	}
	return &spec
}

var tokenName = []byte(object.TokenVolumePrefix)

// blankTokenNames hides the random part of the token volume's name, which ShareSpec drops.
func blankTokenNames(text []byte) {
	const random = 5
	for {
		before, after, found := bytes.Cut(text, tokenName)
		if !found {
			return
		}
		before, quoted := bytes.CutSuffix(before, []byte(`"`))
		if quoted && len(after) > random && after[random] == '"' && bytes.HasSuffix(bytes.TrimRight(before, ": "), []byte(`"name"`)) {
			clear(after[:random])
		}
		text = after
	}
}

// readStatus returns a status that lasts only until the next pod's.
func (r *podReader) readStatus(text raw, fromCluster bool) (*corev1.PodStatus, bool) {
	// A real status has times and ids of its own, so only a sketch of one repeats.
	const sketch = 200
	if len(text) <= sketch {
		return r.statuses.get(text, func() (*corev1.PodStatus, bool) {
			status := new(corev1.PodStatus)
			return status, r.fill(text, status, true)
		})
	}
	clear(r.status.Conditions)
	clear(r.status.ContainerStatuses)
	r.status = corev1.PodStatus{Conditions: r.status.Conditions[:0], ContainerStatuses: r.status.ContainerStatuses[:0]}
	return &r.status, r.fill(text, &r.status, !fromCluster)
}
