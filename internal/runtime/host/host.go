// Package host is the engine's runtime on a real kernel. It treats this machine,
// or slices of it, as nodes: it builds the cgroups that a kubelet would, runs a
// load generator or an OCI image in each container's, and reports what the kernel
// counts. A manifest's command never runs outside a container, and nothing that
// a run starts or mounts outlasts it. It works only on Linux.
package host

import (
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/record"
)

// Options is how a run is set up. The functions may be called from any goroutine.
type Options struct {
	// CacheDir keeps images between runs, and containers' files during one.
	CacheDir string
	// LocalImages are archives and OCI layouts, each as PATH or NAME=PATH.
	LocalImages []string
	// HostNetwork has all pods share this machine's network.
	HostNetwork bool

	// Note is told where the run differs from a real node.
	Note func(text string)
	// Progress follows the unpacking of an image.
	Progress func(image string, layersDone, layers int, bytes quantity.Bytes)
	// Log gets each line that a container writes, with Secrets hidden. It may be nil.
	Log func(pod, container, line string)
	// Recorder may be nil.
	Recorder *record.Recorder
}

// Runtime is an engine.Runtime that must be closed.
type Runtime interface {
	engine.Runtime
	engine.Balancer
	// Close stops the pods, each with its grace period unless hurry ends first, and removes all that the run made.
	Close(hurry <-chan struct{}) error
}
