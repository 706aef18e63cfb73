package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/api/equality"

	"podfit/internal/input/object"
	"podfit/internal/kube/apply"
)

func load(text string, opts Options) (*object.Set, error) {
	b := object.NewBuilder()
	opts.Stdin = strings.NewReader(text)
	if err := Load(b, []string{"-"}, opts); err != nil {
		return nil, err
	}
	return setOf(b)
}

func mustLoad(t testing.TB, text string) *object.Set {
	t.Helper()
	set, err := load(text, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func podNames(set *object.Set) string {
	var names []string
	for _, p := range set.Pods {
		names = append(names, p.Ref.Name)
	}
	return strings.Join(names, " ")
}

func yamlPod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name +
		"\nspec:\n  containers:\n  - name: app\n    resources:\n      requests:\n        cpu: 250m\n"
}

func jsonPod(name string) string {
	return `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"` + name +
		`"},"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"250m"}}}]}}`
}

func asItem(doc string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(doc, "\n"), "\n", "\n  ") + "\n"
}

func kindless(pod string) string {
	return strings.NewReplacer("apiVersion: v1\nkind: Pod\n", "", `"apiVersion":"v1","kind":"Pod",`, "").Replace(pod)
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// spellings are ways to write the same two pods, a and b.
func spellings() map[string]string {
	a, b, ja, jb := yamlPod("a"), yamlPod("b"), jsonPod("a"), jsonPod("b")
	both := a + "---\n" + b
	crlf := strings.ReplaceAll(both, "\n", "\r\n")
	return map[string]string{
		"documents":            both,
		"empty documents":      "# c\n---\n---\n" + a + "--- # c\n# only\n\n---\nnull\n---\n" + b + "---\n",
		"end markers":          a + "...\n---\n" + b + "...\n",
		"directives":           a + "%YAML 1.1\n---\n" + b + "...\n%YAML 1.2\n%TAG ! x\n\n---\n",
		"directive after List": "apiVersion: v1\nkind: List\nitems:\n" + asItem(a) + "%YAML 1.2\n---\n" + b,
		"flow in column 0":     "apiVersion: v1\nitems:\n" + strings.Replace(asItem(a), "name: a\n", "name: a\n    ownerReferences: [\n{name: x},\n{name: z}]\n", 1) + asItem(b) + "kind: List\n",
		"no last line end":     strings.TrimSpace(both),
		"indented":             "  " + strings.ReplaceAll(a, "\n", "\n  ") + "\n---\n" + b,
		"CRLF":                 crlf,
		"BOM":                  "\uFEFF" + both,
		"BOM in joined files":  "\uFEFF" + a + "---\n\uFEFF" + b,
		"UTF-16LE":             utf16(unicode.LittleEndian, crlf),
		"UTF-16BE JSON":        utf16(unicode.BigEndian, ja+jb),
		"Latin-1 comment":      "# caf\xe9\n" + a + "# caf\xe9\n---\n" + b,
		"JSON stream":          ja + jb,
		"JSON lines":           ja + "\n" + jb + "\n",
		"JSON after YAML":      a + "---\n" + jb,
		"YAML after JSON":      ja + "\n---\n" + b,
		"trailing comma":       strings.Replace(ja, "}]", "},]", 1) + "\n---\n" + jb,
		"flow":                 "---\n" + strings.NewReplacer(`"`, "", ":", ": ").Replace(ja) + "\n---\n" + b,
		"JSON List":            `{"apiVersion":"v1","items":[` + ja + "," + jb + `],"kind":"List"}`,
		"YAML List":            "apiVersion: v1\nitems:\n" + asItem(a) + asItem(b) + "kind: List\n",
		"typed JSON list":      `{"kind":"PodList","apiVersion":"v1","items":[` + kindless(ja) + "," + kindless(jb) + `]}`,
		"typed YAML list":      "apiVersion: v1\nitems:\n" + asItem(kindless(a)) + asItem(kindless(b)) + "kind: PodList\n",
		"nested Lists":         "apiVersion: v1\nkind: List\nitems:\n" + asItem(a) + asItem("apiVersion: v1\nkind: List\nitems:\n"+asItem(b)),
		"anchors":              "apiVersion: v1\nkind: List\nitems:\n- &pod " + ja + "\n- <<: *pod\n  metadata: {name: b}\n",
		"nulls":                a + "        memory:\n      limits: ~\n  nodeSelector:\n  nonsense:\nstatus: null\n---\n" + b,
	}
}

func TestSpellingsGiveTheSamePods(t *testing.T) {
	want := mustLoad(t, yamlPod("a")).Pods[0].Template
	if cpu := want.Spec.Containers[0].Resources.Requests.Cpu(); cpu.MilliValue() != 250 {
		t.Fatalf("cpu is %s", cpu)
	}
	for name, text := range spellings() {
		t.Run(name, func(t *testing.T) {
			b := object.NewBuilder()
			if err := Load(b, []string{"-"}, Options{Stdin: iotest.OneByteReader(strings.NewReader(text))}); err != nil {
				t.Fatal(err)
			}
			set, _ := setOf(b)
			if podNames(set) != "a b" || len(set.Findings) > 0 {
				t.Fatalf("pods %q, findings %v", podNames(set), set.Findings)
			}
			if got := set.Pods[0].Template; got != set.Pods[1].Template || !equality.Semantic.DeepEqual(got, want) {
				t.Errorf("templates are %v and %v, want one %v", got, set.Pods[1].Template, want)
			}
		})
	}
}

// The answers are those of kubectl 1.34.3 apply --dry-run=server.
func TestMeaningFollowsKubectl(t *testing.T) {
	for resources, want := range map[string]string{
		"{requests: {cpu: 1, <<: {cpu: 2}}}":                      "2",
		"{requests: {<<: {cpu: 2}, cpu: 1}}":                      "1",
		"{requests: {cpu: 0100}}":                                 "64",
		`{"requests": {"cpu": 5e-1}}`:                             "500m",
		"{requests: {cpu: 1e3}}":                                  "1k",
		"{requests: {cpu: ' 1 '}}":                                "1",
		"{requests: {cpu: 1}}\n    resources: {limits: {cpu: 2}}": "0",
	} {
		set := mustLoad(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - resources: "+resources)
		if got := set.Pods[0].Template.Spec.Containers[0].Resources.Requests.Cpu().String(); got != want {
			t.Errorf("%s: cpu is %s, want %s", resources, got, want)
		}
	}
	pod := mustLoad(t, strings.Replace(jsonPod("a"), `"250m"`, "5e-1", 1)).Pods[0]
	if got := pod.Template.Spec.Containers[0].Resources.Requests.Cpu().String(); got != "500m" {
		t.Errorf("5e-1 is %s", got)
	}
	set := mustLoad(t, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"d","labels":{"a":null}},"spec":{"paused":true},"spec":{"replicas":3.0}}`)
	if d := set.Deployments[0].Obj; *d.Spec.Replicas != 3 || d.Spec.Paused || len(d.Labels) > 0 {
		t.Errorf("got %v", d)
	}
}

// Lists this long are read item by item.
func TestLongListsKeepOrderAndLines(t *testing.T) {
	const count = 9000
	build := func(head string, item func(name string) string, between, tail string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = item(fmt.Sprint("p", i))
		}
		return head + strings.Join(items, between) + tail
	}
	block := func(name string) string { return asItem(yamlPod(name)) }
	spread := func(name string) string { return strings.ReplaceAll(jsonPod(name), `":`, "\":\n ") }
	for name, text := range map[string]string{
		"YAML":          build("# c\napiVersion: v1\nitems:\n", block, "", "kind: List\n"),
		"YAML indented": build("apiVersion: v1\nkind: List\nitems: # c\n\n", func(n string) string { return "  - " + jsonPod(n) + "\n" }, "# c\n", ""),
		"YAML typed":    build("apiVersion: v1\nitems:\n", func(n string) string { return asItem(kindless(yamlPod(n))) }, "", "kind: PodList\n"),
		"YAML anchors": build("apiVersion: v1\nitems:\n", func(n string) string {
			labels := map[string]string{"p8000": "\n  labels: &l {}", "p8999": "\n  labels: *l"}[n]
			return block(n + labels)
		}, "", "kind: List\n"),
		"JSON":          build("# c\n---\n{\"apiVersion\": \"v1\",\n\"items\": [\n", spread, ",\n", `], "kind": "List"}`),
		"JSON one line": build(`{"apiVersion":"v1","items":[`, jsonPod, ",", `],"kind":"List"}`),
		"JSON typed":    build(`{"apiVersion":"v1","items":[`, func(n string) string { return kindless(jsonPod(n)) }, ",\n", `],"kind":"PodList"}`),
	} {
		t.Run(name, func(t *testing.T) {
			text += "\n---\n" + yamlPod("after")
			set, lines := mustLoad(t, text), strings.Split(text, "\n")
			if len(set.Pods) != count+1 || set.Pods[count].Ref.Name != "after" {
				t.Fatalf("%d pods", len(set.Pods))
			}
			for _, i := range []int{0, 1, 4500, count - 1, count} {
				p := set.Pods[i]
				at := p.At("metadata.name").Line
				if near := strings.Join(lines[at-1:at+1], ""); !strings.Contains(near, p.Ref.Name) || p.Order != i {
					t.Errorf("pod %d, %s, has order %d and its name at line %d", i, p.Ref.Name, p.Order, at)
				}
				if line := lines[p.At("spec.containers[0].resources.requests.cpu").Line-1]; !strings.Contains(line, "cpu") {
					t.Errorf("the request of pod %d is placed at %q", i, line)
				}
			}
		})
	}
}

