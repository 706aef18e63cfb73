package admit

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Faults collects validation errors, and the advice for the first of them.
type Faults struct {
	errs       field.ErrorList
	cause, fix string
}

// Add records errors that one fix would mend.
func (f *Faults) Add(fix string, errs ...*field.Error) {
	if len(f.errs) == 0 && len(errs) > 0 {
		f.fix = fix
	}
	f.errs = append(f.errs, errs...)
}

func (f *Faults) invalid(fix string, path *field.Path, value string, problems []string) {
	for _, problem := range problems {
		f.Add(fix, field.Invalid(path, value, problem))
	}
}

var mapKey = regexp.MustCompile(`\[([^\]]*[^\]\d][^\]]*)\]`)

// serverWords undoes what apimachinery has reworded since Kubernetes 1.34.
var serverWords = strings.NewReplacer("a valid label key must", "a qualified name must", "no more than 63 bytes", "no more than 63 characters")

// Refusal returns the errors as the API server words them, or nil if there are none.
func (f *Faults) Refusal() *cluster.Refusal {
	if len(f.errs) == 0 {
		return nil
	}
	return &cluster.Refusal{
		By: cluster.ByValidation, Text: serverWords.Replace(f.errs.ToAggregate().Error()),
		Field: mapKey.ReplaceAllString(f.errs[0].Field, ".$1"), Cause: f.cause, Fix: f.fix,
	}
}

// Name checks an object's name.
func (f *Faults) Name(name string) {
	if !plainName(name) {
		f.invalid("use lower-case letters, digits and dashes", field.NewPath("metadata", "name"), name,
			apivalidation.NameIsDNSSubdomain(name, false))
	}
}

// ShortName checks a name that must be one DNS label.
func (f *Faults) ShortName(name string, path *field.Path) {
	if !plainName(name) {
		f.invalid("use at most 63 lower-case letters, digits and dashes", path, name, validation.IsDNS1123Label(name))
	}
}

const fixLabel = "use at most 63 letters, digits, dashes, dots and underscores"

func (f *Faults) labelKey(key string, path *field.Path) {
	f.invalid(fixLabel, path, key, validation.IsQualifiedName(key))
}

func (f *Faults) labelValue(value string, path *field.Path) {
	if !plainName(value) {
		f.invalid(fixLabel, path, value, validation.IsValidLabelValue(value))
	}
}

// plainName accepts most valid names without the regular expression, which is slow for a million pods.
func plainName(name string) bool {
	return name != "" && len(name) < 64 && name[0] != '-' && name[len(name)-1] != '-' &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// Labels checks a set of labels, or a nodeSelector.
func (f *Faults) Labels(labels map[string]string, path *field.Path) {
	for key, value := range labels {
		if !plainName(key) || !plainName(value) {
			f.Add(fixLabel, sorted(metav1validation.ValidateLabels(labels, path))...)
			return
		}
	}
}

// Template checks a workload's pod spec, which gets no defaults until a pod is made from it.
func (f *Faults) Template(spec *corev1.PodSpec, path *field.Path) {
	f.podSpec(newDraft(spec), path)
}

func (d *draft) validate() *cluster.Refusal {
	var f Faults
	path := field.NewPath("spec")
	f.podSpec(d, path)
	// A template may have these. Its pods are refused.
	for i, c := range object.Containers(d.spec) {
		if strings.TrimSpace(c.Image) != c.Image {
			f.Add("remove the space", field.Invalid(field.NewPath("spec"+object.ContainerField(d.spec, i), "image"), c.Image, "must not have leading or trailing whitespace"))
		}
	}
	if n := d.spec.ActiveDeadlineSeconds; n != nil && (*n < 1 || *n > math.MaxInt32) {
		f.Add("remove it, or give it a second or more", field.Invalid(path.Child("activeDeadlineSeconds"), *n, validation.InclusiveRangeError(1, math.MaxInt32)))
	}
	return f.Refusal()
}

// podSpec checks the fields that bear on resources and placement. Probes, env and the like are not checked.
func (f *Faults) podSpec(d *draft, path *field.Path) {
	if len(d.spec.Containers) == 0 {
		f.Add("add a container", field.Required(path.Child("containers"), ""))
	}
	names := map[string]bool{}
	for i := range d.spec.Containers {
		f.container(d, &d.spec.Containers[i], names, path.Child("containers").Index(i))
	}
	for i := range d.spec.InitContainers {
		f.container(d, &d.spec.InitContainers[i], names, path.Child("initContainers").Index(i))
	}
	if d.spec.Resources != nil {
		f.podResources(d, path.Child("resources"))
	}
	f.hostPorts(d.spec, path)
	f.placement(d.spec, path)
}

func (f *Faults) container(d *draft, c *corev1.Container, names map[string]bool, path *field.Path) {
	switch {
	case c.Name == "":
		f.Add("name the container", field.Required(path.Child("name"), ""))
	case names[c.Name]:
		f.Add("give each container its own name", field.Duplicate(path.Child("name"), c.Name))
	default:
		f.ShortName(c.Name, path.Child("name"))
	}
	names[c.Name] = true
	if c.Image == "" {
		f.Add("set the container's image", field.Required(path.Child("image"), ""))
	}
	for i, port := range c.Ports {
		f.port(port, path.Child("ports").Index(i))
	}
	f.requirements(d, c.Name, &c.Resources, path.Child("resources"))
}

// hostPorts checks that no two containers take one port of the node.
func (f *Faults) hostPorts(spec *corev1.PodSpec, path *field.Path) {
	taken := map[string]bool{}
	for i := range spec.Containers {
		for j, port := range spec.Containers[i].Ports {
			if port.HostPort == 0 {
				continue
			}
			at := path.Child("containers").Index(i).Child("ports").Index(j).Child("hostPort")
			key := fmt.Sprintf("%s/%s/%d", cmp.Or(port.Protocol, corev1.ProtocolTCP), port.HostIP, port.HostPort)
			if taken[key] {
				f.Add("give each port its own hostPort", field.Duplicate(at, key))
			}
			if taken[key] = true; spec.HostNetwork && port.HostPort != port.ContainerPort {
				f.Add("remove hostPort; on the host's network it is the containerPort", field.Invalid(at, port.HostPort, "must match `containerPort` when `hostNetwork` is true"))
			}
		}
	}
}

func (f *Faults) port(port corev1.ContainerPort, path *field.Path) {
	if port.HostPort != 0 {
		for _, problem := range validation.IsValidPortNum(int(port.HostPort)) {
			f.Add("use a port up to 65535", field.Invalid(path.Child("hostPort"), port.HostPort, problem))
		}
	}
	if port.Protocol != "" {
		OneOf(f, path.Child("protocol"), port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	}
}
