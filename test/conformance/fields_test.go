//go:build servers

package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"podfit/internal/input/kinds"
	"podfit/test/answer"
	"podfit/test/controlplane"
)

// sample is one of the valid objects, under this round's names.
type sample struct {
	typed controlplane.Object
	// fields are as written, less the status.
	fields tree
}

func (s sample) kind() string { return controlplane.KindOf(s.typed).Kind }

// TestNewFields breaks, or happens not to break, one field of a new object.
func TestNewFields(t *testing.T) {
	const triesEach = 10
	eachRound(t, func(r *round) {
		r.load(r.fieldsCluster()...)
		c, m := r.currentCase(), r.mutator()
		for _, s := range slices.Repeat(r.samples(), triesEach) {
			file := runtime.DeepCopyJSON(s.fields)
			_, change := m.mutate(file, reflect.TypeOf(s.typed))
			if _, isNode := s.typed.(*corev1.Node); isNode { // podfit wants a new node's size
				file["status"] = tree{"capacity": tree{"cpu": "1", "memory": "1Gi"}}
			}
			edit := answer.Edit{Change: change, File: r.marshal(file), Flags: []string{"--kube-version", release}}
			if err := plane.Do(t.Context(), http.MethodPost, controlplane.Collection(s.typed)+"?dryRun=All&fieldValidation=Strict", file, nil); err != nil {
				edit.Refusal = err.Error()
			}
			// The server makes up a name for a LimitRange that has none, but kubectl apply wants one.
			if name, _ := file["metadata"].(tree)["name"].(string); name == "" {
				edit.Refusal = cmp.Or(edit.Refusal, "resource name may not be empty")
			}
			r.tryEdit("new", c, edit)
		}
	})
}

// TestChangedFields applies objects with kubectl, and then again with one field changed.
// podfit is given the cluster as a dump, as a snapshot and with --live.
func TestChangedFields(t *testing.T) {
	const triesEach = 3
	eachRound(t, func(r *round) {
		var flags []string
		if r.seed%2 == 0 {
			flags = []string{"--server-side"}
		}
		r.create(r.fieldsCluster()...)
		samples, m := r.samples(), r.mutator()
		m.nulls = true
		r.store(samples, flags)
		dump, dumped := r.dumpOf(samples)
		snapshot, kept := r.snapshotOf(samples)
		for range triesEach {
			edits, paths := make([]answer.Edit, len(samples)), make([]string, len(samples))
			for i, s := range samples {
				file := runtime.DeepCopyJSON(s.fields)
				edits[i] = answer.Edit{Change: "no change", Flags: append([]string{"--kube-version", release}, flags...)}
				if m.chance(0.95) {
					paths[i], edits[i].Change = m.mutate(file, reflect.TypeOf(s.typed), "metadata.name")
				}
				edits[i].File = r.marshal(file)
			}
			r.dryRun(samples, edits, flags)
			for i, edit := range edits {
				live := edit
				live.Flags = append([]string{"--live", "--kubeconfig", plane.Kubeconfig}, edit.Flags...)
				r.tryEdit("live", &answer.Case{}, live)
				edit.Stored = dumped[i]
				r.tryEdit("dump", &dump, edit)
				if edit.Stored = kept[i]; hidden(edit, paths[i]) && edit.Try(t.Context(), snapshot.Objects) != nil {
					r.seen["hidden by a snapshot"]++
					continue
				}
				r.tryEdit("snapshot", &snapshot, edit)
			}
		}
		r.cases = append(r.cases, dump, snapshot)
	})
}

// ofThisCluster matches the refusals that rest on the server's flags, or on objects that podfit assumes to exist.
var ofThisCluster = regexp.MustCompile(`failed to allocate|is not in the valid range|already allocated|not configured on this cluster|` +
	`this cluster is not configured for dual-stack|no PriorityClass with name|RuntimeClass "[^"]*" not found`)

// noSuchNodePort matches what a dry run lets through, since it allocates no port.
var noSuchNodePort = regexp.MustCompile(`"nodePort":\s*(-|[7-9]\d{4}|\d{6})`)

// tryEdit compares podfit's verdict over the case's objects, and adds the edit to the case.
func (r *round) tryEdit(source string, c *answer.Case, edit answer.Edit) {
	switch {
	case ofThisCluster.MatchString(edit.Refusal), edit.Refusal == "" && noSuchNodePort.Match(edit.File):
		r.seen["not modelled"]++
		return
	case edit.Refusal == "":
		r.seen[source+" accepted"]++
	default:
		r.seen[source+" refused"]++
	}
	r.compared++
	c.Edits = append(c.Edits, edit)
	if err := edit.Try(r.t.Context(), c.Objects); err != nil {
		r.differences = append(r.differences, difference{fmt.Errorf("%s: %w", source, err), edit.Input(c.Objects), append([]string{"plan"}, edit.Flags...)})
	}
}

