package image

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	corev1 "k8s.io/api/core/v1"

	"podfit/test/hosttest"
)

type files = []hosttest.File

var must = hosttest.Must

func newStore(t *testing.T) *Store {
	t.Setenv("HOME", t.TempDir()) // keeps the user's own credentials out
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	s, err := OpenStore(filepath.Join(t.TempDir(), "images"))
	must(t, err)
	return s
}

func saying(t *testing.T, text string) v1.Image {
	return hosttest.Image(t, v1.Config{Cmd: []string{text}}, files{{Name: "says", Content: text}})
}

func get(s *Store, ref string, policy corev1.PullPolicy) (*Image, error) {
	return s.Get(context.Background(), ref, policy, func(int, int, int64) {})
}

func wantSays(t *testing.T, s *Store, ref string, policy corev1.PullPolicy, want string) {
	t.Helper()
	img, err := get(s, ref, policy)
	must(t, err)
	got, err := os.ReadFile(filepath.Join(img.Rootfs, "says"))
	if string(got) != want || img.Config.Cmd[0] != want {
		t.Fatalf("%s says %q (%v) and runs %q, want %q", ref, got, err, img.Config.Cmd, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestPullPolicyAndCache(t *testing.T) {
	var requests atomic.Int32
	ref := hosttest.Registry(t, func(*http.Request) bool { requests.Add(1); return true }) + "/app:v1"
	s := newStore(t)
	_, err := get(s, ref, corev1.PullIfNotPresent)
	wantError(t, err, "does not have it")
	hosttest.Push(t, ref, saying(t, "old"))
	_, err = get(s, ref, corev1.PullNever)
	wantError(t, err, "imagePullPolicy is Never")
	wantSays(t, s, ref, corev1.PullIfNotPresent, "old")

	hosttest.Push(t, ref, saying(t, "new"))
	requests.Store(0)
	wantSays(t, s, ref, corev1.PullIfNotPresent, "old")
	if n := requests.Load(); n != 0 {
		t.Errorf("a cached image cost %d requests", n)
	}
	wantSays(t, s, ref, corev1.PullAlways, "new")
	wantSays(t, s, ref, corev1.PullNever, "new")

	_, err = s.Get(context.Background(), ref, corev1.PullAlways, func(int, int, int64) { t.Error("the same digest was unpacked again") })
	must(t, err)
}

func TestDockerCredentials(t *testing.T) {
	var locked atomic.Bool
	host := hosttest.Registry(t, func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return !locked.Load() || user == "me" && password == "sesame"
	})
	s := newStore(t)
	hosttest.Push(t, host+"/app:v1", saying(t, "private"))
	locked.Store(true)
	_, err := get(s, host+"/app:v1", corev1.PullAlways)
	wantError(t, err, "docker login "+host)

	config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:sesame")))
	must(t, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(config), 0o600))
	wantSays(t, s, host+"/app:v1", corev1.PullAlways, "private")
}

func save(t *testing.T, images map[string]v1.Image) []byte {
	tagged := map[name.Reference]v1.Image{}
	for text, img := range images {
		ref, err := parse(text)
		must(t, err)
		tagged[ref] = img
	}
	var buf bytes.Buffer
	must(t, tarball.MultiRefWrite(tagged, &buf))
	return buf.Bytes()
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "image.tar")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestDockerSaveArchives(t *testing.T) {
	two := save(t, map[string]v1.Image{"web": saying(t, "web"), "team/db:2": saying(t, "db")})
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(two)
	must(t, err)
	must(t, w.Close())
	for _, data := range [][]byte{two, zipped.Bytes()} {
		s := newStore(t)
		must(t, s.AddLocal(write(t, data), []string{"docker.io/library/web"}))
		wantSays(t, s, "docker.io/library/web:latest", corev1.PullNever, "web")
		wantSays(t, s, "team/db:2", corev1.PullNever, "db")
	}
	s := newStore(t)
	wantError(t, s.AddLocal("app="+write(t, two), nil), "holds 2 images")
	wantError(t, s.AddLocal(write(t, two), []string{"web:2"}), "but the containers use web:2")
	wantError(t, s.AddLocal(write(t, []byte("kind: Pod")), nil), "neither an archive")
}

func TestLayoutWithSeveralPlatforms(t *testing.T) {
	index := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: saying(t, "other"), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "plan9", Architecture: "mips"}}},
		mutate.IndexAddendum{Add: saying(t, "mine"), Descriptor: v1.Descriptor{Platform: &platform}})
	for refName, named := range map[string]bool{"app:v3": true, "v3": false} {
		dir, s := t.TempDir(), newStore(t)
		path, err := layout.Write(dir, empty.Index)
		must(t, err)
		must(t, path.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": refName})))
		if !named {
			wantError(t, s.AddLocal(dir, []string{"app:v3"}), "has no image name")
			dir = "app:v3=" + dir
		}
		must(t, s.AddLocal(dir, []string{"app:v3"}))
		wantSays(t, s, "app:v3", corev1.PullNever, "mine")
	}
}

func unpackLayers(t *testing.T, s *Store, layers ...files) (*Image, error) {
	must(t, s.AddLocal(write(t, save(t, map[string]v1.Image{"app": hosttest.Image(t, v1.Config{}, layers...)})), []string{"app"}))
	return get(s, "app", corev1.PullNever)
}

func TestWhiteouts(t *testing.T) {
	img, err := unpackLayers(t, newStore(t),
		files{{Name: "a/gone"}, {Name: "a/kept"}, {Name: "b/hidden"}},
		files{{Name: "a/.wh.gone"}, {Name: "b/.wh..wh..opq"}, {Name: "b/new"}})
	must(t, err)
	left, _ := filepath.Glob(img.Rootfs + "/*/*")
	if got := strings.ReplaceAll(strings.Join(left, " "), img.Rootfs, ""); got != "/a/kept /b/new" {
		t.Errorf("left %s", got)
	}
}

func TestLayersStayInsideTheirFolder(t *testing.T) {
	outside := t.TempDir()
	for _, layer := range []files{
		{{Name: strings.Repeat("../", 20) + outside + "/file"}},
		{{Name: "link", Link: outside}, {Name: "link/file"}},
		{{Name: "link", Link: strings.Repeat("../", 20) + outside}, {Name: "link/file"}},
	} {
		_, _ = unpackLayers(t, newStore(t), layer) // refusing and confining are both right
		if written, _ := os.ReadDir(outside); len(written) > 0 {
			t.Fatalf("%v was written outside", layer)
		}
	}
}

func TestDamagedLayerIsNotCached(t *testing.T) {
	s := newStore(t)
	data := save(t, map[string]v1.Image{"app": hosttest.Image(t, v1.Config{}, files{{Name: "f", Content: "original"}})})
	must(t, s.AddLocal(write(t, bytes.Replace(data, []byte("original"), []byte("modified"), 1)), []string{"app"}))
	_, err := get(s, "app", corev1.PullNever)
	wantError(t, err, "it is damaged")
	if left, _ := os.ReadDir(s.dir); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
}
