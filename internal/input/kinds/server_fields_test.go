package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kubeversion"
)

// k8s.io/api keeps an object of each kind with every field set, for each release from this one.
// TestKnownFields in test/conformance covers the earlier ones.
const oldestSample kubeversion.Minor = 33

func TestFieldsSinceFollowsTheLibrary(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]kubeversion.Minor{}
	for release := oldestSample; release <= kubeversion.Newest; release++ {
		folder := fmt.Sprintf("v%s.0", release)
		if release == kubeversion.Newest {
			folder = "HEAD"
		}
		for _, k := range slices.DeleteFunc(slices.Clone(All), func(k *Kind) bool { return !k.Validates() }) {
			if k.Group == "resource.k8s.io" && release < kubeversion.DevicesByDefault.Since() {
				continue // the table is of what a release serves by default
			}
			var full any
			name := fmt.Sprintf("%s.%s.%s.json", cmp.Or(k.Group, "core"), k.Version, k.Kind)
			text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "testdata", folder, name))
			if os.IsNotExist(err) && k.Held().Is(Later) {
				continue // the release does not have the kind
			}
			if err := cmp.Or(err, json.Unmarshal(text, &full)); err != nil {
				t.Fatal(err)
			}
			eachField(k.typ, full, false, func(field string) {
				want[field] = cmp.Or(want[field], release)
			})
		}
	}
	// The fields of a new type need no entry: the field that holds it has one.
	first := map[string]kubeversion.Minor{}
	for field, since := range want {
		typ, _, _ := strings.Cut(field, ".")
		first[typ] = min(cmp.Or(first[typ], since), since)
	}
	maps.DeleteFunc(want, func(field string, since kubeversion.Minor) bool {
		typ, _, _ := strings.Cut(field, ".")
		return since == first[typ] || typ == "ResourceClaim" && since == kubeversion.DevicesByDefault.Since() // a new kind, named as an old part of a pod is
	})
	for field, since := range fieldsSince {
		if since <= oldestSample {
			want[field] = since
		}
	}
	if !maps.Equal(fieldsSince, want) {
		t.Errorf("fieldsSince should be %#v", want)
	}
}

// eachField passes over an object's own status, but not one within it.
func eachField(t reflect.Type, value any, within bool, visit func(field string)) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		eachField(t.Elem(), list[0], within, visit)
	}
	members, ok := value.(map[string]any)
	if !ok || t.Kind() != reflect.Struct || !strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
		return
	}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if member, set := members[name]; name == "" {
			eachField(f.Type, value, within, visit)
		} else if set && (name != "status" || within) {
			visit(t.Name() + "." + name)
			eachField(f.Type, member, true, visit)
		}
	}
}

func TestLaterFields(t *testing.T) {
	web := &appsv1.Deployment{}
	web.Spec.Template.Spec.Volumes = []corev1.Volume{{}, {VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Mode: new(int32)}}}}
	if got, want := LaterFields(web, 36), []LaterField{{"spec.template.spec.volumes[1].emptyDir.mode", 37}}; !slices.Equal(got, want) {
		t.Errorf("1.36: got %v, want %v", got, want)
	}
	if got := LaterFields(web, 37); got != nil {
		t.Errorf("1.37: got %v", got)
	}
}
