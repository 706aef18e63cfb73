package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// survey is what a few short windows across the period show of a namespace's series.
type survey struct {
	// scrape is the time between samples. A rate needs several to its window.
	scrape time.Duration
	// hasLimits says that the server knows what the memory limits were.
	hasLimits bool
}

func (r *reader) survey(ctx context.Context, namespace string) (s survey, err error) {
	const probes, window = 48, 10 * time.Minute
	every := (r.offset(r.points-1)/probes + time.Minute).Truncate(time.Minute)
	g := grid{start: r.start.Add(r.offset(r.points-1) - probes*every), step: every, points: probes}
	f := fetcher{Client: r.Client, grid: g, namespace: namespace, window: window, chunk: probes}
	var most model.SampleValue
	err = f.fetch(ctx, scrapesQuery, func(series *model.SampleStream) error {
		for _, v := range series.Values {
			most = max(most, v.Value)
		}
		return r.checkCluster(series.Metric)
	})
	if err != nil {
		return s, err
	}
	s.scrape = time.Minute // Prometheus' default
	if most >= 2 {
		s.scrape = max(window/time.Duration(most-1), time.Second).Round(time.Second)
	}
	err = f.fetch(ctx, "count("+memoryLimits+")", func(*model.SampleStream) error {
		s.hasLimits = true
		return nil
	})
	return s, err
}

// clusterLabel matches the labels by which people tell apart the clusters in one store, such as k8s_cluster_name.
var clusterLabel = regexp.MustCompile(`(?i)cluster(_?(name|id|uid))?$|^(k8s|kubernetes|env|environment|stage|site|dc|datacenter|region|tenant|tenant_id|project_id|prometheus)$`)

// checkCluster refuses to mix up workloads of the same name in several clusters.
func (r *reader) checkCluster(labels model.Metric) error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		// Nodes of one cluster may differ in such a label. A matcher on it says that the user has chosen.
		chosen := name != "cluster" && slices.ContainsFunc(r.matchers, func(m string) bool { return strings.HasPrefix(m, string(name)+"=") })
		if chosen || !clusterLabel.MatchString(string(name)) {
			continue
		}
		r.cluster[name] = cmp.Or(r.cluster[name], labels[name])
		if first := r.cluster[name]; labels[name] != first {
			return fmt.Errorf("%s holds more than one cluster (%s is %.60q and %.60q); choose one with --prometheus-match %[2]s=NAME", r.address, name, first, labels[name])
		}
	}
	return nil
}
