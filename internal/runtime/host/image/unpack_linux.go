package image

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/go-archive"

	"podfit/internal/runtime/host/lease"
)

// add unpacks an image unless the cache has it. The folder appears whole or not at all.
func (s *Store) add(ctx context.Context, img v1.Image, progress Progress) (*Image, error) {
	raw, err := img.RawConfigFile()
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("sha256-%x", sha256.Sum256(raw))
	if cached, err := s.read(id); err == nil {
		return cached, nil
	}
	config, err := v1.ParseConfigFile(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	if built := config.Platform(); built != nil && !built.Satisfies(platform) {
		return nil, fmt.Errorf("it is built for %s, and this machine is %s", built, platform)
	}

	partial := filepath.Join(s.dir, partialPrefix+rand.Text())
	held, err := lease.Claim(partial, 0o700)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	defer os.RemoveAll(partial)
	if err := unpack(ctx, img, config.RootFS.DiffIDs, filepath.Join(partial, "rootfs"), progress); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(partial, "config.json"), raw, 0o600); err != nil {
		return nil, err
	}
	// Another run may have finished the same image first.
	if err := os.Rename(partial, filepath.Join(s.dir, id)); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return s.read(id)
}

func unpack(ctx context.Context, img v1.Image, digests []v1.Hash, rootfs string, progress Progress) error {
	layers, err := img.Layers()
	if err != nil {
		return err
	}
	if len(layers) != len(digests) {
		return fmt.Errorf("it is damaged: it has %d layers and digests for %d", len(layers), len(digests))
	}
	if err := errors.Join(os.Mkdir(rootfs, 0o755), os.Chmod(rootfs, 0o755)); err != nil {
		return err
	}
	var total int64
	for i, layer := range layers {
		err := apply(layer, digests[i], rootfs, func(n int) error {
			total += int64(n)
			progress(i, len(layers), total)
			return ctx.Err()
		})
		if err != nil {
			return fmt.Errorf("layer %d of %d: %w", i+1, len(layers), err)
		}
	}
	progress(len(layers), len(layers), total)
	return nil
}

// meter is told of each read, and can stop the reading.
type meter func(n int) error

func (m meter) Write(p []byte) (int, error) { return len(p), m(len(p)) }

func apply(layer v1.Layer, digest v1.Hash, rootfs string, count meter) error {
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	hash, err := v1.Hasher(digest.Algorithm)
	if err != nil {
		return err
	}
	r := io.TeeReader(content, io.MultiWriter(hash, count))
	// Docker's own unpacker: it applies whiteouts, and keeps every path and link inside rootfs.
	options := &archive.TarOptions{NoLchown: os.Geteuid() != 0, BestEffortXattrs: true}
	if _, err := archive.ApplyUncompressedLayer(rootfs, r, options); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, r); err != nil { // padding counts towards the digest
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != digest.Hex {
		return fmt.Errorf("it is damaged: its content does not have the digest %s", digest)
	}
	return nil
}
