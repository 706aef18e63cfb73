package object

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
)

// EachWorkload visits each workload with its pod spec, owners before what they own.
func (s *Set) EachWorkload(visit func(diag.Ref, metav1.Object, *corev1.PodSpec)) {
	for _, w := range s.Deployments {
		visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
	}
	for _, w := range s.ReplicaSets {
		visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
	}
	for _, w := range s.ReplicationControllers {
		if w.Obj.Spec.Template != nil {
			visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
		}
	}
	for _, w := range s.StatefulSets {
		visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
	}
	for _, w := range s.DaemonSets {
		visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
	}
	for _, w := range s.CronJobs {
		visit(w.Ref, w.Obj, &w.Obj.Spec.JobTemplate.Spec.Template.Spec)
	}
	for _, w := range s.Jobs {
		visit(w.Ref, w.Obj, &w.Obj.Spec.Template.Spec)
	}
}
