package object

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TokenVolumePrefix starts the name of the service account volume that the API
// server adds to each pod. Five random characters follow.
const TokenVolumePrefix = "kube-api-access-"

// shared holds one copy of each value that many objects have in common.
type shared struct {
	texts       map[string]string
	controllers map[Controller]*Controller
	specs       map[digest]*corev1.PodSpec
	containers  map[digest][]corev1.Container
	templates   map[templateKey]*Template

	// The last of each, since a pod is mostly like the one before.
	lastTemplate   *Template
	lastController *Controller
	lastNamespace  string

	// Scratch space for keys.
	key   []byte
	names []string
}

type templateKey struct {
	spec     *corev1.PodSpec
	metadata string
}

// digest stands for an encoded spec, which would double the memory if kept whole.
type digest [sha256.Size]byte

func newShared() shared {
	return shared{
		texts:       map[string]string{},
		controllers: map[Controller]*Controller{},
		specs:       map[digest]*corev1.PodSpec{},
		containers:  map[digest][]corev1.Container{},
		templates:   map[templateKey]*Template{},
	}
}

// TrimSpec returns a pod's spec without its nodeName. A pod from a cluster also loses the rest
// of what sets it apart from its replicas: its token volume, host name and debug containers.
func TrimSpec(spec *corev1.PodSpec, fromCluster bool) corev1.PodSpec {
	own := *spec
	own.NodeName = ""
	if fromCluster {
		own.Hostname, own.EphemeralContainers = "", nil
		own.Volumes = without(own.Volumes, func(v corev1.Volume) bool { return isToken(v.Name) })
		own.Containers = withoutTokenMounts(own.Containers)
		own.InitContainers = withoutTokenMounts(own.InitContainers)
	}
	return own
}

// ShareSpec returns the Set's one copy of a trimmed spec.
func (b *Builder) ShareSpec(spec *corev1.PodSpec, fromCluster bool) *corev1.PodSpec {
	own := TrimSpec(spec, fromCluster)
	key := b.shared.digest(&own)
	if known := b.shared.specs[key]; known != nil {
		return known
	}
	// The pods of a DaemonSet or StatefulSet differ in affinity or claims, but not in these.
	own.Containers = b.shared.containerList(own.Containers)
	own.InitContainers = b.shared.containerList(own.InitContainers)
	b.shared.specs[key] = &own
	return &own
}

func isToken(volume string) bool { return strings.HasPrefix(volume, TokenVolumePrefix) }

func withoutTokenMounts(containers []corev1.Container) []corev1.Container {
	if !slices.ContainsFunc(containers, func(c corev1.Container) bool { return c.VolumeMounts != nil }) {
		return containers
	}
	containers = slices.Clone(containers)
	for i := range containers {
		c := &containers[i]
		c.VolumeMounts = without(c.VolumeMounts, func(m corev1.VolumeMount) bool { return isToken(m.Name) })
	}
	return containers
}

// without is slices.DeleteFunc that leaves its argument alone.
func without[T any](all []T, drop func(T) bool) []T {
	if len(all) > 0 && !slices.ContainsFunc(all, drop) {
		return all
	}
	var kept []T
	for _, v := range all {
		if !drop(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func (s *shared) digest(spec *corev1.PodSpec) digest {
	size := spec.Size()
	s.key = slices.Grow(s.key[:0], size)[:size]
	// Protobuf sorts map keys, and cannot fail on a buffer of the right size.
	_, _ = spec.MarshalToSizedBuffer(s.key)
	return sha256.Sum256(s.key)
}

func (s *shared) containerList(containers []corev1.Container) []corev1.Container {
	if len(containers) == 0 {
		return nil
	}
	key := s.digest(&corev1.PodSpec{Containers: containers})
	if s.containers[key] == nil {
		s.containers[key] = containers
	}
	return s.containers[key]
}

func (s *shared) template(namespace string, labels, annotations map[string]string, spec *corev1.PodSpec) *Template {
	if t := s.lastTemplate; t == nil || t.Spec != spec || t.Namespace != namespace || !sameMap(t.Labels, labels) || !sameMap(t.Annotations, annotations) {
		s.lastTemplate = s.findTemplate(namespace, labels, annotations, spec)
	}
	return s.lastTemplate
}

// sameMap reports whether two maps are one, or both empty.
func sameMap(a, b map[string]string) bool {
	return len(a)+len(b) == 0 || reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func (s *shared) findTemplate(namespace string, labels, annotations map[string]string, spec *corev1.PodSpec) *Template {
	s.key = appendText(s.key[:0], namespace)
	s.appendMap(labels)
	s.appendMap(annotations)
	if known := s.templates[templateKey{spec, string(s.key)}]; known != nil {
		return known
	}
	t := &Template{Namespace: namespace, Labels: labels, Annotations: annotations, Spec: spec}
	s.templates[templateKey{spec, string(s.key)}] = t
	return t
}

func (s *shared) appendMap(m map[string]string) {
	s.names = s.names[:0]
	for name := range m {
		s.names = append(s.names, name)
	}
	slices.Sort(s.names)
	s.key = binary.AppendUvarint(s.key, uint64(len(m)))
	for _, name := range s.names {
		s.key = appendText(appendText(s.key, name), m[name])
	}
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func (s *shared) text(text string) string {
	if known, ok := s.texts[text]; ok {
		return known
	}
	s.texts[text] = text
	return text
}

func (s *shared) phase(phase corev1.PodPhase) corev1.PodPhase {
	if phase == corev1.PodRunning {
		return corev1.PodRunning
	}
	return corev1.PodPhase(s.text(string(phase)))
}

func (s *shared) namespace(name string) string {
	if name = cmp.Or(name, metav1.NamespaceDefault); name != s.lastNamespace {
		s.lastNamespace = s.text(name)
	}
	return s.lastNamespace
}

func (s *shared) controller(c Controller) *Controller {
	if s.lastController == nil || *s.lastController != c {
		if s.controllers[c] == nil {
			s.controllers[c] = new(c)
		}
		s.lastController = s.controllers[c]
	}
	return s.lastController
}

// imageNames are most of a node's bulk, and the same across a pool.
func (s *shared) imageNames(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = s.text(name)
	}
	return names
}
