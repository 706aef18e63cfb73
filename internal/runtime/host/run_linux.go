package host

import (
	"fmt"
	"time"

	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/record"
)

// process is a load generator or an image's program.
type process interface {
	// start returns once the program is running in its cgroup.
	start() error
	wait() (exitCode int, err error)
	signal(kill bool)
}

// run is one container from a start to the exit that follows, in a cgroup of its own.
type run struct {
	id        string
	pod       *pod
	container *engine.Container
	group     *cgroup.Group
	process   process
	// stops takes grace periods. done is closed at the exit.
	stops chan time.Duration
	done  chan struct{}

	// The rest belongs to the engine's goroutine.
	running, stopped bool
	// began is on the run's clock.
	began time.Duration
	// last is the reading that was last Recorded, and window the one that Now.Cores counts from.
	last, window reading
	// sawKills counts the OOM kills at the last sample, and oomKills those that the container survived.
	sawKills, oomKills int64
	// groupKilled is set once podfit has done the work of memory.oom.group.
	groupKilled bool
	trace       *record.Trace
	meter       *record.Meter
	// sizesHeap is set for a program that sizes its heap from its memory limit.
	sizesHeap bool
}

// reading is a cgroup's CPU counters at a moment of the run.
type reading struct {
	at time.Duration
	cgroup.CPU
}

// report is news from a run's goroutine.
type report struct {
	run  *run
	kind engine.ChangeKind
	// reading is only a time in the report of an exit.
	reading  reading
	exitCode int
	// failure says why the container did not start. A fault ends the whole run.
	failure, fault error
}

// startErrorCode is the exit code that the kubelet shows for a container that could not be started.
const startErrorCode = 128

func (h *host) Start(c *engine.Container) error {
	h.serial++
	r := &run{
		id: fmt.Sprint(c.Spec.Name, "-", h.serial), pod: h.pod(c.Pod), container: c,
		stops: make(chan time.Duration, 8), done: make(chan struct{}),
	}
	var err error
	if r.group, err = r.pod.group.Child(r.id, limitsOf(c.Cgroup)); err != nil {
		return fmt.Errorf("making the cgroup of container %s of pod %s: %w", c.Spec.Name, c.Pod.Key(), err)
	}
	if score := shiftOOMScore(c.OOMScoreAdj, h.oomFloor); c.Source == engine.Written {
		r.process, err = r.generator(h.now(), score)
	} else {
		r.process, err = h.imageProcess(r, score)
	}
	if err != nil {
		return err
	}
	if err := r.pin(); err != nil {
		return err
	}
	r.pod.runs[c.Index] = r
	go h.supervise(r)
	return nil
}

// SetLoad makes the host an engine.Balancer.
func (h *host) SetLoad(p *engine.Pod, ready int) {
	own := h.pod(p)
	own.ready = ready
	for _, r := range own.runs {
		if r == nil {
			continue
		}
		if g, ok := r.process.(*generator); ok {
			g.setLoad(loadOf(r.container.Usage, ready))
		}
	}
}

// pin does what the node's own cpuset does not.
func (r *run) pin() error {
	if n := r.pod.node; n.Kubelet.StaticCPUs || !r.group.PinsNewcomers() {
		return r.group.Pin(n.cpusFor(r.container))
	}
	return nil
}

func (h *host) Stop(c *engine.Container, grace time.Duration) error {
	if r := h.pod(c.Pod).runs[c.Index]; r != nil {
		r.stopped = true
		r.stop(grace)
	}
	return nil
}

func (r *run) stop(grace time.Duration) {
	select {
	case r.stops <- grace:
	case <-r.done:
	}
}

// supervise is a run's goroutine.
func (h *host) supervise(r *run) {
	send := func(news report) {
		news.run, news.reading.at = r, h.now()
		select {
		case h.reports <- news:
		case <-h.closing:
		}
	}
	if err := r.process.start(); err != nil {
		close(r.done)
		send(report{kind: engine.Exited, exitCode: startErrorCode, failure: err})
		return
	}
	// What the runtime used in starting the container is not the program's.
	cpu, err := r.group.CPU()
	send(report{kind: engine.Started, reading: reading{CPU: cpu}, fault: err})
	go r.relayStops()
	code, err := r.process.wait()
	close(r.done)
	send(report{kind: engine.Exited, exitCode: code, fault: err})
}

// relayStops signals once, and kills at the end of the shortest grace period given.
func (r *run) relayStops() {
	asked := false
	for {
		select {
		case <-r.done:
			return
		case grace := <-r.stops:
			if !asked && grace > 0 {
				r.process.signal(false)
			}
			asked = true
			kill := time.AfterFunc(grace, func() { r.process.signal(true) })
			defer kill.Stop()
		}
	}
}
