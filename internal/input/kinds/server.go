package kinds

import (
	"context"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install" // each adds its group to the Scheme
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	"k8s.io/kubernetes/pkg/capabilities"

	"podfit/internal/kubeversion"
)

// Scheme has the API server's defaults and conversions.
var Scheme = legacyscheme.Scheme

func init() {
	// The libraries log the values that they object to, and those can be secrets.
	klog.SetLogger(logr.Discard())
	// As --allow-privileged does, which every distribution sets.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
}

// gates guards Kubernetes' feature gates, which are one set for the whole process.
var gates struct {
	sync.Mutex
	release kubeversion.Minor
}

// Emulate sets the feature gates to a release's defaults, and holds them there
// until done is called. Defaulting and validation belong between the two.
func Emulate(release kubeversion.Minor) (done func()) {
	gates.Lock()
	if release = release.Nearest(); gates.release != release {
		// This fails only for a gate that was set by hand, and none is.
		_ = feature.DefaultMutableFeatureGate.SetEmulationVersion(version.MajorMinor(1, uint(release)))
		gates.release = release
		settled.forget()
	}
	return gates.Unlock
}

// Validates reports whether podfit has the API server's rules for the kind.
func (k *Kind) Validates() bool { return k.strategy != nil }

// Hub is the API server's internal version, through which the others convert.
func (k *Kind) Hub() schema.GroupVersion {
	return schema.GroupVersion{Group: k.Group, Version: runtime.APIVersionInternal}
}

// From converts any version of the kind to k's. The result may share memory with obj.
func (k *Kind) From(obj runtime.Object) (APIObject, error) {
	if reflect.TypeOf(obj).Elem() == k.typ {
		return obj.(APIObject), nil
	}
	internal, err := Scheme.UnsafeConvertToVersion(obj, k.Hub())
	if err != nil {
		return nil, err
	}
	versioned, err := Scheme.UnsafeConvertToVersion(internal, k.GroupVersion())
	if err != nil {
		return nil, err
	}
	return versioned.(APIObject), nil
}

// write is Write as the libraries do it. A new object that is known to be valid is only prepared.
// Upstream: BeforeCreate and BeforeUpdate in k8s.io/apiserver/pkg/registry/rest.
func (k *Kind) write(obj, old APIObject, valid bool) (stored APIObject, errs field.ErrorList) {
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{
		IsResourceRequest: true, APIGroup: k.Group, APIVersion: k.Version, Resource: k.Resource,
	})
	internal, err := Scheme.UnsafeConvertToVersion(obj, k.Hub())
	if err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}
	if old == nil {
		k.strategy.PrepareForCreate(ctx, internal)
		if !valid {
			if stored = k.ifValid(ctx, internal); stored != nil {
				return stored, nil
			}
			errs = rest.ValidateCreate(ctx, internal, k.strategy)
		}
	} else {
		before, err := Scheme.ConvertToVersion(old, k.Hub())
		if err != nil {
			return nil, field.ErrorList{field.InternalError(nil, err)}
		}
		k.strategy.PrepareForUpdate(ctx, internal, before)
		errs = rest.ValidateUpdate(ctx, internal, before, k.strategy)
	}
	for _, e := range errs {
		withholdAnnotation(e)
	}
	if stored, err = k.Held().From(internal); err != nil {
		errs = append(errs, field.InternalError(nil, err))
	}
	return stored, errs
}

// ifValid returns a new object as it is stored, or nil if anything may be wrong with it. It runs the checks of
// rest.ValidateCreate without the copy that is made for the declarative ones, and leaves the errors to that.
func (k *Kind) ifValid(ctx context.Context, internal runtime.Object) APIObject {
	declarative, ok := k.strategy.(rest.DeclarativeValidationStrategy)
	if !ok || k != k.Held() || len(k.strategy.Validate(ctx, internal)) > 0 {
		return nil
	}
	options := declarative.DeclarativeValidationConfig(ctx, internal, nil).Options
	stored, err := k.From(internal)
	if err != nil || len(Scheme.Validate(ctx, options, stored)) > 0 {
		return nil
	}
	// A workload's strategy has checked the rest of the metadata. A disruption budget's has not.
	if k.PodSpec == "" && len(apivalidation.ValidateObjectMetaAccessor(stored, k.strategy.NamespaceScoped(), anyName, nil)) > 0 {
		return nil
	}
	if len(content.IsPathSegmentName(stored.GetName())) > 0 || k.strategy.NamespaceScoped() != (stored.GetNamespace() != "") {
		return nil
	}
	return stored
}

func anyName(string, bool) []string { return nil }

// withholdAnnotation takes an annotation's value out of an error about it. Kubernetes quotes the value, or a part of it, in both places.
func withholdAnnotation(e *field.Error) {
	if !strings.Contains(e.Field, "annotations[") && !strings.Contains(e.Field, "annotations.") {
		return
	}
	if value, ok := e.BadValue.(string); ok && value != "" {
		e.Detail = strings.ReplaceAll(e.Detail, strconv.Quote(value), "the value")
	}
	e.BadValue = field.OmitValueType{}
}

// Template returns a workload's pod template, or nil for any other object.
func Template(obj Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *corev1.ReplicationController:
		return o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template
	}
	return nil
}

// PodSpec returns the spec of a Pod or of a workload's pods, or nil.
func PodSpec(obj Object) *corev1.PodSpec {
	if pod, ok := obj.(*corev1.Pod); ok {
		return &pod.Spec
	}
	if t := Template(obj); t != nil {
		return &t.Spec
	}
	return nil
}

// Replicas returns the field that holds a workload's replica count, or nil.
func Replicas(obj Object) **int32 {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Replicas
	case *appsv1.ReplicaSet:
		return &o.Spec.Replicas
	case *corev1.ReplicationController:
		return &o.Spec.Replicas
	case *appsv1.StatefulSet:
		return &o.Spec.Replicas
	}
	return nil
}

// CopyStatus gives an object the status of another of its type, if the kind has one.
func CopyStatus(to, from Object) {
	if at := Of(to).status; at != nil {
		reflect.ValueOf(to).Elem().FieldByIndex(at).Set(reflect.ValueOf(from).Elem().FieldByIndex(at))
	}
}

// Shallow returns a copy of an object that shares its maps and slices.
func Shallow[O Object](obj O) O {
	own := reflect.New(reflect.TypeOf(obj).Elem())
	own.Elem().Set(reflect.ValueOf(obj).Elem())
	return own.Interface().(O)
}

// Selector returns the selector of a Deployment, StatefulSet, DaemonSet or Job, or nil.
func Selector(obj Object) *metav1.LabelSelector {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return o.Spec.Selector
	case *appsv1.StatefulSet:
		return o.Spec.Selector
	case *appsv1.DaemonSet:
		return o.Spec.Selector
	case *batchv1.Job:
		return o.Spec.Selector
	}
	return nil
}
