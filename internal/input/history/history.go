// Package history turns what cAdvisor reported to Prometheus into Usage objects,
// one for each container of each workload. It follows a workload across
// rollouts, keeps its replicas apart, and marks where a limit or a gap
// hid the demand. It gives the whole period or an error.
package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
)

// Options say which history to read.
type Options struct {
	Since time.Duration
	Until time.Time
	// Namespace narrows the history to one namespace.
	Namespace string
	// Progress, if set, is called before each namespace.
	Progress func(done, total int)
}

// Result is the history of a cluster's workloads.
type Result struct {
	Usages []*usage.Usage
	Start  time.Time
	Step   time.Duration
	// Silent counts the containers that have no history.
	Silent int
	// Strays counts the pods with history that belong to no workload that exists now.
	Strays int
}

// Read fetches the history of the workloads and pods in set.
func (c *Client) Read(ctx context.Context, set *object.Set, opts Options) (*Result, error) {
	if _, err := c.queryRange(ctx, "vector(1)", promv1.Range{Start: opts.Until, End: opts.Until, Step: time.Minute}, pingTimeout); err != nil {
		return nil, err
	}
	byNamespace := ownersOf(set)
	maps.DeleteFunc(byNamespace, func(name string, _ *owners) bool { return opts.Namespace != "" && name != opts.Namespace })
	if len(byNamespace) == 0 {
		return nil, fmt.Errorf("there is no workload in %s to read the history of", cmp.Or(opts.Namespace, "the cluster"))
	}
	containers := 0
	for _, o := range byNamespace {
		containers += o.size()
	}
	r := &reader{Client: c, grid: gridFor(opts.Since, opts.Until, containers), cluster: model.LabelSet{}}
	r.result, r.firstPoint = &Result{Start: r.start, Step: r.step}, r.points
	for i, name := range slices.Sorted(maps.Keys(byNamespace)) {
		if opts.Progress != nil {
			opts.Progress(i, len(byNamespace))
		}
		if err := r.readNamespace(ctx, name, byNamespace[name]); err != nil {
			return nil, err
		}
	}
	if len(r.result.Usages) == 0 {
		return nil, fmt.Errorf("%s has no container_memory_working_set_bytes for these workloads in the last %s;"+
			" check that it scrapes this cluster's cAdvisor, and any --prometheus-match", c.address, usage.Duration(opts.Since))
	}
	r.result.skip(time.Duration(r.firstPoint) * r.step)
	return r.result, nil
}

// gridFor picks the finest step at which the download stays within a budget.
func gridFor(since time.Duration, until time.Time, containers int) grid {
	const mostInAll, mostInSeries = 10_000_000, 50_000
	points := min(mostInAll/max(containers, 1), mostInSeries)
	step := (since/time.Duration(max(points, 1)) + time.Minute).Truncate(time.Minute)
	// Query caches move a start to a multiple of the step since 1970.
	from := until.Add(-since).Unix()
	start := time.Unix(from-from%int64(step.Seconds()), 0).UTC()
	g := grid{start: start, step: step}
	g.points = g.index(until) + 1
	return g
}

// reader is one Read in progress.
type reader struct {
	*Client
	grid
	result *Result
	// firstPoint is the earliest at which any container was measured.
	firstPoint int
	// cluster has the labels that name a cluster, as the series so far have them.
	cluster model.LabelSet
}

func (r *reader) readNamespace(ctx context.Context, namespace string, o *owners) error {
	seen, err := r.survey(ctx, namespace)
	if err != nil {
		return err
	}
	scrape := seen.scrape
	if seen.hasLimits {
		o.forgetLimits()
	}
	// Prometheus refuses more than 11,000 points a series, and a reply should stay near a million in all.
	chunk := min(max(1_000_000/o.size(), 1), 10_000)
	f := fetcher{Client: r.Client, grid: r.grid, namespace: namespace, window: max(r.step+scrape, 4*scrape), chunk: chunk}
	strays, throttled, killed := map[string]bool{}, false, false
	// A kill shows in each step whose window holds it.
	perStep := float64(f.step) / float64(f.window)
	for _, measure := range []struct {
		query string
		// needed is nil for a query that is always asked.
		needed *bool
		take   func(c *container, pod string, i int, value float64)
	}{
		{memoryQuery, nil, (*container).takeMemory},
		{cpuQuery, nil, func(c *container, pod string, i int, cores float64) { c.takeCPU(pod, i, int(f.window/f.step), cores) }},
		{throttledQuery, nil, func(c *container, _ string, i int, share float64) {
			c.throttled.raise(i, share)
			throttled = true
		}},
		{oomQuery, nil, func(c *container, pod string, i int, kills float64) {
			c.takeKill(kill{pod: pod, point: i, count: kills * perStep})
			killed = true
		}},
		{throttledLimitQuery, &throttled, func(c *container, _ string, i int, cores float64) { c.cpuLimits.raise(i, 1000*cores) }},
		{oomLimitQuery, &killed, (*container).takeKillLimit},
		{atLimitQuery, &seen.hasLimits, func(c *container, _ string, i int, bytes float64) { c.reached.raise(i, bytes) }},
	} {
		if measure.needed != nil && !*measure.needed {
			continue
		}
		err := f.fetch(ctx, measure.query, func(series *model.SampleStream) error {
			pod := string(series.Metric["pod"])
			t := o.of(pod)
			if t == nil {
				strays[pod] = true
			} else if c := t.container(string(series.Metric["container"])); c != nil {
				r.eachValue(series, func(i int, value float64) { measure.take(c, pod, i, value) })
			}
			return r.checkCluster(series.Metric)
		})
		if err != nil {
			return err
		}
	}
	r.result.Strays += len(strays)
	r.markKills(o, 2*f.window)
	r.collect(o, scrape)
	return nil
}

// eachValue skips what no container can have used, NaN included.
func (r *reader) eachValue(series *model.SampleStream, visit func(i int, value float64)) {
	for _, v := range series.Values {
		if i := r.index(v.Timestamp.Time()); i >= 0 && i < r.points && v.Value >= 0 && v.Value < 1<<50 {
			visit(i, float64(v.Value))
		}
	}
}

// markKills adds the OOM kills that the pods' own status remembers, unless a series showed one within some time.
func (r *reader) markKills(o *owners, within time.Duration) {
	for _, p := range o.pods {
		if p.Status == nil {
			continue
		}
		for _, s := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
			end, c := cmp.Or(s.State.Terminated, s.LastTerminationState.Terminated), o.of(p.Ref.Name).container(s.Name)
			if end == nil || end.Reason != "OOMKilled" || c == nil {
				continue
			}
			i := r.index(end.FinishedAt.Time)
			known := slices.ContainsFunc(c.kills, func(k kill) bool { return k.pod == p.Ref.Name && (r.offset(k.point)-r.offset(i)).Abs() <= within })
			if i >= 0 && i < r.points && !known {
				c.takeKill(kill{p.Ref.Name, i, 1, memoryLimitOf(p.Template.Spec, s.Name)})
			}
		}
	}
}

func (r *reader) collect(o *owners, scrape time.Duration) {
	for _, t := range o.targets {
		for _, c := range t.containers {
			for _, ran := range c.all {
				r.firstPoint = min(r.firstPoint, ran.first)
			}
			if u := c.usage(t.ref, r.grid, scrape); u != nil {
				r.result.Usages = append(r.result.Usages, u)
			} else if !c.init { // most init containers end between two scrapes
				r.result.Silent++
			}
			*c = container{} // a namespace's tracks are large, and done with
		}
	}
}
