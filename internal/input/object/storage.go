package object

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClassOf returns the StorageClass of a claim or volume. The old annotation wins over the field, and nil stands for the default class.
// Upstream: GetPersistentVolumeClaimClass, whose package imports the clientset.
func ClassOf(meta *metav1.ObjectMeta, field *string) *string {
	if name, ok := meta.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		return &name
	}
	return field
}

// IsDefaultClass reports whether a StorageClass is marked for the claims that name none.
func IsDefaultClass(class *storagev1.StorageClass) bool {
	return class.Annotations[DefaultClassAnnotation] == "true" || class.Annotations[BetaDefaultClassAnnotation] == "true"
}
