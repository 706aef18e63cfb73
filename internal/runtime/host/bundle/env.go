package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// variables is an environment. Setting a name again replaces its value.
type variables map[string]string

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as Kubernetes does: an unknown name stays as written, and $$ is a dollar sign.
func (v variables) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := v[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (v variables) expandAll(texts []string) []string {
	out := make([]string, len(texts))
	for i, text := range texts {
		out[i] = v.expand(text)
	}
	return out
}

func (v variables) list() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		list = append(list, name+"="+v[name])
	}
	return list
}

// env resolves what the manifest sets for a container: envFrom first, then env in order.
func (p *Pod) env(c *corev1.Container, field string) (variables, diag.Errors) {
	env := variables{}
	var errs diag.Errors
	set := func(field, name, value string) {
		if env[name] = value; strings.ContainsRune(value, 0) {
			errs = append(errs, &diag.Error{Field: field, Problem: fmt.Sprintf("the value of %q holds a NUL byte, which no variable can", name),
				Fix: "mount it as a file"})
		}
	}
	for i, from := range c.EnvFrom {
		s := source{field: fmt.Sprintf("%s.envFrom[%d]", field, i)}
		if ref := from.ConfigMapRef; ref != nil {
			s.kind, s.name, s.optional = configMap, ref.Name, ref.Optional
		} else if ref := from.SecretRef; ref != nil {
			s.kind, s.name, s.optional = secret, ref.Name, ref.Optional
		} else {
			continue
		}
		values, err := p.values(p.Data.objects, s)
		if err != nil {
			errs = append(errs, err)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			set(s.field, from.Prefix+key, string(values[key]))
		}
	}
	if p.Completion != "" {
		env["JOB_COMPLETION_INDEX"] = p.Completion
	}
	for i, e := range c.Env {
		field := fmt.Sprintf("%s.env[%d]", field, i)
		if e.ValueFrom == nil {
			set(field, e.Name, env.expand(e.Value))
		} else if value, found, err := p.valueFrom(e.ValueFrom, c, field+".valueFrom"); err != nil {
			errs = append(errs, err)
		} else if found {
			set(field, e.Name, string(value))
		}
	}
	return env, errs
}

func (p *Pod) valueFrom(from *corev1.EnvVarSource, c *corev1.Container, field string) ([]byte, bool, *diag.Error) {
	if ref := from.ConfigMapKeyRef; ref != nil {
		return p.value(p.Data.objects, source{field + ".configMapKeyRef", configMap, ref.Name, ref.Optional}, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		return p.value(p.Data.objects, source{field + ".secretKeyRef", secret, ref.Name, ref.Optional}, ref.Key)
	}
	value, err := p.downward(from.FieldRef, from.ResourceFieldRef, c, field)
	return []byte(value), true, err
}

// downward answers the downward API. A volume has no container of its own, and passes nil.
func (p *Pod) downward(object *corev1.ObjectFieldSelector, resource *corev1.ResourceFieldSelector, c *corev1.Container, field string) (string, *diag.Error) {
	switch {
	case object != nil:
		if value, ok := p.objectField(object.FieldPath); ok {
			return value, nil
		}
		return "", &diag.Error{Field: field + ".fieldRef.fieldPath", Problem: fmt.Sprintf("the downward API has no %q", object.FieldPath),
			Fix: "use one such as metadata.name or spec.nodeName"}
	case resource != nil:
		return p.resourceField(resource, c, field+".resourceFieldRef")
	}
	return "", &diag.Error{Field: field, Problem: "podfit run cannot supply this value",
		Fix: "use configMapKeyRef, secretKeyRef, fieldRef or resourceFieldRef"}
}

func (p *Pod) objectField(path string) (string, bool) {
	for prefix, values := range map[string]map[string]string{"metadata.labels": p.Labels, "metadata.annotations": p.Annotations} {
		if path == prefix {
			var lines []string
			for _, key := range slices.Sorted(maps.Keys(values)) {
				lines = append(lines, fmt.Sprintf("%s=%q", key, values[key]))
			}
			return strings.Join(lines, "\n"), true
		}
		if key, ok := strings.CutPrefix(path, prefix+"['"); ok {
			return values[strings.TrimSuffix(key, "']")], true
		}
	}
	const loopback = "127.0.0.1" // the only address that a pod has here
	value, ok := map[string]string{
		"metadata.name": p.Name, "metadata.namespace": p.Namespace, "metadata.uid": p.UID,
		"spec.nodeName": p.Node, "spec.serviceAccountName": cmp.Or(p.Spec.ServiceAccountName, "default"),
		"status.podIP": loopback, "status.podIPs": loopback, "status.hostIP": loopback, "status.hostIPs": loopback,
	}[path]
	return value, ok
}

// resourceField rounds up, and takes a missing limit from the pod or else the node.
func (p *Pod) resourceField(ref *corev1.ResourceFieldSelector, c *corev1.Container, field string) (string, *diag.Error) {
	if ref.ContainerName != "" || c == nil {
		all := object.Containers(p.Spec)
		i := slices.IndexFunc(all, func(c *corev1.Container) bool { return c.Name == ref.ContainerName })
		if i < 0 {
			return "", &diag.Error{Field: field + ".containerName", Problem: fmt.Sprintf("the pod has no container %q", ref.ContainerName)}
		}
		c = all[i]
	}
	list, text, _ := strings.Cut(ref.Resource, ".")
	name := corev1.ResourceName(text)
	if list != "limits" && list != "requests" || name != corev1.ResourceCPU && !quantity.InBytes(name) {
		return "", &diag.Error{Field: field + ".resource", Problem: fmt.Sprintf("the downward API has no %q", ref.Resource),
			Fix: "use one such as limits.cpu or requests.memory"}
	}
	amount := c.Resources.Requests[name]
	if list == "limits" {
		if amount = c.Resources.Limits[name]; amount.IsZero() && p.Spec.Resources != nil {
			amount = p.Spec.Resources.Limits[name]
		}
		if amount.IsZero() && !quantity.IsHugePages(name) {
			amount = p.Allocatable[name]
		}
	}
	value, divisor := amount.Value(), max(1, ref.Divisor.Value())
	if name == corev1.ResourceCPU {
		value, divisor = amount.MilliValue(), cmp.Or(ref.Divisor.MilliValue(), 1000)
	}
	return strconv.FormatInt((value+divisor-1)/divisor, 10), nil
}

var notInName = regexp.MustCompile(`[^A-Z0-9]`)

// deviceVariables names a container's devices as NVIDIA's plugin does, and
// likewise for other vendors: amd.com/gpu gives AMD_VISIBLE_DEVICES.
func deviceVariables(devices map[corev1.ResourceName][]string) variables {
	env := variables{}
	for _, resource := range slices.Sorted(maps.Keys(devices)) {
		domain, _, _ := strings.Cut(string(resource), "/")
		labels := strings.Split(domain, ".")
		name := notInName.ReplaceAllString(strings.ToUpper(labels[max(0, len(labels)-2)]), "_") + "_VISIBLE_DEVICES"
		env[name] = strings.TrimPrefix(env[name]+","+strings.Join(devices[resource], ","), ",")
	}
	return env
}
