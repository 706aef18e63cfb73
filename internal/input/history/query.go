package history

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// The queries. $S is the selector, $STEP the time between points, and $WINDOW
// long enough to hold several scrapes. Taking the max by container counts once
// a container that two jobs scrape, or whose old series outlives a restart.
const (
	byContainer  = "max by (cluster, pod, container) "
	memoryQuery  = byContainer + "(max_over_time(container_memory_working_set_bytes$S[$STEP]))"
	cpuQuery     = byContainer + "(sum without (cpu) (rate(container_cpu_usage_seconds_total$S[$WINDOW])))"
	scrapesQuery = "max without (pod, container, id, name, image, uid) (count_over_time(container_memory_working_set_bytes$S[$WINDOW]))"
	// Below a twentieth of the periods, throttling delays work but hides little of it.
	throttledQuery = byContainer + "(rate(container_cpu_cfs_throttled_periods_total$S[$WINDOW])" +
		" / rate(container_cpu_cfs_periods_total$S[$WINDOW])) > 0.05"
	// cAdvisor's counter often ends with the container before it is scraped, so kube-state-metrics is asked too.
	oomQuery = byContainer + "(increase(container_oom_events_total$S[$WINDOW]) > 0" +
		" or increase(kube_pod_container_status_restarts_total$S[$WINDOW]) > 0 and on (cluster, pod, container)" +
		" kube_pod_container_status_last_terminated_reason{reason=\"OOMKilled\",$M} == 1" +
		// A pod that is never restarted stays terminated. That counts for one window, as a counter's rise does.
		" or " + terminated + " == 1 unless " + terminated + " offset $WINDOW == 1)"
	terminated = `kube_pod_container_status_terminated_reason{reason="OOMKilled",$M}`

	// kube-prometheus drops cAdvisor's container_spec series, so kube-state-metrics is asked too.
	memoryLimits = byContainer + "(last_over_time(container_spec_memory_limit_bytes$S[$WINDOW]) > 0" +
		` or last_over_time(kube_pod_container_resource_limits{resource="memory",$M}[$WINDOW]))`
	cpuLimits = byContainer + "(container_spec_cpu_quota$S / container_spec_cpu_period$S > 0" +
		` or kube_pod_container_resource_limits{resource="cpu",$M})`
	// The limits are fetched only where they acted.
	throttledLimitQuery = cpuLimits + " and (" + throttledQuery + ")"
	oomLimitQuery       = memoryLimits + " and (" + oomQuery + ")"
	atLimitQuery        = memoryLimits + " <= " + memoryQuery + " / 0.98"
	// nearLimit is the part of its limit at which a container's memory counts as held back, here and in atLimitQuery.
	nearLimit = 0.98
)

// matcher is one of a list such as {cluster="prod", job=~kubelet.*}. Quotes are optional.
var matcher = regexp.MustCompile(`^\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^,"']*)\s*(?:,|$)`)

// parseMatchers writes each matcher anew, so that nothing but a matcher gets into a query.
func parseMatchers(lists []string) ([]string, error) {
	var matchers []string
	for _, list := range lists {
		rest := strings.TrimSpace(list)
		if strings.HasPrefix(rest, "{") {
			rest = strings.TrimSuffix(rest[1:], "}")
		}
		for rest != "" {
			m := matcher.FindStringSubmatch(rest)
			if m == nil {
				return nil, fmt.Errorf(`--prometheus-match %q is not a label matcher; write it like cluster=prod or 'job=~"kubelet|cadvisor"'`, list)
			}
			value, err := matcherValue(m[2], strings.TrimSpace(m[3]))
			if err != nil {
				return nil, fmt.Errorf("--prometheus-match %q: %w", list, err)
			}
			matchers, rest = append(matchers, m[1]+m[2]+strconv.Quote(value)), rest[len(m[0]):]
		}
	}
	return matchers, nil
}

func matcherValue(operator, written string) (value string, err error) {
	value = strings.Trim(written, "'")
	if strings.HasPrefix(written, `"`) {
		if value, err = strconv.Unquote(written); err != nil {
			return "", errors.New("a backslash between double quotes must be doubled")
		}
	}
	if strings.HasSuffix(operator, "~") {
		_, err = regexp.Compile(value)
	}
	return value, err
}

// grid is the times that are asked for: start + step, start + 2 steps, and so on.
// A point tells of the step that ends with it.
type grid struct {
	start  time.Time
	step   time.Duration
	points int
}

func (g grid) offset(i int) time.Duration { return time.Duration(i+1) * g.step }

func (g grid) index(t time.Time) int {
	return int(math.Ceil(float64(t.Sub(g.start))/float64(g.step))) - 1
}

// podEndings are the characters that a pod's name can end in.
const podEndings = "0123456789abcdefghijklmnopqrstuvwxyz"

// fetcher runs queries on one namespace, in pieces that the server accepts.
type fetcher struct {
	*Client
	grid
	namespace string
	window    time.Duration
	// chunk is how many points to ask for at once. It shrinks when the server refuses.
	chunk int
}

// fetch calls visit with each piece of each series, a series' pieces in order of time.
func (f fetcher) fetch(ctx context.Context, query string, visit func(*model.SampleStream) error) error {
	return f.fetchPods(ctx, query, 0, podEndings, visit)
}

// fetchPods fetches from point first on, for the pods whose names have one of the endings.
func (f fetcher) fetchPods(ctx context.Context, query string, first int, endings string, visit func(*model.SampleStream) error) error {
	// Below this many points a query, it is fewer queries to split the pods.
	const fewPoints = 32
	for first < f.points {
		count := min(f.chunk, f.points-first)
		r := promv1.Range{Start: f.start.Add(f.offset(first)), End: f.start.Add(f.offset(first + count - 1)), Step: f.step}
		matrix, err := f.queryRange(ctx, f.expand(query, endings), r, queryTimeout)
		_, tooLarge := errors.AsType[tooLargeError](err)
		switch {
		case tooLarge && count <= fewPoints && len(endings) > 1:
			half := len(endings) / 2
			if err := f.fetchPods(ctx, query, first, endings[:half], visit); err != nil {
				return err
			}
			endings = endings[half:]
		case tooLarge && count > 1:
			f.chunk = count / 2
		case err != nil:
			return err
		default:
			for _, series := range matrix {
				if err := visit(series); err != nil {
					return err
				}
			}
			first += count
		}
	}
	return nil
}

func (f fetcher) expand(query, endings string) string {
	// The pod's own cgroup has no container name, and its pause container has none or "POD".
	matchers := append([]string{"namespace=" + strconv.Quote(f.namespace), `container!=""`, `container!="POD"`}, f.matchers...)
	if endings != podEndings {
		matchers = append(matchers, `pod=~".*[`+endings+`]"`)
	}
	list := strings.Join(matchers, ",")
	return strings.NewReplacer(
		"$STEP", model.Duration(f.step).String(), "$WINDOW", model.Duration(f.window).String(), "$S", "{"+list+"}", "$M", list,
	).Replace(query)
}
