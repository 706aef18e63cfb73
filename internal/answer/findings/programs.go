package findings

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/settings"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/workload"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// programs holds each container's own settings against what the node will give it.
func (a *adviser) programs(s *subject) {
	for i, c := range object.Containers(s.Spec) {
		found := settings.Read(c)
		for _, setting := range found {
			g := a.Kubelet.ContainerCgroup(s.Shape, c)
			r, ok := heapOverLimit(c.Name, setting, g.Memory)
			if setting.Parallel() {
				r, ok = workersOverLimit(c.Name, setting, g, a.coresUnder(s))
			}
			if ok {
				r.field = object.ContainerField(s.Spec, i) + "." + setting.Field
				a.say(s, r)
			}
		}
		a.gpus(s, i, c, found)
	}
}

func heapOverLimit(container string, setting settings.Setting, limit quantity.Bytes) (remark, bool) {
	heap := setting.Heap(limit)
	// GOMEMLIMIT covers nearly all of a Go program, so it may equal the limit.
	if limit < leastMemory || heap < limit || heap == limit && setting.Kind == settings.GoHeap {
		return remark{}, false
	}
	r := remark{id: HeapOverLimit, severity: diag.Critical, fix: fmt.Sprintf("set %s, or raise the limit to %s", heapFor(setting.Kind, limit), limitFor(setting.Kind, heap))}
	r.message = fmt.Sprintf("%s lets the heap of container %s grow %s past its memory limit of %s; it is OOM-killed before the heap is full",
		setting, container, bytes(heap-limit), limit)
	if heap == limit {
		r.severity = diag.Warning
		r.message = fmt.Sprintf("%s gives the heap of container %s its whole memory limit of %s; stacks, code and buffers come on top, so it is OOM-killed before the heap is full",
			setting, container, limit)
	}
	if setting.Kind == settings.JVMHeapPercent {
		r.fix = fmt.Sprint("set ", heapFor(setting.Kind, limit))
	}
	return r, true
}

// coresUnder returns the CPUs of a node that runs the subject, or 0.
func (a *adviser) coresUnder(s *subject) int {
	if pod := s.first(cluster.Scheduled); pod != nil && pod.Node != nil {
		return a.Kubelet.On(pod.Node).Cores()
	}
	return 0
}

// workersOverLimit lets pass the usual advice of twice the cores and one, and up to four for each core.
func workersOverLimit(container string, setting settings.Setting, g kubelet.Cgroup, nodeCores int) (remark, bool) {
	workers, cores := float64(setting.Value), g.Cores()
	if workers <= max(4*cores, 2*math.Ceil(cores)+1) {
		return remark{}, false
	}
	limit := quantity.MilliCPU(math.Round(cores * 1000))
	message := fmt.Sprintf("container %s has %s under a cpu limit of %s, %dm each", container, setting, limit, int64(limit)/setting.Value)
	if nodeCores > 0 {
		workers = min(workers, float64(nodeCores))
	}
	if workers > cores {
		runs := g.Burn(workers)
		message += fmt.Sprintf("; when all are busy they run for %s and stall for %s of every %s", Millis(runs), Millis(g.Period-runs), Millis(g.Period))
	}
	fewer := settings.Setting{Kind: setting.Kind, Value: parallelFor(setting.Kind, cores)}
	return remark{id: WorkersOverLimit, severity: diag.Warning, message: message, fix: fmt.Sprintf("use %s, or raise the limit", fewer)}, true
}

// Millis writes a short time, such as 20 ms or 12.5 ms.
func Millis(d time.Duration) string {
	return fmt.Sprintf("%g ms", float64(d.Microseconds())/1000)
}

