// Package bundle turns a pod's spec into what an OCI runtime needs: each
// container's process, environment, user and mounts, and the files of its
// volumes. It refuses whatever would reach past the container into this
// machine. It does no I/O, and its errors never hold a Secret's value.
package bundle

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/kubelet"
)

// Pod is one pod and its surroundings.
type Pod struct {
	Namespace, Name, UID string
	Labels, Annotations  map[string]string
	Spec                 *corev1.PodSpec
	Node                 string
	// Completion is an Indexed Job's index for the pod, or empty.
	Completion string
	// Allocatable is the node's. It stands in for a missing limit.
	Allocatable corev1.ResourceList
	EmptyDirs   []kubelet.EmptyDir
	// Host is nil unless the pod shares this machine's network.
	Host *HostNetwork
	Data *Data
}

// HostNetwork is how this machine resolves names.
type HostNetwork struct{ Hosts, ResolvConf []byte }

// Hostname is the pod's, cut to a DNS label's length as the kubelet does.
func (p *Pod) Hostname() string {
	if p.Spec.Hostname != "" {
		return p.Spec.Hostname
	}
	return strings.TrimRight(p.Name[:min(len(p.Name), 63)], "-.")
}

// contents has the keys and values of ConfigMaps and Secrets.
type contents map[diag.Ref]map[string][]byte

// Data holds the input's ConfigMaps and Secrets.
type Data struct {
	// objects has the keys that variables can take, and files a ConfigMap's binaryData too.
	objects, files contents
}

const (
	configMap = "ConfigMap"
	secret    = "Secret"
)

// NewData indexes the ConfigMaps and Secrets of the input.
func NewData(set *object.Set) *Data {
	d := &Data{objects: contents{}, files: contents{}}
	join := func(binary map[string][]byte, text map[string]string) map[string][]byte {
		values := map[string][]byte{}
		maps.Copy(values, binary)
		for key, value := range text {
			values[key] = []byte(value)
		}
		return values
	}
	for _, item := range set.ConfigMaps {
		ref := diag.Ref{Kind: configMap, Namespace: item.Obj.Namespace, Name: item.Obj.Name}
		d.objects[ref], d.files[ref] = join(nil, item.Obj.Data), join(item.Obj.BinaryData, item.Obj.Data)
	}
	for _, item := range set.Secrets {
		ref := diag.Ref{Kind: secret, Namespace: item.Obj.Namespace, Name: item.Obj.Name}
		d.objects[ref] = join(item.Obj.Data, item.Obj.StringData)
		d.files[ref] = d.objects[ref]
	}
	return d
}

// source is a reference to a ConfigMap or Secret, from a field of the pod's spec.
type source struct {
	field, kind, name string
	optional          *bool
}

func (s source) required() bool { return s.optional == nil || !*s.optional }

func (p *Pod) values(from contents, s source) (map[string][]byte, *diag.Error) {
	values, ok := from[diag.Ref{Kind: s.kind, Namespace: p.Namespace, Name: s.name}]
	if !ok && s.required() {
		return nil, &diag.Error{Field: s.field, Problem: fmt.Sprintf("%s %s/%s is not in the input", s.kind, p.Namespace, s.name),
			Fix: "add it with -f, or set optional: true"}
	}
	return values, nil
}

func (p *Pod) value(from contents, s source, key string) (value []byte, found bool, err *diag.Error) {
	values, err := p.values(from, s)
	if value, found = values[key]; !found && err == nil && s.required() {
		err = &diag.Error{Field: s.field, Problem: fmt.Sprintf("%s %s/%s has no key %q", s.kind, p.Namespace, s.name, key),
			Fix: "add the key, or set optional: true"}
	}
	return value, found, err
}

// container returns the container at an index of object.Containers, and its path in the spec.
func container(spec *corev1.PodSpec, index int) (*corev1.Container, string) {
	return object.Containers(spec)[index], Field(spec, index)
}

// Field returns the path in the spec of the container at an index of object.Containers.
func Field(spec *corev1.PodSpec, index int) string { return object.ContainerField(spec, index)[1:] }
