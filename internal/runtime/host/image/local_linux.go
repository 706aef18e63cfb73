package image

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/moby/go-archive/compression"
)

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// entry is one image in an archive or layout.
type entry struct {
	names []string
	open  func() (v1.Image, error)
}

// AddLocal offers the images in a `docker save` archive or an OCI layout folder, which
// then win over any registry. The argument is PATH, to use the names recorded there, or
// NAME=PATH. One name must be wanted, or a slip would run a registry's image instead.
func (s *Store) AddLocal(arg string, wanted []string) error {
	as, path, renamed := strings.Cut(arg, "=")
	if _, err := os.Stat(arg); err == nil || !renamed {
		as, path = "", arg
	}
	entries, err := readLocal(path)
	if err != nil {
		return err
	}
	if as != "" && len(entries) != 1 {
		return fmt.Errorf("%s holds %d images, so %s= could mean any; save one alone, or leave the name out", path, len(entries), as)
	} else if as != "" {
		entries[0].names = []string{as}
	}
	var offered []string
	used := false
	for _, e := range entries {
		for _, text := range e.names {
			ref, err := parse(text)
			if err != nil {
				return err
			}
			s.local[ref.Name()], offered = e, append(offered, text)
			used = used || slices.ContainsFunc(wanted, func(text string) bool {
				other, err := parse(text)
				return err == nil && other.Name() == ref.Name()
			})
		}
	}
	if !used {
		return fmt.Errorf("%s has %s, but the containers use %s; say which it stands for, as NAME=%[1]s",
			path, cmp.Or(strings.Join(offered, ", "), "no image name"), strings.Join(wanted, ", "))
	}
	return nil
}

func readLocal(path string) ([]entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	read := readArchive
	if info.IsDir() {
		read = readLayout
	}
	entries, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("%s is neither an archive from `docker save` nor an OCI layout folder: %w", path, err)
	}
	return entries, nil
}

func readArchive(path string) ([]entry, error) {
	opener := func() (io.ReadCloser, error) { return openDecompressed(path) }
	manifest, err := tarball.LoadManifest(opener)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, item := range manifest {
		entries = append(entries, entry{item.RepoTags, func() (v1.Image, error) {
			if len(manifest) == 1 {
				return tarball.Image(opener, nil)
			}
			tag, err := name.NewTag(item.RepoTags[0])
			if err != nil {
				return nil, err
			}
			return tarball.Image(opener, &tag)
		}})
	}
	return entries, nil
}

type decompressed struct {
	io.ReadCloser
	file *os.File
}

func (d decompressed) Close() error { return errors.Join(d.ReadCloser.Close(), d.file.Close()) }

// openDecompressed takes `docker save | gzip` too.
func openDecompressed(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// A plain archive stays a file, so that finding a layer is a seek and not a read of all before it.
	head := make([]byte, 16)
	if n, _ := f.ReadAt(head, 0); compression.Detect(head[:n]) == compression.None {
		return f, nil
	}
	r, err := compression.DecompressStream(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	return decompressed{r, f}, nil
}

func readLayout(path string) ([]entry, error) {
	index, err := layout.ImageIndexFromPath(path)
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, d := range manifest.Manifests {
		if !forThisMachine(d) {
			continue
		}
		e := entry{open: func() (v1.Image, error) { return descend(index, d) }}
		// ref.name is often a bare tag, such as "latest", which names no image.
		full := cmp.Or(d.Annotations["io.containerd.image.name"], d.Annotations["org.opencontainers.image.ref.name"])
		if strings.ContainsAny(full, ":/") {
			e.names = []string{full}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func forThisMachine(d v1.Descriptor) bool { return d.Platform == nil || d.Platform.Satisfies(platform) }

func descend(index v1.ImageIndex, d v1.Descriptor) (v1.Image, error) {
	if !d.MediaType.IsIndex() {
		return index.Image(d.Digest)
	}
	inner, err := index.ImageIndex(d.Digest)
	if err != nil {
		return nil, err
	}
	manifest, err := inner.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, child := range manifest.Manifests {
		if forThisMachine(child) && child.MediaType.IsImage() {
			return inner.Image(child.Digest)
		}
	}
	return nil, fmt.Errorf("it has no build for %s", platform)
}
