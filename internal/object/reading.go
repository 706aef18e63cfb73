package object

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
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

// HidesRoom reports whether what is free on the nodes is unknown.
func (r *Reading) HidesRoom() bool { return r.Gap("nodes") != nil || r.Gap("pods") != nil }

// The metrics API's resources.
const (
	NodeMetricsResource = "nodes.metrics.k8s.io"
	PodMetricsResource  = "pods.metrics.k8s.io"
)

// Partial reports whether anything is missing that a plan depends on.
func (r *Reading) Partial() bool { return r != nil && slices.ContainsFunc(r.Unread, Gap.matters) }

// matters is false for metrics, which many clusters lack and no plan needs.
func (g Gap) matters() bool {
	return g.Resource != NodeMetricsResource && g.Resource != PodMetricsResource
}

// Where reads "could not be listed outside shop (forbidden)".
func (g Gap) Where() string {
	where := ""
	if len(g.Except) > 0 {
		where = " outside " + strings.Join(g.Except, ", ")
	}
	return fmt.Sprintf("could not be listed%s (%s)", where, g.Reason)
}

// Findings says what is missing, with one finding for the kinds that are missing alike.
func (r *Reading) Findings() (findings []diag.Finding) {
	if r == nil {
		return nil
	}
	var places []string
	resources := map[string][]string{}
	for _, g := range r.Unread {
		if name, _, _ := strings.Cut(g.Resource, "."); g.matters() {
			if resources[g.Where()] = append(resources[g.Where()], name); len(resources[g.Where()]) == 1 {
				places = append(places, g.Where())
			}
		}
	}
	for _, where := range places {
		f := diag.Finding{ID: "partial-read", Severity: diag.Warning, Object: diag.Ref{Kind: "Cluster"}}
		f.Message = fmt.Sprintf("%s %s, and are left out of this answer", strings.Join(resources[where], ", "), where)
		if strings.Contains(where, string(Forbidden)) {
			f.Fix = "ask for list rights on them; podfit's deploy/clusterrole.yaml has all that it needs"
		}
		findings = append(findings, f)
	}
	return findings
}
