package kinds

import (
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"podfit/internal/kubeversion"
)

// The libraries validate as the newest release does, but for what has a feature gate. This file has the rest of the difference.

// laterCheck is a check that earlier releases do not make. Its patterns match an error's text.
type laterCheck struct {
	since kubeversion.Minor
	// kind is empty for any.
	kind            string
	pattern, unless string
	// onCreate is set if those releases do make it on an update.
	onCreate bool
}

var laterChecks = []laterCheck{
	{since: 32, kind: "Job", pattern: `^spec\.managedBy: `, onCreate: true},
	{since: 33, kind: "StatefulSet", pattern: `^spec\.serviceName: Invalid`},
	{since: 33, pattern: `nodeAffinity\.required\S+\.matchExpressions\[\d+\]\.values\[\d+\]: Invalid`},
	{since: 34, kind: "StatefulSet", pattern: `^spec\.template\.spec\.`,
		unless: `^spec\.template\.spec\.(restartPolicy: .*values: "Always"$|activeDeadlineSeconds: Forbidden)`},
	{since: 34, kind: "StatefulSet", pattern: `^spec\.volumeClaimTemplates\[`},
	{since: 34, kind: "HorizontalPodAutoscaler", pattern: `(scaleTargetRef|describedObject)\.apiVersion: Invalid`},
}

// unchecked reports whether a release lets through what the error objects to.
func (k *Kind) unchecked(e *field.Error, release kubeversion.Minor, create bool) bool {
	matches := func(pattern string) bool { return pattern != "" && regexp.MustCompile(pattern).MatchString(e.Error()) }
	// A field that cannot change never could, though the words differ.
	immutable := e.Detail == apivalidation.FieldImmutableErrorMsg
	return !immutable && slices.ContainsFunc(laterChecks, func(c laterCheck) bool {
		return release < c.since && (c.kind == "" || c.kind == k.Kind) && (create || !c.onCreate) && matches(c.pattern) && !matches(c.unless)
	})
}

// formerChecks makes the checks of a pod's spec that later releases gave up.
// Upstream: validateContainers, validateInitContainerRestartPolicy, validateSleepAction and validatePodDNSConfig, v1.32.
func (k *Kind) formerChecks(obj APIObject, release kubeversion.Minor) (errs field.ErrorList) {
	spec := PodSpec(obj)
	if spec == nil || release >= 34 {
		return nil
	}
	root := field.NewPath(k.PodSpec)
	check := func(c *corev1.Container, path *field.Path, init bool) {
		switch policy := c.RestartPolicy; {
		case policy == nil:
		case !init:
			errs = append(errs, field.Forbidden(path.Child("restartPolicy"), "may not be set for non-init containers"))
		case *policy != corev1.ContainerRestartPolicyAlways:
			errs = append(errs, field.NotSupported(path.Child("restartPolicy"), *policy, []string{"Always"}))
		}
		if c.Lifecycle == nil || release >= 33 {
			return
		}
		for i, handler := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if handler != nil && handler.Sleep != nil && handler.Sleep.Seconds == 0 {
				at := path.Child("lifecycle", []string{"postStart", "preStop"}[i], "sleep")
				errs = append(errs, field.Invalid(at, 0, "must be greater than 0 and less than terminationGracePeriodSeconds"))
			}
		}
	}
	for i := range spec.Containers {
		check(&spec.Containers[i], root.Child("containers").Index(i), false)
	}
	for i := range spec.InitContainers {
		check(&spec.InitContainers[i], root.Child("initContainers").Index(i), true)
	}
	for i, domain := range ptr.Deref(spec.DNSConfig, corev1.PodDNSConfig{}).Searches {
		if release < 33 && (domain == "." || strings.Contains(domain, "_")) {
			for _, problem := range validation.IsDNS1123Subdomain(strings.TrimSuffix(domain, ".")) {
				errs = append(errs, field.Invalid(root.Child("dnsConfig", "searches").Index(i), domain, problem))
			}
		}
	}
	return errs
}

// formerlyFixed refuses a change to a field that only later releases let change.
// Upstream: ValidateStatefulSetUpdate, v1.32.
func formerlyFixed(obj, old APIObject, release kubeversion.Minor) field.ErrorList {
	was, ok := old.(*appsv1.StatefulSet)
	if !ok || release >= 33 || ptr.Equal(obj.(*appsv1.StatefulSet).Spec.RevisionHistoryLimit, was.Spec.RevisionHistoryLimit) {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath("spec"), "updates to statefulset spec for fields other than 'replicas', 'ordinals', "+
		"'template', 'updateStrategy', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")}
}

// Write does what the API server does before it stores a defaulted object: it drops
// the fields whose gates are off, and validates. old is nil for a new object. obj is used up.
func (k *Kind) Write(obj, old APIObject) (APIObject, field.ErrorList) {
	return k.writeIn(obj, old, false)
}

// WriteLike is Write for a new object of some form, which may be nil.
func (k *Kind) WriteLike(obj APIObject, form *Form) (APIObject, field.ErrorList) {
	return k.writeIn(obj, nil, form != nil && form.Valid)
}

func (k *Kind) writeIn(obj, old APIObject, valid bool) (APIObject, field.ErrorList) {
	release := gates.release.Nearest()
	former := k.formerChecks(obj, release)
	// The server that stored the old object has shown that it does not make these checks.
	if old != nil && len(k.formerChecks(old, release)) > 0 {
		former = nil
	}
	former = append(former, formerlyFixed(obj, old, release)...)
	var claims []corev1.PodResourceClaim
	if spec := PodSpec(obj); spec != nil {
		claims = spec.ResourceClaims
	}
	stored, errs := k.write(obj, old, valid)
	// Before 1.34 the gate for claims is off by default. But a cluster that serves what they name has it on.
	if spec := PodSpec(stored); spec != nil && !release.Has(kubeversion.DevicesByDefault) {
		spec.ResourceClaims = claims
	}
	return stored, slices.DeleteFunc(append(errs, former...), func(e *field.Error) bool { return k.unchecked(e, release, old == nil) })
}
