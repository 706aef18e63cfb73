// Package usage describes what a container tries to consume over time.
package usage

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Usage is the podfit/v1 object that people, `run --record` and `snapshot` write.
type Usage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}
