package formats

import (
	"strings"
	"testing"
)

func advicePage(b *tab) {
	b.want("h1", "on 3 nodes instead of 6")
	b.wantCount(".history", 5)
	b.wantCount(".history svg path", 10)
	b.want(".history", "Deployment/worker", "old request 4Gi", "new limit 9728Mi", "the 99th percentile")
}

// A cluster's own objects are not validated, so their names can be anything.
func TestNamesStayTextInAdvice(t *testing.T) {
	input := tempFile(t, "cluster.yaml", []byte(`
{apiVersion: v1, kind: Pod, metadata: {name: "<img src=x>", namespace: "=1+1", uid: u}, spec: {containers: [{name: "@a", image: a}]}}
---
{apiVersion: podfit/v1, kind: Usage, metadata: {name: u, namespace: "=1+1"}, spec: {target: "Pod/<img src=x>", memory: [{at: 0s, value: 1Mi}, {at: 3d, value: 2Mi}]}}
`))
	wantAll(t, "the CSV", string(podfit(t, "recommend --node-type cpu=1,memory=1Gi -o csv -f", input)), "\n'=1+1,Pod/<img src=x>,'@a,")
	page := string(podfit(t, "recommend --node-type cpu=1,memory=1Gi -o html -f", input))
	if wantAll(t, "the page", page, "&lt;img src=x&gt;</h3>"); strings.Contains(page, "<img") {
		t.Error("a name became markup")
	}
}
