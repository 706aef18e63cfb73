package admit

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

const (
	fixLabel    = "use at most 63 letters, digits, dashes, dots and underscores"
	fixSelector = "make spec.selector.matchLabels a subset of spec.template.metadata.labels"
	fixLadder   = "keep min <= defaultRequest <= default <= max"
	anyError    = field.ErrorType("")
)

// fixes has advice by the end of a field's path, less indexes and keys. The first that matches holds.
var fixes = []struct {
	path string
	of   field.ErrorType
	fix  string
}{
	{"ports.name", field.ErrorTypeInvalid, "use at most 15 lower-case letters, digits and dashes"},
	{"volumeMounts.name", field.ErrorTypeNotFound, "add a volume of that name to the pod, or correct the mount's name"},
	{"containers.name", field.ErrorTypeDuplicate, "give each container its own name"},
	{"metadata.name", field.ErrorTypeInvalid, "use a shorter name, of lower-case letters, digits and dashes"},
	{"containers", field.ErrorTypeRequired, "add a container"},
	{"image", field.ErrorTypeRequired, "set the container's image"},
	{"image", field.ErrorTypeInvalid, "remove the space"},
	{"hostPort", field.ErrorTypeDuplicate, "give each port its own hostPort"},
	{"hostPort", field.ErrorTypeInvalid, "use a port up to 65535; on the host's network, leave hostPort out"},
	{"selector", anyError, fixSelector},
	{"template.metadata.labels", field.ErrorTypeInvalid, fixSelector},
	{"labels", anyError, fixLabel},
	{"matchLabels", anyError, fixLabel},
	{"nodeSelector", anyError, fixLabel},
	{"spec.restartPolicy", field.ErrorTypeRequired, "set restartPolicy to Never or OnFailure"},
	{"spec.restartPolicy", field.ErrorTypeNotSupported, "use one of the supported values; pods that are meant to end belong in a Job"},
	{"activeDeadlineSeconds", field.ErrorTypeForbidden, "remove it, or use a Job"},
	{"topologyKey", anyError, "set it to a node label, such as kubernetes.io/hostname"},
	{"maxSkew", anyError, "set maxSkew to 1 or more"},
	{"weight", anyError, "use a weight from 1 to 100"},
	{"values", anyError, "make the values suit the operator"},
	{"rollingUpdate", anyError, "remove rollingUpdate; if only the cluster's object has it, write rollingUpdate: null and apply once client-side"},
	{"rollingUpdate.maxUnavailable", anyError, "write a whole number or a percentage up to 100%, and keep maxSurge or maxUnavailable above 0"},
	{"rollingUpdate.maxSurge", anyError, "write a whole number or a percentage; a DaemonSet that surges needs maxUnavailable: 0"},
	{"progressDeadlineSeconds", anyError, "raise progressDeadlineSeconds; its default is 600"},
	{"schedule", anyError, `write five fields, such as "0 * * * *", and any zone under timeZone`},
	{"timeZone", anyError, "write one such as Europe/Paris"},
	{"maxReplicas", anyError, "set it to the most replicas that you want, and no lower than minReplicas"},
	{"limits.min", field.ErrorTypeInvalid, fixLadder},
	{"limits.default", field.ErrorTypeInvalid, fixLadder},
	{"limits.defaultRequest", field.ErrorTypeInvalid, fixLadder},
	{"hard", anyError, "use keys such as requests.cpu, limits.memory, pods or requests.nvidia.com/gpu, with amounts of 0 or more"},
	{"spec", field.ErrorTypeForbidden, fixImmutable},
	{"parameters", field.ErrorTypeForbidden, fixImmutable},
	{"value", field.ErrorTypeForbidden, fixImmutable},
}

const fixImmutable = "keep the cluster's value, or delete the object first, or give it a new name"

