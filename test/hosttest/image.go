// Package hosttest builds images and serves them on loopback, for the tests of `podfit run`.
package hosttest

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// File is an executable file in a layer or, if Link is set, a symbolic link.
type File struct{ Name, Content, Link string }

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Image builds an image for this machine, with a layer for each list of files.
func Image(t testing.TB, config v1.Config, layers ...[]File) v1.Image {
	t.Helper()
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	Must(t, err)
	for _, files := range layers {
		var buf bytes.Buffer
		w := tar.NewWriter(&buf)
		for _, f := range files {
			header := &tar.Header{Name: f.Name, Mode: 0o755, Size: int64(len(f.Content))}
			if f.Link != "" {
				header.Typeflag, header.Linkname = tar.TypeSymlink, f.Link
			}
			Must(t, w.WriteHeader(header))
			_, err := io.WriteString(w, f.Content)
			Must(t, err)
		}
		Must(t, w.Close())
		img, err = mutate.AppendLayers(img, static.NewLayer(buf.Bytes(), types.DockerUncompressedLayer))
		Must(t, err)
	}
	return img
}

// Registry starts a registry that lasts as long as the test, and returns its host and port.
// If allow is not nil, it sees each request and says whether that is authorised.
func Registry(t testing.TB, allow func(*http.Request) bool) string {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allow != nil && !allow(r) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

// Push stores an image in a registry that Registry started.
func Push(t testing.TB, ref string, img v1.Image) {
	t.Helper()
	tag, err := name.NewTag(ref)
	Must(t, err)
	Must(t, remote.Write(tag, img))
}
