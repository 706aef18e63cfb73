// Package image gets OCI images from registries, `docker save` archives and OCI
// layouts, and keeps them unpacked in a cache, by digest. It checks every layer
// against the image's configuration, and never runs anything from an image.
package image

import v1 "github.com/google/go-containerregistry/pkg/v1"

// Image is an unpacked image. Containers share Rootfs and must not write to it.
type Image struct {
	Rootfs string
	Config v1.Config
	// Passwd and Group are its /etc/passwd and /etc/group, or empty.
	Passwd, Group string
}