var subscripts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]]*\]`) })

// fixFor advises on an error by its field and type.
func fixFor(e *field.Error) string {
	if e.Origin == "immutable" || e.Detail == apivalidation.FieldImmutableErrorMsg {
		return fixImmutable
	}
	path := "." + subscripts().ReplaceAllString(e.Field, "")
	for _, f := range fixes {
		if strings.HasSuffix(path, "."+f.path) && (f.of == anyError || f.of == e.Type) {
			return f.fix
		}
	}
	switch name := lastName(e.Field); e.Type {
	case field.ErrorTypeRequired:
		return "set " + name
	case field.ErrorTypeNotSupported:
		return "use one of the supported values"
	case field.ErrorTypeDuplicate:
		return "keep one of the two"
	case field.ErrorTypeForbidden:
		return "remove or restore " + name
	default:
		return "correct " + name
	}
}

var resourcesPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`spec(\.(?:containers|initContainers)\[\d+\])?\.resources(?:\.(requests|limits)(?:\[(.+)\])?|\.containers.*)?$`)
})

// adviseOnResources looks at the amounts themselves, since these errors are podfit's own subject.
// The fix is empty for an error about anything else.
func (d *draft) adviseOnResources(e *field.Error) (cause, fix string) {
	path := resourcesPath().FindStringSubmatch(e.Field)
	if path == nil {
		return "", ""
	}
	holder, side, name := path[1], path[2], corev1.ResourceName(path[3])
	container, r := "", d.spec.Resources
	for i, c := range object.Containers(d.spec) {
		if object.ContainerField(d.spec, i) == holder {
			container, r = c.Name, &c.Resources
		}
	}
	switch {
	case r == nil:
		return "", ""
	case name != "":
		return d.adviseOnAmount(e, container, side, name, r)
	case side == "" && container != "":
		return "", "add a cpu or memory request beside the huge pages"
	}
	for _, name := range quantity.SortedNames(r.Requests) {
		request := r.Requests[name]
		switch limit, limited := r.Limits[name]; {
		case !limited && !corehelper.IsOvercommitAllowed(name):
			return "", fmt.Sprintf("write %s under limits; the request follows from it", name)
		case !corehelper.IsOvercommitAllowed(name) && request.Cmp(limit) != 0:
			return "", fmt.Sprintf("remove the %s request; it follows from the limit", name)
		case limited && request.Cmp(limit) > 0:
			return d.blame(container, name), d.fixAboveLimit(container, name, request, limit)
		}
	}
	return "", "keep each container's limits within the pod's"
}

// adviseOnAmount is for an error that names one request or limit.
func (d *draft) adviseOnAmount(e *field.Error, container, side string, name corev1.ResourceName, r *corev1.ResourceRequirements) (cause, fix string) {
	q := r.Requests[name]
	if side == "limits" {
		q = r.Limits[name]
	}
	switch {
	case e.Type == field.ErrorTypeNotSupported:
		return "", "move it to a container"
	case fmt.Sprint(e.BadValue) == string(name):
		return "", fixResourceName(name)
	case q.Sign() < 0:
		return "", "remove the minus sign"
	case container == "" && len(d.spec.Containers) > 0:
		return d.blame(d.spec.Containers[0].Name, name), fmt.Sprintf("raise the pod-level %s %s to cover the containers', or lower theirs", name, side)
	case quantity.IsHugePages(name):
		return "", "ask for a whole number of pages"
	}
	return "", "ask for whole units; a device cannot be split"
}

func (d *draft) fixAboveLimit(container string, name corev1.ResourceName, request, limit resource.Quantity) string {
	if container == "" {
		return fmt.Sprintf("set a pod-level %s limit of at least %s, or a request of at most %s", name, &request, &limit)
	}
	for _, bounds := range d.maxima {
		if most, ok := bounds[name]; ok && request.Cmp(most) > 0 {
			return fmt.Sprintf("request at most %s %s; a limit of %s would be above the LimitRange's max", &limit, name, &request)
		}
	}
	return fmt.Sprintf("set a %s limit of at least %s, or a request of at most %s", name, &request, &limit)
}

func fixResourceName(name corev1.ResourceName) string {
	for hint, meant := range map[string]string{"gpu": "nvidia.com/gpu", "mem": "memory", "cpu": "cpu", "sto": "ephemeral-storage"} {
		if strings.HasPrefix(strings.ToLower(string(name)), hint) {
			return "write " + meant
		}
	}
	return "use cpu, memory, ephemeral-storage, hugepages-SIZE or a name like nvidia.com/gpu"
}
