// Package engine runs a planned cluster through time. It plays the kubelets and
// the controllers: it starts containers in order, restarts them with back-off,
// evicts pods, completes Jobs, fires CronJobs, scales and rolls out workloads,
// and retries Pending pods. The clock and the kernel's part belong to a Runtime,
// so the same loop drives virtual time and real cgroups. It does no I/O.
package engine

import (
	"context"
	"time"

	"podfit/internal/quantity"
)

// Runtime runs containers and owns the clock. Times count from the start of the
// run. The engine calls it from one goroutine, and the Runtime may read and write
// the engine's values only during a call. An error ends the run.
type Runtime interface {
	// AddNode comes once for each node, before any of its pods.
	AddNode(n *Node) error
	// AddPod makes the pod's cgroup. Like RemovePod, it may come with a new p.Node.Burstable.
	AddPod(p *Pod) error
	// RemovePod comes when all of the pod's containers have exited.
	RemovePod(p *Pod) error

	// Start begins to start a container, anew after each exit. Wait later reports
	// Started and then Exited, or Exited alone if it never ran.
	Start(c *Container) error
	// Stop asks a starting or running container to end, and kills it after the
	// grace period. Wait later reports its one Exited.
	Stop(c *Container, grace time.Duration) error

	// Wait lets time pass up to until, and returns sooner if there are changes.
	// It may also return sooner with none. When ctx ends it returns ctx.Err().
	Wait(ctx context.Context, until time.Duration) (now time.Duration, changes []Change, err error)
	// Sample brings a node up to date: it sets Now on the containers, sets Memory
	// and EmptyDirUse on the pods, and Records what was used since the last time.
	// A Runtime may do so at other moments too, and must before it reports Exited.
	Sample(n *Node) error
}

// Balancer is a Runtime that can spread a workload's load over its ready pods,
// as a Usage with spreadOver asks. In any other, each pod wants the written CPU.
type Balancer interface {
	// SetLoad multiplies the CPU demand of a pod's containers that have spreadOver
	// by spreadOver/ready from now on. With a ready of 0 the pod gets no load.
	SetLoad(p *Pod, ready int)
}

// Prober is a Runtime that can read one container for much less than a Sample of its node.
type Prober interface {
	// Probe returns a reader of a started container that holds until its exit, or nil if it has exited.
	Probe(c *Container) Probe
}

// Probe reads what a container uses. Now is the time that Wait last returned.
type Probe interface {
	CoresAt(now time.Duration) float64
	MemoryAt(now time.Duration) quantity.Bytes
}

// Change is something that happened in a Runtime.
type Change struct {
	Kind ChangeKind
	// Container is set for Started and Exited, and Node for Alarm.
	Container *Container
	Node      *Node

	ExitCode int
	// OOM is set if the kernel's OOM killer ended the container.
	OOM *OOM
	// Message says why a container could not be started.
	Message string
}

// ChangeKind says what happened.
type ChangeKind int

// The kinds of change.
const (
	Started ChangeKind = iota
	Exited
	// Alarm asks for the node's next eviction pass, because a threshold or a storage
	// limit may be passed. A Runtime that cannot tell sends one every few seconds.
	Alarm
)

// OOM is what is known of an OOM kill.
type OOM struct {
	Scope Scope
	// Memory is what the victim was using.
	Memory quantity.Bytes
	// RunnerUp had the next highest score in the cgroup that ran out. It may be nil.
	RunnerUp       *Container
	RunnerUpMemory quantity.Bytes
}

// Scope is the cgroup that ran out of memory.
type Scope int

// The scopes, innermost first.
const (
	ContainerScope Scope = iota
	PodScope
	NodeScope
)

// Observer watches a run as it goes, on the engine's goroutine. Either field may be nil.
type Observer struct {
	// Event gets every event, unfolded.
	Event func(Event)
	// Step follows each return of Wait, with the pods that have not ended, oldest first.
	Step func(now time.Duration, pods []*Pod)
}