var (
	refusedField = regexp.MustCompile(`(spec\.[\w.\[\]]+): (Invalid|Forbidden|Required)`)
	// ignoredOnUpdate are fields that the server judges less strictly, or drops, if the stored object lacks them.
	// The gates of those on the second line are off in 1.34.
	ignoredOnUpdate = regexp.MustCompile(`\b(finalizers|configSource|dataSource|ownerReferences|` +
		`fileKeyRef|stopSignal|hostnameOverride|restartPolicyRules|podCertificate)\b`)
)

// hidden reports whether the server's verdict rests on a field that a snapshot leaves out, and podfit takes to be as the file has it.
func hidden(edit answer.Edit, path string) bool {
	if edit.Refusal == "" {
		// kubectl folds a repeated entry into the stored one. Restored from the file, the stored list has both.
		return strings.HasSuffix(edit.Change, repeats) || strings.HasPrefix(path, "spec") && ignoredOnUpdate.MatchString(edit.Change)
	}
	// Of a template's metadata, it keeps the labels and a few annotations.
	if path == "spec.template.metadata" && !strings.Contains(edit.Refusal, "labels:") {
		return true
	}
	blamed := refusedField.FindStringSubmatch(edit.Refusal)
	return !shows(edit.Stored, path) || blamed != nil && !shows(edit.Stored, blamed[1])
}

// shows reports whether an object has the field at a path.
func shows(object json.RawMessage, path string) bool {
	var value any
	_ = json.Unmarshal(object, &value) // it was decoded before
	for _, step := range pathSteps.FindAllStringSubmatch(path, -1) {
		switch key := step[1] + step[2]; parent := value.(type) {
		case tree:
			value = parent[key]
		case []any:
			value = nil
			for i, item := range parent {
				if fmt.Sprint(i) == key {
					value = item
				}
			}
		}
	}
	return value != nil
}

var pathSteps = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)

// fieldsCluster is what the samples refer to, and a pod, which makes a dump a cluster.
func (r *round) fieldsCluster() []controlplane.Object {
	return []controlplane.Object{
		parse[*corev1.Node](`{metadata: {name: only}, status: {allocatable: {cpu: 64, memory: 256Gi, pods: 110}}}`),
		parse[*storagev1.StorageClass](`{metadata: {name: growing}, provisioner: disk.example.test, allowVolumeExpansion: true}`),
		parse[*corev1.ServiceAccount](`metadata: {name: default, namespace: %s}`, r.home),
		parse[*corev1.Pod](`{metadata: {name: bystander, namespace: %s}, spec: {nodeName: only, containers: [{name: app, image: app}]}}`, r.home),
	}
}

// samples reads the valid objects, and fails if a kind that podfit validates has none.
func (r *round) samples() (samples []sample) {
	text, err := os.ReadFile("testdata/valid.yaml")
	r.must(err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		decoded, err := controlplane.Decode(document)
		r.must(err)
		s := sample{typed: decoded[0]}
		r.must(yaml.Unmarshal([]byte(document), &s.fields))
		delete(s.fields, "status")
		switch metadata := s.fields["metadata"].(tree); {
		case kinds.Named(s.kind()).Is(kinds.ClusterWide):
			s.typed.SetName(s.typed.GetName() + "-" + r.home)
			metadata["name"] = s.typed.GetName()
		case s.kind() == "LimitRange" || s.kind() == "ResourceQuota": // or they would judge the other samples
			s.typed.SetNamespace(r.away)
			metadata["namespace"] = r.away
		default:
			s.typed.SetNamespace(r.home)
			metadata["namespace"] = r.home
		}
		samples = append(samples, s)
	}
	for _, k := range kinds.All {
		if k.Validates() && !k.Held().Is(kinds.Later) && !slices.ContainsFunc(samples, func(s sample) bool { return controlplane.KindOf(s.typed) == k.GroupVersionKind }) {
			r.t.Fatalf("testdata/valid.yaml has no %s %s", k.APIVersion(), k.Kind)
		}
	}
	return samples
}

func (r *round) marshal(fields tree) json.RawMessage {
	text, err := json.Marshal(fields)
	r.must(err)
	return text
}

