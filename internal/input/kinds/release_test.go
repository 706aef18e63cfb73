package kinds

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Kubernetes' modules work together only within one release, and `go get -u` moves them one by one.
func TestKubernetesModulesAreOfOneRelease(t *testing.T) {
	text, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	release := regexp.MustCompile(`k8s\.io/kubernetes v1\.(\S+)`).FindSubmatch(text)
	replaced := regexp.MustCompile(`(?m)(k8s\.io/\S+) => (.*)$`).FindAllStringSubmatch(string(text), -1)
	if release == nil || len(replaced) == 0 {
		t.Fatal("go.mod has no k8s.io/kubernetes, or no replace lines for it")
	}
	for _, line := range replaced {
		if want := line[1] + " v0." + string(release[1]); strings.TrimSpace(line[2]) != want {
			t.Errorf("%s is replaced by %s, want %s", line[1], line[2], want)
		}
	}
}
