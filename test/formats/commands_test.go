package formats

import (
	"bytes"
	"context"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// printed is the command in a pod's panel, and how the panel and explain both begin to tell of that pod.
type printed struct{ Command, Name, Status, Node string }

// everyPanel opens each pod's panel in turn.
const everyPanel = `pods.name.map((name, pod) => {
	openPanel(pod);
	const named = !scene.explain.byOwner && !statusOf(pod).left;
	return { command: $("#panel .command").textContent, name: named ? name : "", status: statusOf(pod).name, node: scene.nodes[pods.node[pod]]?.name };
})`

// hint is a command in a sentence, which is to be given the page's input.
var hint = regexp.MustCompile(`podfit (capacity \w+/\S+|plan|explain \S+)`)

func pagesPrintWorkingCommands(t *testing.T, browser context.Context) {
	const small = "-f examples/shop.yaml --nodes 3:cpu=4,memory=16Gi,zones=3"
	for _, command := range []string{
		"plan -n shop --seed 3 --fail-on warning " + small + " --lose any-zone",
		"plan " + small + " --drain node/node-1 --surge 1",
		"plan " + crowding + " -n default --server-side --all",
		"size --rollouts one --survive node -f test/formats/testdata/evictions.yaml --node-type cpu=1,memory=4Gi cpu=8,memory=32Gi",
		"size --replace --node-type cpu=4,memory=16Gi,nvidia.com/gpu=1 " + running,
		"simulate --replace --nodes 1:cpu=8,memory=32Gi,nvidia.com/gpu=1 --for 1m --usage limits " + running,
		"plan --lose any-node " + launches,
		"simulate --cgroup v1 " + jvms,
	} {
		printsWorkingCommands(open(t, browser, podfit(t, command+" -o html")))
	}
}

func printsWorkingCommands(b *tab) {
	t := b.t
	ran := map[string]bool{}
	for _, p := range eval[[]printed](b, everyPanel) {
		if ran[p.Command] {
			continue
		}
		ran[p.Command] = true
		out := paste(t, p.Command)
		if wantAll(t, p.Command, out, "QoS class"); p.Name != "" {
			wantAll(t, p.Command, out, p.Name, "is "+p.Status, p.Node)
		}
	}
	for _, line := range hint.FindAllString(b.text("#answers, #details"), -1) {
		paste(t, line+" "+eval[string](b, `scene.explain.flags.join(" ")`))
	}
	if len(ran) == 0 {
		t.Errorf("the page %q printed no command", b.text("h1"))
	}
}

// paste gives a line to a shell, and returns its answer with single spaces.
func paste(t testing.TB, line string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("%s: %v\n%s", line, err, &stderr)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}