// emptyDirs stays quiet about a volume with no sizeLimit, which promises nothing.
func (a *adviser) emptyDirs(s *subject) {
	for i, v := range s.Spec.Volumes {
		if v.EmptyDir == nil || v.EmptyDir.Medium != corev1.StorageMediumMemory || v.EmptyDir.SizeLimit == nil {
			continue
		}
		size := quantity.BytesOf(*v.EmptyDir.SizeLimit)
		writer, limit := a.roomiestWriter(s, v.Name)
		if limit < leastMemory || size <= limit {
			continue
		}
		a.say(s, remark{
			EmptyDirOverLimit, diag.Warning, fmt.Sprintf(".volumes[%d].emptyDir.sizeLimit", i),
			fmt.Sprintf("emptyDir %s may hold %s, but its files count as memory: container %s is OOM-killed once they and its processes reach %s",
				v.Name, size, writer, limit),
			fmt.Sprintf("raise the memory limit to %s, lower sizeLimit, or drop medium: Memory to use the disk", limit+size),
		})
	}
}

// roomiestWriter finds the container with the highest memory limit among those that mount a volume. The limit is 0 if one has none.
func (a *adviser) roomiestWriter(s *subject, volume string) (name string, limit quantity.Bytes) {
	for _, c := range object.Containers(s.Spec) {
		if !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !m.ReadOnly }) {
			continue
		}
		own := a.Kubelet.ContainerCgroup(s.Shape, c).Memory
		if own == 0 {
			return "", 0
		}
		if own > limit {
			name, limit = c.Name, own
		}
	}
	return name, limit
}

const gpu corev1.ResourceName = "nvidia.com/gpu"

// exposure is something that overrides the device plugin's choice of GPUs.
type exposure struct {
	gpus              int64
	field, cause, fix string
}

func exposureOf(c *corev1.Container, found settings.Settings) (exposure, bool) {
	visible, set := found.Get(settings.VisibleGPUs)
	_, given := c.Resources.Limits[gpu]
	switch {
	case c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged:
		return exposure{settings.AllGPUs, "securityContext.privileged", "it is privileged", "drop privileged, and add only the capabilities that it needs"}, true
	case set && given:
		return exposure{visible.Value, visible.Field, "its env sets NVIDIA_VISIBLE_DEVICES", "remove the variable; the device plugin sets it"}, true
	case set:
		return exposure{visible.Value, visible.Field, "its env sets NVIDIA_VISIBLE_DEVICES", "remove the variable, and set a limit of " + string(gpu)}, true
	case !given && (strings.Contains(c.Image, "nvidia/cuda") || strings.HasPrefix(c.Image, "nvcr.io/nvidia/")):
		return exposure{
			settings.AllGPUs, "image", "NVIDIA's images set NVIDIA_VISIBLE_DEVICES=all",
			"set a limit of " + string(gpu) + ", or NVIDIA_VISIBLE_DEVICES=none if it needs no GPU",
		}, true
	}
	return exposure{}, false
}

func (a *adviser) gpus(s *subject, i int, c *corev1.Container, found settings.Settings) {
	e, exposed := exposureOf(c, found)
	// Device plugins and exporters are meant to see every GPU, and other agents and set-up steps use none.
	agent := s.workload != nil && s.workload.Kind == workload.DaemonSet || s.Namespace == metav1.NamespaceSystem || object.RunsOnce(s.Spec, i)
	if !exposed || agent && s.Load.Requests.Get(gpu) == 0 {
		return
	}
	var onNode int64
	for _, pod := range s.pods {
		if n := pod.Host(); n != nil {
			onNode = max(onNode, n.Allocatable.Get(gpu))
		}
	}
	if given, seen := int64(quantity.BytesOf(c.Resources.Limits[gpu])), min(e.gpus, onNode); seen > given {
		a.say(s, remark{
			ExtraGPUs, diag.Warning, object.ContainerField(s.Spec, i) + "." + e.field,
			fmt.Sprintf("container %s is given %s but sees %d on its node, because %s; it can take memory and time from other pods' GPUs",
				c.Name, phrase.Count(int(given), "GPU"), seen, e.cause), e.fix,
		})
	}
}
