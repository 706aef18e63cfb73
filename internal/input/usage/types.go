// Package usage describes what a container tries to consume over time. It holds
// the podfit/v1 Usage object, checks it, and answers what it asks for at a given
// moment. What the container really gets is decided elsewhere.
package usage

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The apiVersion and kind of a Usage.
const (
	APIVersion = "podfit/v1"
	Kind       = "Usage"
)

// Usage is the podfit/v1 object that people, `run --record` and `snapshot` write.
type Usage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// New returns a Usage that is ready to be written out.
func New(namespace, name string, spec Spec) *Usage {
	return &Usage{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       spec,
	}
}

// Spec is the demand of one container in each pod of a workload.
type Spec struct {
	// Target is a workload or pod in the Usage's namespace, such as Deployment/web.
	Target string `json:"target"`
	// Container defaults to the first regular container.
	Container string `json:"container,omitempty"`
	// Clock says when the points' times start.
	Clock Clock `json:"clock,omitempty"`
	// Start is the wall-clock time of 0s on RunClock, if it is known.
	Start time.Time `json:"start,omitzero"`
	// Threads is how many cores the container can use at once. Zero means 1.
	Threads int `json:"threads,omitzero"`
	// CPU is the demand of all threads together.
	CPU Series[MilliCPU] `json:"cpu,omitempty"`
	// Burst takes the place of CPU.
	Burst *Burst `json:"burst,omitempty"`
	// SpreadOver says that CPU or Burst is each pod's part when so many are ready:
	// with twice as many, each wants half. Zero gives every pod the same demand.
	SpreadOver int `json:"spreadOver,omitzero"`
	// Throttling is what a recording's bursts, too short for CPU to show, come to under each limit. The lowest limit is first.
	Throttling []Throttling `json:"throttling,omitempty"`
	// Memory is the working set, without memory-backed volumes.
	Memory Series[Bytes] `json:"memory,omitempty"`
	// HeapSizedFrom is the memory limit from which the program sized its heap when it was measured.
	HeapSizedFrom Bytes `json:"heapSizedFrom,omitzero"`
	// Replicas tells the pods apart, the busiest first. CPU and Memory are then the busiest's.
	Replicas []Replicas `json:"replicas,omitempty"`
	// EphemeralStorage is the container's writable layer and logs.
	EphemeralStorage Series[Bytes] `json:"ephemeralStorage,omitempty"`
	// Volumes is what the container writes to emptyDir volumes.
	Volumes []Volume `json:"volumes,omitempty"`
	// Exit is nil for a container that never ends.
	Exit *Exit `json:"exit,omitempty"`
	// Hidden marks where a measurement is only a lower bound of the demand.
	Hidden []Hidden `json:"hidden,omitempty"`
}

// Clock says when the times in a Usage start.
type Clock string

// The clocks. OnRunClock says which one the empty Clock is.
const (
	// ContainerClock starts again with every start of the container.
	ContainerClock Clock = "container"
	// RunClock starts with the run, as recorded history does: a restarted
	// container meets the demand of that moment.
	RunClock Clock = "run"
)

// Burst is CPU demand that comes all at once: every thread wants Work of CPU time each Every.
type Burst struct {
	Work  Duration `json:"work"`
	Every Duration `json:"every"`
}

// Volume is how much a container has written to one of its pod's emptyDir volumes.
type Volume struct {
	Name string        `json:"name"`
	Size Series[Bytes] `json:"size"`
}

// Exit ends the container, counted from its start on either clock.
type Exit struct {
	After Duration `json:"after"`
	Code  int      `json:"code"`
}

// Hidden is a span in which the container wanted more than was measured.
type Hidden struct {
	From  Duration `json:"from"`
	To    Duration `json:"to"`
	Cause Cause    `json:"cause"`
	// CPULimit and MemoryLimit are those of that time, if they are known.
	CPULimit    MilliCPU `json:"cpuLimit,omitzero"`
	MemoryLimit Bytes    `json:"memoryLimit,omitzero"`
	// Share is the part of the span's periods that were throttled, from 0 to 1.
	Share float64 `json:"share,omitzero"`
	// Kills counts the OOM kills in all pods. Zero means 1.
	Kills int `json:"kills,omitzero"`
}

// Cause says what hid the true demand.
type Cause string

// The causes. Throttled hides CPU demand, NoData everything, and the others memory.
const (
	Throttled   Cause = "Throttled"
	MemoryLimit Cause = "MemoryLimit"
	OOMKilled   Cause = "OOMKilled"
	NoData      Cause = "NoData"
)

// ThreadCount returns Threads with its default filled in.
func (s *Spec) ThreadCount() int { return max(s.Threads, 1) }

// End returns the time of the last point, or of the exit if that is later.
func (s *Spec) End() time.Duration {
	end := max(s.CPU.End(), s.Memory.End(), s.EphemeralStorage.End())
	for _, r := range s.Replicas {
		end = max(end, r.CPU.End(), r.Memory.End())
	}
	for _, v := range s.Volumes {
		end = max(end, v.Size.End())
	}
	if s.Exit != nil {
		end = max(end, time.Duration(s.Exit.After))
	}
	return end
}

// targetKinds maps each way that kubectl lets people write a kind to the kind.
var targetKinds = func() map[string]string {
	kinds := map[string]string{}
	for kind, short := range map[string]string{
		"Pod": "po", "Deployment": "deploy", "ReplicaSet": "rs", "ReplicationController": "rc",
		"StatefulSet": "sts", "DaemonSet": "ds", "Job": "job", "CronJob": "cj",
	} {
		lower := strings.ToLower(kind)
		kinds[lower], kinds[lower+"s"], kinds[short] = kind, kind, kind
	}
	return kinds
}()

// TargetRef splits Target. Built-in kinds may be written as kubectl takes them, such as deploy/web.
func (s *Spec) TargetRef() (kind, name string) {
	kind, name, _ = strings.Cut(s.Target, "/")
	if known, ok := targetKinds[strings.ToLower(kind)]; ok {
		kind = known
	}
	return kind, name
}

// OnRunClock reports whether the points count from the start of the run. By default they
// do only for CPU points that are spread over the pods: that is traffic, which no pod restarts.
func (s *Spec) OnRunClock() bool {
	return s.Clock == RunClock || s.Clock == "" && s.SpreadOver > 0 && len(s.CPU) > 1
}