// store applies the samples with kubectl, and gives them their status.
func (r *round) store(samples []sample, flags []string) {
	dir := r.t.TempDir()
	for i, s := range samples {
		r.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.json", i)), r.marshal(s.fields), 0o600))
		r.created = append(r.created, s.typed)
	}
	_, err := plane.Kubectl(r.t.Context(), append([]string{"apply", "-f", dir}, flags...)...)
	r.must(err)
	for _, s := range samples {
		if controlplane.HasStatus(s.typed) {
			r.must(plane.SetStatus(r.t.Context(), s.typed))
		}
	}
}

// dryRun has kubectl apply every edit, and fills in what it said of each.
func (r *round) dryRun(samples []sample, edits []answer.Edit, flags []string) {
	dir := r.t.TempDir()
	for i, edit := range edits {
		r.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.json", i)), edit.File, 0o600))
	}
	accepted, err := plane.Kubectl(r.t.Context(), append([]string{"apply", "--dry-run=server", "-f", dir}, flags...)...)
	// kubectl reports refusals in the order of the files, each starting a line in one of these ways.
	refusals := regexp.MustCompile(`(?m)(^|exit status 1: )(Error from server|error[: ]|The \w+ |Apply failed|failed to create|[\w.]+ "[^"]+" is (invalid|forbidden))`).
		Split(fmt.Sprint(err), -1)[1:]
	var refused []*answer.Edit
	for i, s := range samples {
		said := regexp.MustCompile(`(?mi)^` + s.kind() + `(?:\.[a-z0-9.]+)?/` + s.typed.GetName() + ` (\S+)`).FindStringSubmatch(accepted)
		if edits[i].Unchanged = said != nil && said[1] == "unchanged"; said == nil {
			refused = append(refused, &edits[i])
		}
	}
	for i, edit := range refused {
		if len(refusals) == len(refused) {
			edit.Refusal = refusals[i]
		} else {
			file := filepath.Join(r.t.TempDir(), "file.json")
			r.must(os.WriteFile(file, edit.File, 0o600))
			_, err := plane.Kubectl(r.t.Context(), append([]string{"apply", "--dry-run=server", "-f", file}, flags...)...)
			edit.Refusal = fmt.Sprint(err)
		}
		if _, after, ok := strings.Cut(edit.Refusal, `error when patching "`); ok { // what comes before is the patch
			_, edit.Refusal, _ = strings.Cut(after, `": `)
		}
		edit.Refusal = cmp.Or(strings.TrimSpace(edit.Refusal), "refused")
	}
}

// dumpOf returns each sample as the server has it, and a case with the rest of the cluster.
func (r *round) dumpOf(samples []sample) (c answer.Case, stored []json.RawMessage) {
	get := func(object controlplane.Object) (text json.RawMessage) {
		r.must(plane.Do(r.t.Context(), http.MethodGet, controlplane.URL(object), nil, &text))
		return text
	}
	for _, s := range samples {
		stored = append(stored, get(s.typed))
	}
	for _, object := range r.created[:len(r.created)-len(samples)] {
		c.Objects = append(c.Objects, get(object))
	}
	c.Name = r.name() + "-dump"
	return c, stored
}

// snapshotOf is dumpOf for the output of `podfit snapshot`.
func (r *round) snapshotOf(samples []sample) (c answer.Case, stored []json.RawMessage) {
	list, err := answer.JSON[struct{ Items []json.RawMessage }](r.t.Context(), nil, "snapshot", "--kubeconfig", plane.Kubeconfig)
	r.must(err)
	c.Name, stored = r.name()+"-snapshot", make([]json.RawMessage, len(samples))
	for _, item := range list.Items {
		var o metav1.PartialObjectMetadata
		r.must(json.Unmarshal(item, &o))
		if i := slices.IndexFunc(samples, func(s sample) bool { return s.kind() == o.Kind && s.typed.GetName() == o.Name }); i >= 0 {
			stored[i] = item
		} else {
			c.Objects = append(c.Objects, item)
		}
	}
	return c, stored
}

var serverEnums struct {
	sync.Once
	byField map[string][]string
}

func (r *round) mutator() mutator {
	serverEnums.Do(func() {
		type property struct {
			Enum  []string
			Items struct{ Enum []string }
		}
		var document struct {
			Definitions map[string]struct{ Properties map[string]property }
		}
		r.must(plane.Do(r.t.Context(), http.MethodGet, "/openapi/v2", nil, &document))
		serverEnums.byField = map[string][]string{}
		for _, name := range slices.Sorted(maps.Keys(document.Definitions)) {
			for field, p := range document.Definitions[name].Properties {
				serverEnums.byField[field] = sets.List(sets.New(slices.Concat(serverEnums.byField[field], p.Enum, p.Items.Enum)...))
			}
		}
	})
	return mutator{generator: r.generator, enums: serverEnums.byField}
}
