package engine

import (
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// Result is what happened in a run. Its size does not grow with the run's length.
type Result struct {
	Plan   *plan.Plan
	Assume Assumption
	// Start is the wall-clock time of 0s.
	Start time.Time
	// Replays is set if the run follows a history, so that its times are those of a real day.
	Replays  bool
	Duration time.Duration
	// Step is the time that each entry of a Series covers. The last may cover less.
	Step time.Duration
	// Pods has every pod, oldest first, but for OmittedPods that ended and were replaced.
	Pods        []*Pod
	OmittedPods int
	Workloads   []*Workload
	// Nodes has every node that was there at some time.
	Nodes  []*Node
	Fleet  Fleet
	Events []Event
	// Findings says what was assumed, and what the run leaves out.
	Findings []diag.Finding

	shows func(diag.Ref) bool
}

// Workload is a top owner, or a bare pod, and what became of its pods.
type Workload struct {
	Ref  diag.Ref
	Pos  diag.Pos
	Rows []*Row
	// Evictions, Preemptions, Rejections, Completions and Failures count pods.
	Evictions, Preemptions, Rejections, Completions, Failures int
	// FailedJobs counts the runs of a Job or CronJob that failed for good.
	FailedJobs int
	// PeakPods is the most pods that were on nodes at once.
	PeakPods int
	// Series has an entry for each Step of the run.
	Series []PodCount
	// Waited sums the waits that came to an end, and LongestWait is nil if none did.
	Waited      time.Duration
	LongestWait *Wait

	control
}

// Row is one container of a workload, summed over its pods.
type Row struct {
	Name string
	Role Role
	// Hosted is false if none of the pods was ever on a node.
	Hosted bool
	// Source and the requests and limits are those of the newest pod. Zero is none.
	Source                     Source
	CPURequest, CPULimit       quantity.MilliCPU
	MemoryRequest, MemoryLimit quantity.Bytes

	Total Use
	// Series has what was used in each Step of the run.
	Series             []Use
	Restarts, OOMKills int
	// CrashLoop is the first back-off after an exit that was no OOM kill, or nil.
	CrashLoop *CrashLoop
	// SlowestBurst is the longest that a burst took, and BurstDelay the part that throttling added.
	SlowestBurst, BurstDelay time.Duration

	// ThrottledWhy and ThrottledFix are set if any period was throttled.
	ThrottledWhy, ThrottledFix string

	// PastKills and PastThrottling are what its Usages record under limits that were no lower, each with a fix.
	PastKills, PastThrottling       usage.Past
	PastKillsFix, PastThrottlingFix string
	// HeapSizedFrom is the memory limit that its heap followed when it was measured, or 0.
	HeapSizedFrom quantity.Bytes

	histories []*usage.Spec
	current   Use
	// newest is the last container that was on a node, or nil.
	newest *Container
}

// CrashLoop is when a container began to wait between its restarts, and how it had exited.
type CrashLoop struct {
	At       time.Duration
	ExitCode int
}

// NodeSample is the most that a node's pods requested and used in one Step.
type NodeSample struct {
	Requested
	// Cores is the mean over the Step. PeakCores is 0 if the Runtime cannot tell.
	Cores, PeakCores float64
	UsedMemory       quantity.Bytes
	// Absent is set if the node was not there for any of the Step.
	Absent bool
}

// OOMKills sums the kills of the workload's containers.
func (w *Workload) OOMKills() (sum int) {
	for _, row := range w.Rows {
		sum += row.OOMKills
	}
	return sum
}

// Label names the workload, and one of its containers if it has several.
func (w *Workload) Label(container string) string {
	if container == "" || len(w.Rows) == 1 {
		return w.Ref.Label()
	}
	return w.Ref.Label() + " " + container
}
