package engine

import (
	"container/heap"
	"time"

	"podfit/internal/input/usage"
)

// timers is a heap of things to do, by time and then in the order they were set.
type timers struct {
	due []timer
	set int
}

type timer struct {
	at    time.Duration
	order int
	do    func()
}

func (e *engine) at(when time.Duration, do func()) {
	if e.opts.For == 0 || when < e.opts.For {
		e.timers.set++
		heap.Push(&e.timers, timer{when, e.timers.set, do})
	}
}

func (e *engine) after(wait time.Duration, do func()) { e.at(e.now+wait, do) }

// fire does what is due by now.
func (t *timers) fire(now time.Duration) {
	for t.next() <= now {
		heap.Pop(t).(timer).do()
	}
}

func (t *timers) next() time.Duration {
	if len(t.due) == 0 {
		return usage.Forever
	}
	return t.due[0].at
}

func (t *timers) Len() int      { return len(t.due) }
func (t *timers) Swap(i, j int) { t.due[i], t.due[j] = t.due[j], t.due[i] }
func (t *timers) Push(x any)    { t.due = append(t.due, x.(timer)) }

func (t *timers) Less(i, j int) bool {
	a, b := &t.due[i], &t.due[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (t *timers) Pop() any {
	last := t.due[len(t.due)-1]
	t.due[len(t.due)-1], t.due = timer{}, t.due[:len(t.due)-1]
	return last
}

// secondsOf converts a field in seconds. One too long to add up is longer than any run.
func secondsOf[T int32 | int64](seconds T) time.Duration {
	return time.Duration(min(max(int64(seconds), 0), int64(2*usage.MaxDuration/time.Second))) * time.Second
}
