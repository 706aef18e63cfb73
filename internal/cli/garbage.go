package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// paceCollector lets a small heap triple between collections. A large one grows to memoryBudget, and one
// that nearly fills that by itself grows by two fifths.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
})

// memoryBudget leaves the program's own code and a collection's overshoot their part of a gibibyte.
const memoryBudget = 970 << 20

// reserved is what useHugePages has allocated. Only pace uses it, and no two of its runs overlap.
var reserved int64

// pace runs again after each collection.
func pace(struct{}) {
	live, percent := measure("/gc/heap/live:bytes"), -1
	if live > 16<<20 && reserved == 0 {
		reserved = useHugePages(memoryBudget)
	}
	// While most of a large input is kept, a collection costs much and frees little.
	if live < 32<<20 || live < (measure("/gc/heap/allocs:bytes")-reserved)/2 {
		percent = max(200, int(slack.Load()*100/max(live, 1)))
	}
	debug.SetGCPercent(percent)
	// The limit also counts the runtime's own memory and the gaps between objects. Too near it, collections never stop.
	overhead := measure("/memory/classes/total:bytes") - measure("/memory/classes/heap/released:bytes") -
		measure("/memory/classes/heap/free:bytes") - measure("/memory/classes/heap/objects:bytes")
	debug.SetMemoryLimit(max(memoryBudget, overhead+live*7/5))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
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