func TestFieldLines(t *testing.T) {
	set := mustLoad(t, `# 1
apiVersion: v1
kind: Pod
metadata:
  name: yaml
spec:
  containers:
  - name: a
    resources: &r
      limits:
        nvidia.com/gpu: 1
  - name: b
    resources:
      <<: *r
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "json"},
 "spec": {"containers": [{},
   {"resources":
     {"limits": {"nvidia": 1,
        "nvidia.com/gpu": 1}}}]}}
`)
	for field, want := range map[string][2]int{
		"":     {2, 16},
		"spec": {6, 17},
		"spec.containers[1].resources.limits.nvidia.com/gpu":  {11, 20},
		"spec.containers[1].resources.limits[nvidia.com/gpu]": {11, 20},
		"spec.containers[1].resources.requests.cpu":           {13, 18},
		"spec.containers[7].name":                             {7, 17},
	} {
		if got := [2]int{set.Pods[0].At(field).Line, set.Pods[1].At(field).Line}; got != want {
			t.Errorf("%q is at %v, want %v", field, got, want)
		}
	}
}

func TestEveryReadKindReachesTheSet(t *testing.T) {
	for typ := range readKinds {
		spec := map[string]string{
			"Usage":      "spec: {target: Pod/x}",
			"CustomKind": "spec: {group: example.test, kind: Queue, workloads: [{like: Deployment, spec: [{replicas: 1}]}]}",
		}[typ.kind]
		set, err := load(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: x}\n%s", typ.apiVersion, typ.kind, spec), Options{KeepConfig: true})
		if err != nil || len(set.Skipped) > 0 {
			t.Errorf("%v: %v, %v", typ, set, err)
		}
	}
}

