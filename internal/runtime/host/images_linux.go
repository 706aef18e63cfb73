package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/quantity"
	"podfit/internal/runtime/host/bundle"
	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/image"
	"podfit/internal/runtime/host/keeper"
)

// images is all that only containers with an image need. A run of load generators alone never opens it.
type images struct {
	*Options
	ctx    context.Context
	store  *image.Store
	keeper *keeper.Keeper
	// wanted has the images of the plan's containers.
	wanted  []string
	fetched map[string]fetched
}

type fetched struct {
	image *image.Image
	err   error
}

// open does nothing the second time. The container is the one to blame if images cannot run here.
func (s *images) open(tree *cgroup.Tree, t template, index int) error {
	if s.keeper != nil {
		return nil
	}
	runtime, err := findRuntime()
	if err != nil {
		return t.place(&diag.Error{Field: bundle.Field(t.Shape.Spec, index) + ".image",
			Problem: "the container has no Usage, so it runs its image, which " + err.Error(),
			Fix:     "or write a Usage to run the load generator instead"})
	}
	if s.store, err = image.OpenStore(filepath.Join(s.CacheDir, "images")); err != nil {
		return err
	}
	for _, arg := range s.LocalImages {
		if err := s.store.AddLocal(arg, s.wanted); err != nil {
			return fmt.Errorf("--image: %w", err)
		}
	}
	if err := tree.ShareWithRuntime(); err != nil {
		return err
	}
	s.fetched = map[string]fetched{}
	s.keeper, err = keeper.Start(filepath.Join(s.CacheDir, "runs"), runtime)
	return err
}

func findRuntime() (string, error) {
	if os.Geteuid() != 0 {
		return "", errors.New("needs root; run the same command with sudo")
	}
	names := []string{"runc", "crun"}
	if !cgroup.V2() {
		names = names[:1] // on v1, crun would not stay beneath podfit's own cgroups
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("needs %s on PATH; install your distribution's runc package", strings.Join(names, " or "))
}

// get fetches each image once in a run, whatever its pull policy.
func (s *images) get(c *corev1.Container) (*image.Image, error) {
	f, ok := s.fetched[c.Image]
	if !ok {
		f.image, f.err = s.store.Get(s.ctx, c.Image, c.ImagePullPolicy, func(done, layers int, bytes int64) {
			s.Progress(c.Image, done, layers, quantity.Bytes(bytes))
		})
		s.fetched[c.Image] = f
	}
	return f.image, f.err
}

func (s *images) close() error {
	if s.keeper == nil {
		return nil
	}
	return s.keeper.Close()
}
