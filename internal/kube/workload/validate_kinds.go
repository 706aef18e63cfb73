package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"podfit/internal/kube/admit"
)

var specPath, namePath = field.NewPath("spec"), field.NewPath("metadata", "name")

// validateKind checks the fields that only one kind of workload has.
func (w *Workload) validateKind(f *admit.Faults, written metav1.Object) {
	switch o := written.(type) {
	case *appsv1.Deployment:
		w.validateDeployment(f, &o.Spec.Strategy, specPath.Child("strategy"))
		if deadline := ptr.Deref(o.Spec.ProgressDeadlineSeconds, 600); deadline <= o.Spec.MinReadySeconds {
			f.Add("raise progressDeadlineSeconds; its default is 600", field.Invalid(specPath.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds"))
		}
	case *appsv1.DaemonSet:
		w.validateDaemonSet(f, &o.Spec.UpdateStrategy, specPath.Child("updateStrategy"))
	case *appsv1.StatefulSet:
		w.validateStatefulSet(f, &o.Spec)
	case *batchv1.Job:
		validateJobName(f, o)
	case *batchv1.CronJob:
		validateCronJob(f, o)
	}
}

// unknownStrategy is how the API server quotes a strategy whose type it does not know.
type unknownStrategy[T any] struct {
	Type          string
	RollingUpdate *T
}

func quoteStrategy[S ~string, T any](kind S, rolling *T) unknownStrategy[T] {
	return unknownStrategy[T]{string(kind), rolling}
}

const fixStrategy = "use one of the supported types"

func (w *Workload) validateDeployment(f *admit.Faults, s *appsv1.DeploymentStrategy, path *field.Path) {
	rolling := path.Child("rollingUpdate")
	switch s.Type {
	case appsv1.RecreateDeploymentStrategyType:
		if s.RollingUpdate != nil {
			f.Add("remove rollingUpdate", field.Forbidden(rolling, "may not be specified when strategy `type` is 'Recreate'"))
		}
	case "", appsv1.RollingUpdateDeploymentStrategyType:
		unavailable := validateBound(f, w.Strategy.MaxUnavailable, rolling.Child("maxUnavailable"), true)
		if surge := validateBound(f, w.Strategy.MaxSurge, rolling.Child("maxSurge"), false); !unavailable && !surge {
			f.Add("raise one of the two", field.Invalid(rolling.Child("maxUnavailable"), w.Strategy.MaxUnavailable, "may not be 0 when `maxSurge` is 0"))
		}
	default:
		f.Add(fixStrategy, field.NotSupported(path, quoteStrategy(s.Type, s.RollingUpdate), []string{"Recreate", "RollingUpdate"}))
	}
}

func (w *Workload) validateDaemonSet(f *admit.Faults, s *appsv1.DaemonSetUpdateStrategy, path *field.Path) {
	rolling := path.Child("rollingUpdate")
	switch s.Type {
	case appsv1.OnDeleteDaemonSetStrategyType:
	case "", appsv1.RollingUpdateDaemonSetStrategyType:
		unavailable := validateBound(f, w.Strategy.MaxUnavailable, rolling.Child("maxUnavailable"), true)
		switch surge := validateBound(f, w.Strategy.MaxSurge, rolling.Child("maxSurge"), true); {
		case unavailable && surge:
			f.Add("set maxUnavailable to 0; its default is 1", field.Invalid(rolling.Child("maxSurge"), w.Strategy.MaxSurge, "may not be set when maxUnavailable is non-zero"))
		case !unavailable && !surge:
			f.Add("raise one of the two", field.Required(rolling.Child("maxUnavailable"), "cannot be 0 when maxSurge is 0"))
		}
	default:
		f.Add(fixStrategy, field.NotSupported(path, quoteStrategy(s.Type, s.RollingUpdate), []string{"RollingUpdate", "OnDelete"}))
	}
}

// validateBound checks maxSurge or maxUnavailable, and reports whether it is anything but 0.
func validateBound(f *admit.Faults, bound intstr.IntOrString, path *field.Path, atMostAll bool) (nonZero bool) {
	n, err := intstr.GetScaledValueFromIntOrPercent(&bound, 100, true)
	switch percent := bound.Type == intstr.String; {
	case err != nil || n < 0 && percent:
		f.Add("write a whole number, or a percentage such as 25%", field.Invalid(path, bound, strings.Join(validation.IsValidPercent(bound.StrVal), "; ")))
	case n > 100 && percent && atMostAll:
		f.Add("use at most 100%", field.Invalid(path, bound, "must not be greater than 100%"))
	default:
		notNegative(f, n, path)
	}
	return n != 0 || err != nil
}

func (w *Workload) validateStatefulSet(f *admit.Faults, s *appsv1.StatefulSetSpec) {
	switch s.PodManagementPolicy {
	case "", appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement:
	default:
		f.Add("use one of the two", field.Invalid(specPath.Child("podManagementPolicy"), s.PodManagementPolicy, "must be 'OrderedReady' or 'Parallel'"))
	}
	switch path, update := specPath.Child("updateStrategy"), s.UpdateStrategy; update.Type {
	case appsv1.OnDeleteStatefulSetStrategyType:
		if r := update.RollingUpdate; r != nil {
			quoted := struct {
				Partition      int32
				MaxUnavailable *intstr.IntOrString
			}{ptr.Deref(r.Partition, 0), r.MaxUnavailable}
			f.Add("remove rollingUpdate", field.Invalid(path.Child("rollingUpdate"), quoted, "only allowed for updateStrategy 'RollingUpdate'"))
		}
	case "", appsv1.RollingUpdateStatefulSetStrategyType:
		notNegative(f, w.stateful.partition, path.Child("rollingUpdate", "partition"))
	default:
		f.Add(fixStrategy, field.Invalid(path, quoteStrategy(update.Type, update.RollingUpdate), "must be 'RollingUpdate' or 'OnDelete'"))
	}
	notNegative(f, w.stateful.first, specPath.Child("ordinals", "start"))
	if s.ServiceName != "" {
		f.ShortName(s.ServiceName, specPath.Child("serviceName"))
	}
}
