package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// paceCollector lets a small heap triple between collections. None grows past memoryBudget, but one
// that nearly fills that by itself grows by two fifths.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
})

// memoryBudget leaves the program's own code and a collection's overshoot their part of a gibibyte.
// A heap that was never collected has no gaps, and may take firstBudget.
const memoryBudget, firstBudget = 940 << 20, 964 << 20

// reserved is what useHugePages has allocated. Only pace uses it, and no two of its runs overlap.
var reserved int64

// pace runs again after each collection.
func pace(struct{}) {
	live := measure("/gc/heap/live:bytes")
	if live > 16<<20 && reserved == 0 {
		reserved = useHugePages(firstBudget)
	}
	// The limit also counts the runtime's own memory and the gaps between objects. Too near it, collections never stop.
	overhead := measure("/memory/classes/total:bytes") - measure("/memory/classes/heap/released:bytes") -
		measure("/memory/classes/heap/free:bytes") - measure("/memory/classes/heap/objects:bytes")
	percent, limit := max(200, int(slack.Load()*100/max(live, 1))), max(memoryBudget, overhead+live*7/5)
	if loading.Load() && live > 32<<20 && live > (measure("/gc/heap/allocs:bytes")-reserved)/2 {
		percent, limit = -1, max(limit, firstBudget)
	}
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

var loading atomic.Bool

// keepInput is for reading files. While most of a large input is kept, a collection costs much and frees little.
// The next then comes when the heap is four times what it is once they are read.
func keepInput() (done func()) {
	loading.Store(true)
	return func() {
		loading.Store(false)
		if measure("/gc/gogc:percent") < 0 && os.Getenv("GOGC") == "" {
			debug.SetGCPercent(int(400 * measure("/memory/classes/heap/objects:bytes") / measure("/gc/heap/live:bytes")))
		}
	}
}

func measure(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// slack is how many bytes of garbage may gather, however small the heap.
var slack atomic.Int64

// collectSeldom is for a search that makes and drops plan after plan. With a small heap the collector would run for nearly each.
func collectSeldom() (done func()) {
	slack.Store(256 << 20)
	return func() { slack.Store(0) }
}