func TestOptions(t *testing.T) {
	text := yamlPod("a") + "---\n" + yamlPod("b\n  namespace: own") + `---
{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: aGk=}}
---
{apiVersion: v1, kind: Node, metadata: {name: node}}`
	set, err := load(text, Options{Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(set.Pods[0].Ref, set.Pods[1].Ref, set.Nodes[0].Ref, set.Skipped, set.Secrets)
	if want := "Pod shop/a Pod own/b Node node map[Secret:1] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	set, err = load(text, Options{KeepConfig: true})
	if err != nil || string(set.Secrets[0].Obj.Data["k"]) != "hi" {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"app/b.yml": yamlPod("b"), "app/a.json": jsonPod("a"), "app/README.md": "# hi: {{", "app/._a.yaml": "\x00",
		"app/empty.yaml": "", "app/values.yaml": "replicas: 3", "app/secret.yaml": "{kind: 'ENC[AES256_GCM,data:AA]', sops: {}}",
		"app/more/c.yaml":            yamlPod("c"),
		"chart/Chart.yaml":           "apiVersion: v2\nname: c",
		"overlay/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
		"overlay/patch.yaml":         yamlPod("e"),
		"outer/inner/d.yaml":         yamlPod("d"),
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args string
		want string
	}{
		{"app", "a b; not-read app/more; not-read app/secret.yaml:1; not-read app/values.yaml:1"},
		{"-R app", "a b c; not-read app/secret.yaml:1; not-read app/values.yaml:1"},
		{"app/b.yml app/empty.yaml app/b.yml", "b"},
		{"app/empty.yaml", "app/empty.yaml: holds no Kubernetes objects; give -f a manifest, or a folder of them"},
		{"app/values.yaml", "app/values.yaml:1: the document has no apiVersion or kind; a manifest has apiVersion, kind and metadata at its top level"},
		{"chart", "chart: is an unrendered Helm chart; render it first: helm template chart | podfit plan -f -"},
		{"overlay app", "overlay/kustomization.yaml: the folder is a kustomization, and -f would read its files unpatched; build it with -k overlay"},
		{"overlay/kustomization.yaml", "overlay/kustomization.yaml:1: this is a kustomization, not a manifest; build it with -k overlay"},
		{"app/secret.yaml", "app/secret.yaml:1: SOPS has encrypted the whole object, its kind included; decrypt it first: sops decrypt FILE | podfit plan -f -"},
		{"outer", "outer: holds no Kubernetes objects; add -R to read the folders within it"},
		{"https://example.test/a.yaml?token=t", "-f: podfit does not fetch URLs; pipe it in: curl -fsSL URL | podfit plan -f -"},
		{"app -", "stdin: holds no Kubernetes objects; check that the command before the pipe succeeds"},
	} {
		paths, recursive := strings.CutPrefix(c.args, "-R ")
		b := object.NewBuilder()
		var got []string
		if err := Load(b, strings.Fields(paths), Options{Recursive: recursive, Stdin: strings.NewReader("")}); err != nil {
			got = []string{err.Error()}
		} else {
			set, _ := setOf(b)
			got = []string{podNames(set)}
			for _, f := range set.Findings {
				got = append(got, f.ID+" "+f.Pos.String())
			}
		}
		if got := filepath.ToSlash(strings.Join(got, "; ")); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.args, got, c.want)
		}
	}
}

func setOf(b *object.Builder) (*object.Set, error) {
	in, err := b.Input()
	if err != nil {
		return nil, err
	}
	return apply.Run(in, apply.Options{}).After, nil
}
