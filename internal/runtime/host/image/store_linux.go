package image

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/runtime/host/lease"
)

// Progress is told how many of an image's layers and unpacked bytes are done.
type Progress func(layersDone, layers int, bytes int64)

// Store is the cache. It holds a folder for each image, named for the digest of its
// configuration, and a link to that for each name that was pulled. Runs may share it.
type Store struct {
	dir   string
	local map[string]entry
}

const partialPrefix = "partial-"

// OpenStore makes the cache if need be, and removes what dead runs left half unpacked.
func OpenStore(dir string) (*Store, error) {
	// Images hold set-uid programs, which other users must not reach.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return &Store{dir: dir, local: map[string]entry{}}, lease.Sweep(dir, partialPrefix, os.RemoveAll)
}

func parse(text string) (name.Reference, error) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not an image name such as nginx:1.27 or example.com/team/app:v2", text)
	}
	return ref, nil
}

// Get returns an image: from AddLocal, or else from the cache or its registry as the policy says.
func (s *Store) Get(ctx context.Context, text string, policy corev1.PullPolicy, progress Progress) (*Image, error) {
	ref, err := parse(text)
	if err != nil {
		return nil, err
	}
	if e, ok := s.local[ref.Name()]; ok {
		img, err := e.open()
		if err != nil {
			return nil, err
		}
		return s.add(ctx, img, progress)
	}
	link := filepath.Join(s.dir, fmt.Sprintf("name-%x", sha256.Sum256([]byte(ref.Name()))))
	if _, pinned := ref.(name.Digest); pinned || policy != corev1.PullAlways {
		if id, err := os.Readlink(link); err == nil {
			if cached, err := s.read(id); err == nil {
				return cached, nil
			}
		}
	}
	if policy == corev1.PullNever {
		return nil, errors.New("it is not in podfit's cache, and imagePullPolicy is Never")
	}
	useInvokersCredentials()
	img, err := remote.Image(ref, remote.WithContext(ctx), remote.WithPlatform(platform),
		remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("podfit"))
	if err != nil {
		return nil, explainPull(ref, err)
	}
	added, err := s.add(ctx, img, progress)
	if err != nil {
		return nil, err
	}
	return added, relink(link, filepath.Base(filepath.Dir(added.Rootfs)))
}

// useInvokersCredentials has podfit under sudo log in to registries as the user who typed the command.
func useInvokersCredentials() {
	invoker, err := user.Lookup(os.Getenv("SUDO_USER"))
	if err != nil || os.Getenv("SUDO_USER") == "" || os.Getenv("DOCKER_CONFIG") != "" {
		return
	}
	dir := filepath.Join(invoker.HomeDir, ".docker")
	if _, err := os.Stat(filepath.Join(dir, "config.json")); err == nil {
		os.Setenv("DOCKER_CONFIG", dir)
	}
}

func explainPull(ref name.Reference, err error) error {
	var refusal *transport.Error
	if errors.As(err, &refusal) {
		switch registry := ref.Context().RegistryStr(); refusal.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return fmt.Errorf("%s refused it: either it does not exist, or you need `docker login %s`", registry, registry)
		case http.StatusNotFound:
			return fmt.Errorf("%s does not have it", registry)
		}
	}
	return err
}

func relink(link, id string) error {
	next := fmt.Sprintf("%s.%d", link, os.Getpid())
	if err := os.Symlink(id, next); err != nil {
		return err
	}
	return os.Rename(next, link)
}

func (s *Store) read(id string) (*Image, error) {
	f, err := os.Open(filepath.Join(s.dir, id, "config.json"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	config, err := v1.ParseConfigFile(f)
	if err != nil {
		return nil, err
	}
	rootfs := filepath.Join(s.dir, id, "rootfs")
	return &Image{Rootfs: rootfs, Config: config.Config, Passwd: textIn(rootfs, "/etc/passwd"), Group: textIn(rootfs, "/etc/group")}, nil
}

// textIn reads a small file as the container would see it, or returns nothing.
func textIn(rootfs, path string) string {
	path, err := securejoin.SecureJoin(rootfs, path)
	if err != nil {
		return ""
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 10<<20 {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
