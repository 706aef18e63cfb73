package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/plan"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/bundle"
	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/keeper"
)

// host is the Runtime. Only the engine's goroutine touches it; each container's own sends it reports.
type host struct {
	Options
	tree    *cgroup.Tree
	cpus    cpuPool
	images  *images
	data    *bundle.Data
	demands *engine.Demands
	redact  bundle.Redactor
	// network is nil unless pods share this machine's.
	network     *bundle.HostNetwork
	oomFloor    int
	offeredLogs bool

	nodes  []*node
	serial int

	start        time.Time
	ticksAtStart map[int]ticks
	nextSample   time.Duration
	reports      chan report
	// closing ends the sending of reports.
	closing chan struct{}
}

// Open readies this machine to run a plan's pods. It refuses what cannot be run
// safely before it changes anything, and has the images at hand before the clock starts.
func Open(ctx context.Context, m Machine, preview *plan.Plan, opts Options) (Runtime, error) {
	defer shedCode()
	demands, err := engine.MatchUsage(preview)
	if err != nil {
		return nil, err
	}
	h := &host{
		Options: opts, cpus: cpuPool{left: slices.Clone(m.CPUs)}, data: bundle.NewData(preview.Set), demands: demands,
		reports: make(chan report, 256), closing: make(chan struct{}),
	}
	h.redact, h.images = h.data.Redactor(), &images{ctx: ctx, Options: &h.Options}
	if opts.HostNetwork {
		// A machine without one of these has the defaults, and so do its pods.
		hosts, _ := os.ReadFile("/etc/hosts")
		resolv, _ := os.ReadFile("/etc/resolv.conf")
		h.network = &bundle.HostNetwork{Hosts: hosts, ResolvConf: resolv}
	}
	samples := h.oneOfEach(preview.Cluster.Pods)
	if err := h.checkAll(samples).With(m.Fits(preview.Cluster.Nodes)).Err(); err != nil {
		return nil, err
	}
	if h.tree, err = cgroup.Open(); err != nil {
		return nil, err
	}
	if err := h.prepare(samples); err != nil {
		return nil, errors.Join(err, h.Close(nil))
	}
	h.start, h.ticksAtStart = time.Now(), readTicks()
	return h, nil
}

func (h *host) prepare(samples []template) (err error) {
	if h.oomFloor, err = lowestOOMScore(); err != nil {
		return err
	}
	if h.oomFloor > kubelet.GuaranteedOOMScoreAdj {
		h.Note(fmt.Sprintf("this machine allows no oom_score_adj below %d, so the scores are shifted to start there, in the same order", h.oomFloor))
	}
	if err := keeper.Sweep(filepath.Join(h.CacheDir, "runs")); err != nil {
		return fmt.Errorf("removing the files of an earlier run: %w", err)
	}
	return h.fetchAll(samples)
}

func (h *host) Close(hurry <-chan struct{}) error {
	close(h.closing)
	h.noteRivals()
	var stopping sync.WaitGroup
	for _, n := range h.nodes {
		for _, p := range n.pods {
			stopping.Go(p.stop)
		}
	}
	stopped := make(chan struct{})
	go func() { stopping.Wait(); close(stopped) }()
	slow := time.AfterFunc(time.Second, func() { h.Note("pods have their grace period to stop; Ctrl-C kills them now") })
	select {
	case <-stopped:
	case <-hurry: // closing the keeper and the tree kills all that is left, even what is still starting
	}
	slow.Stop()
	h.cpus.release()
	return errors.Join(h.images.close(), h.tree.Close())
}

// stop ends a pod as the kubelet does: sidecars last, in reverse order, all within one grace period.
func (p *pod) stop() {
	grace := kubelet.Grace(p.Shape.Spec)
	deadline := time.Now().Add(grace)
	var others, sidecars []*run
	for _, r := range slices.Backward(p.runs) {
		if r != nil && r.container.Role == engine.Sidecar {
			sidecars = append(sidecars, r)
		} else if r != nil {
			others = append(others, r)
			r.stop(grace)
		}
	}
	for _, r := range others {
		<-r.done
	}
	for _, r := range sidecars {
		r.stop(time.Until(deadline))
		<-r.done
	}
}
