package object

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reading is the podfit/v1 object that says how a cluster was read. It travels
// with a snapshot, so that a partial read does not look whole offline.
type Reading struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// ServerVersion is the API server's, such as v1.34.3.
	ServerVersion string `json:"serverVersion,omitempty"`
	Unread        []Gap  `json:"unread,omitempty"`
}

// Gap is a kind of object that could not be listed across the whole cluster.
type Gap struct {
	// Resource is the plural that RBAC uses: pods, deployments.apps.
	Resource string    `json:"resource"`
	Reason   GapReason `json:"reason"`
	// Except names the namespaces in which it could be listed.
	Except []string `json:"except,omitempty"`
}

// GapReason says why a kind could not be listed.
type GapReason string

// The reasons. Only the metrics API may be Unavailable; for any other kind that is an error.
const (
	Forbidden   GapReason = "forbidden"
	NotServed   GapReason = "not served"
	Unavailable GapReason = "unavailable"
)

// Gap returns what is missing of a resource, or nil. A nil Reading misses nothing.
func (r *Reading) Gap(resource string) *Gap {
	if r == nil {
		return nil
	}
	if i := slices.IndexFunc(r.Unread, func(g Gap) bool { return g.Resource == resource }); i >= 0 {
		return &r.Unread[i]
	}
	return nil
}
