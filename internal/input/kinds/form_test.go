package kinds

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"podfit/internal/kubeversion"
)

// crossReferences has the rules that tie one string or number to another.
const crossReferences = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [web, api]}]}
  template:
    metadata:
      labels: {app: web}
      annotations: {container.apparmor.security.beta.kubernetes.io/main: runtime/default, checksum/config: abc}
    spec:
      volumes: [{name: data, emptyDir: {}}, {name: logs, configMap: {name: logs}}]
      containers:
      - {name: main, image: web, volumeMounts: [{name: data, mountPath: /data}], resources: {requests: {cpu: 2, memory: 3}, limits: {cpu: 2, memory: 7}}}
      - {name: side, image: side, env: [{name: A, value: a}], resources: {limits: {hugepages-2Mi: 2Mi, memory: 1Gi, example.com/gpu: 1}}}
`

func TestFormsShareTheirVerdict(t *testing.T) {
	valid, err := os.ReadFile("../../../test/conformance/testdata/valid.yaml")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, release := range []kubeversion.Minor{kubeversion.Oldest, kubeversion.Newest} {
		done, shared, refused := Emulate(release), 0, 0
		for text := range strings.SplitSeq(string(valid)+"\n---"+crossReferences, "\n---") {
			var forms Forms
			verdicts, firsts := map[*Form]bool{}, map[*Form][]byte{}
			for range 400 {
				obj, changed := changedCopy(t, text, random)
				form, passes := formAndVerdict(&forms, obj)
				if before, known := verdicts[form]; form == nil {
					continue
				} else if !known {
					verdicts[form], firsts[form] = passes, changed
				} else if shared++; before != passes {
					t.Fatalf("in %s, one of these is valid, and they have one form:\n%s\n%s", release, firsts[form], changed)
				}
				if !passes {
					refused++
				}
			}
		}
		if done(); shared < 1000 || refused < 1000 {
			t.Errorf("in %s, %d objects shared a form and %d were refused", release, shared, refused)
		}
	}
}

func formAndVerdict(forms *Forms, obj APIObject) (form *Form, passes bool) {
	if obj == nil || !Of(obj).Is(Numerous) {
		return nil, false
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		*pod = corev1.Pod{Spec: pod.Spec}
		pod.Namespace, pod.Name = "default", "pod"
		form = forms.Of(&pod.Spec)
	} else {
		if obj.GetNamespace() == "" && !Of(obj).Is(ClusterWide) {
			obj.SetNamespace("default")
		}
		form = forms.Of(obj)
	}
	Scheme.Default(obj)
	obj.SetUID("uid")
	CopyStatus(obj, Of(obj).New())
	_, errs := Of(obj).Write(obj, nil)
	return form, len(errs) == 0
}

// changedCopy replaces one value of an object, or all that equal it, and returns nil if that cannot be decoded.
func changedCopy(t *testing.T, text string, random *rand.Rand) (APIObject, []byte) {
	t.Helper()
	var tree map[string]any
	if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	name, _ := tree["kind"].(string)
	k := Named(name)
	if k == nil || k.APIVersion() != tree["apiVersion"] {
		return nil, nil
	}
	delete(tree, "kind")
	delete(tree, "apiVersion")
	leaves := leavesOf(tree, nil)
	values := []any{
		"a", "other", "7up", "7", "a.b", "a_b", "-a", "Upper", " a", "", "default", "kube-system", "system-a", strings.Repeat("a", 40), strings.Repeat("a", 63),
		"1m", "0.1m", "3Gi", leaves[random.IntN(len(leaves))].value, leaves[random.IntN(len(leaves))].value, -1, 0, 1, 2, 5, 1 << 30,
	}
	chosen, value, all := random.IntN(len(leaves)), values[random.IntN(len(values))], random.IntN(2) == 0
	for i, l := range leaves {
		if i == chosen || all && l.value == leaves[chosen].value {
			l.set(value)
		}
	}
	changed, _ := json.Marshal(tree)
	if obj := k.New(); json.Unmarshal(changed, obj) == nil {
		return obj.(APIObject), changed
	}
	return nil, nil
}

type leaf struct {
	value any
	set   func(any)
}

func leavesOf(node any, set func(any)) (all []leaf) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			all = append(all, leavesOf(node[key], func(v any) { node[key] = v })...)
		}
	case []any:
		for i := range node {
			all = append(all, leavesOf(node[i], func(v any) { node[i] = v })...)
		}
	default:
		all = []leaf{{node, set}}
	}
	return all
}
