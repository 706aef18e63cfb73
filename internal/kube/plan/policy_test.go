package plan

import (
	"fmt"
	"strings"
	"testing"
)

func limitRange(name, item string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: LimitRange, metadata: {name: %s}, spec: {limits: [{%s}]}}`, name, item)
}

func labelledNamespace(labels string) string {
	return `{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {` + labels + `}}}`
}

func TestPoliciesThatAreFollowedOrPointedOut(t *testing.T) {
	with := func(more ...string) []string { return append(more, node("a", 8)) }
	p := pod("p", podSpec("1"))
	memory := func(name, amount string) string {
		return limitRange(name, "type: Container, default: {memory: "+amount+"}")
	}
	db := app("StatefulSet", "db", podSpec("1"), claimTemplate("5Gi"))
	long := strings.Repeat("a", 53)
	for name, s := range map[string]scenario{
		"a vendor's LimitRange type": {with(p, limitRange("l", "type: openshift.io/Image, max: {storage: 1Gi}")), "p@a", nil},
		"two defaults that agree":    {with(p, memory("one", "1Gi"), memory("two", "1024Mi")), "p@a", nil},
		"two defaults that differ":   {with(p, memory("one", "1Gi"), memory("two", "2Gi")), "p@a", []string{"LimitRanges one and two give different defaults"}},
		"a claim over its maximum":   {with(db, storageClass("provisioner: ebs"), limitRange("l", "type: PersistentVolumeClaim, max: {storage: 1Gi}")), "db-0:Rejected", nil},
		"a claim at its maximum":     {with(db, storageClass("provisioner: ebs"), limitRange("l", "type: PersistentVolumeClaim, max: {storage: 5Gi}")), "db-0@a", nil},
		"Pod Security":               {with(p, labelledNamespace("pod-security.kubernetes.io/enforce: restricted")), "p:Rejected", nil},
		"a mesh":                     {with(p, labelledNamespace("istio-injection: enabled")), "p@a", []string{"Istio adds a proxy"}},
		"a mesh that is off":         {with(p, labelledNamespace("istio-injection: disabled, istio.io/rev: one")), "p@a", nil},
		"a name too long for a pod":  {with(app("StatefulSet", long, podSpec("1"))), long + "-0:Rejected", nil},
		"the longest name":           {with(app("StatefulSet", long[1:], podSpec("1"))), long[1:] + "-0@a", nil},
	} {
		t.Run(name, s.check)
	}
}

func TestSlipInASchedulerConfigurationIsBadInput(t *testing.T) {
	doc := `{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration,
	  profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategie: {type: MostAllocated}}}]}]}`
	if _, err := Build(load(t, strings.ReplaceAll(doc, "\t", ""), node("a", 8)), Options{}); !strings.Contains(fmt.Sprint(err), "scoringStrategie") {
		t.Errorf("got %v", err)
	}
}
