package findings

import (
	"fmt"
	"math"
	"strconv"

	"podfit/internal/input/settings"
	"podfit/internal/quantity"
)

const mebibyte = 1 << 20

// heapFor returns a heap that leaves the rest of the process room under a memory limit.
func heapFor(kind settings.Kind, limit quantity.Bytes) settings.Setting {
	heap := limit / 4 * 3
	switch kind {
	case settings.GoHeap:
		heap = limit / 10 * 9
	case settings.JVMHeap, settings.JVMHeapPercent:
		// Classes, compiled code and stacks take about 256Mi however small the heap is.
		heap = max(min(heap, limit-256*mebibyte), limit/2)
	}
	if kind == settings.JVMHeapPercent {
		return settings.Setting{Kind: kind, Value: int64(heap*100/limit) * 100}
	}
	return settings.Setting{Kind: kind, Value: int64(max(heap/mebibyte, 1) * mebibyte)}
}

// limitFor is the memory limit for which heapFor gives such a heap, rounded up.
func limitFor(kind settings.Kind, heap quantity.Bytes) quantity.Bytes {
	limit := heap / 3 * 4
	switch kind {
	case settings.GoHeap:
		limit = heap / 9 * 10
	case settings.JVMHeap:
		limit = min(max(limit, heap+256*mebibyte), 2*heap)
	}
	const step = 64 * mebibyte
	return (limit + step - 1) / step * step
}

// parallelFor returns how many workers or threads suit so many cores.
func parallelFor(kind settings.Kind, cores float64) int64 {
	whole := int64(math.Ceil(cores))
	switch kind {
	case settings.Workers:
		// Workers that wait on I/O half the time, and two at least so that one slow request blocks no other.
		return max(int64(2*cores)+1, 2)
	case settings.GoThreads:
		return max(whole, 2) // as Go 1.25 chooses
	}
	return whole
}

// Sizing is one setting that would suit a kind of program.
type Sizing struct {
	Program, Setting, Why string
}

// allowance is what a container can count on: its limits or, where it has none, its requests. Zero is neither.
type allowance struct {
	cores                     float64
	memory                    quantity.Bytes
	cpuLimited, memoryLimited bool
	// visible is how many CPUs it sees, or 0 if the node is unknown.
	visible int
}

// leastPerWorker is about what a process takes once a web framework is loaded.
const leastPerWorker = 100 * mebibyte

// sizings leaves out the settings for which there is nothing to go by.
func (a allowance) sizings() (all []Sizing) {
	addIf := func(known bool, program string, size func() (setting, why string)) {
		if known {
			setting, why := size()
			all = append(all, Sizing{program, setting, why})
		}
	}
	addIf(a.cores > 0, "gunicorn", a.gunicorn)
	addIf(a.cores > 0, "nginx", a.nginx)
	addIf(a.cpuLimited, "Go", a.goThreads)
	addIf(a.memory > 0, "Go", a.goHeap)
	addIf(a.memory > 0, "JVM", a.jvmHeap)
	addIf(a.memory > 0, "Node", a.nodeHeap)
	return all
}

func (a allowance) gunicorn() (setting, why string) {
	workers, why := parallelFor(settings.Workers, a.cores), "2 per core, plus 1"
	if a.cores < 0.5 {
		why = "1 spare for a slow request"
	}
	if fit := max(int64(a.memory/leastPerWorker), 1); a.memory > 0 && fit < workers {
		workers, why = fit, "memory allows no more"
	}
	if a.memory > 0 && workers > 1 {
		why += "; " + bytes(a.memory/quantity.Bytes(workers)) + " each"
	}
	return fmt.Sprint("--workers ", workers), why
}

func (a allowance) nginx() (setting, why string) {
	return fmt.Sprintf("worker_processes %.0f", math.Ceil(a.cores)), "1 per core; auto counts the whole node"
}

func (a allowance) goThreads() (setting, why string) {
	threads, unset := parallelFor(settings.GoThreads, a.cores), "every CPU"
	if a.visible > 0 {
		threads, unset = min(threads, int64(a.visible)), strconv.Itoa(a.visible)
	}
	return settings.Setting{Kind: settings.GoThreads, Value: threads}.String(), "as Go 1.25 picks; older Go takes " + unset
}

func (a allowance) goHeap() (setting, why string) {
	return heapFor(settings.GoHeap, a.memory).String(), fmt.Sprintf("90%% of %s; Go reads no memory limit", bytes(a.memory))
}

func (a allowance) jvmHeap() (setting, why string) {
	heap, unset := heapFor(settings.JVMHeap, a.memory), "node/4"
	if a.memoryLimited {
		unset = bytes(min(max(a.memory/4, 126*mebibyte), a.memory/2))
	}
	return heap.String(), fmt.Sprintf("leaves %s off-heap; default %s", bytes(a.memory-heap.Heap(a.memory)), unset)
}

// nodeHeap allows for a process on each whole core, since one keeps no more than a core busy.
func (a allowance) nodeHeap() (setting, why string) {
	processes := max(min(quantity.Bytes(a.cores), a.memory/(2*leastPerWorker)), 1)
	if why = "75% of " + bytes(a.memory) + ", in 1 process"; processes > 1 {
		why = fmt.Sprintf("75%% of %s, in each of %d processes", bytes(a.memory/processes), processes)
	}
	return heapFor(settings.NodeHeap, a.memory/processes).String(), why
}
