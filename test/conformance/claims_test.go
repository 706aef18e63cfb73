//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/test/answer"
	"podfit/test/controlplane"
)

const acceleratorDriver, linkDriver = "accel.example.com", "link.example.com"

// TestClaims covers resource claims. Every pod that finds a node stays, so the devices run out. podfit gets either
// the cluster's own allocations, or else the earlier pods as files, and must then have chosen the same devices.
func TestClaims(t *testing.T) {
	if minor < 34 {
		t.Skip("resource claims are off before 1.34")
	}
	eachRound(t, func(r *round) {
		defer r.clearDeviceClaims()
		nodes := r.nodes(r.between(2, 5))
		r.load(r.runtimeClass())
		r.load(objects(nodes)...)
		r.load(r.deviceClasses()...)
		r.load(r.deviceSlices(nodes)...)
		r.startScheduler(nil)
		fixed, dump := r.input, r.chance(0.5)
		var claims []string
		for range probesPerRound {
			pod := r.pod(5)
			r.nodeRules(&pod.Spec, 0.1)
			for range pick(r.generator, 1, 1, 1, 2, 0) {
				name := fmt.Sprint("claim-", len(claims))
				if len(claims) > 0 && r.chance(0.2) {
					name = pick(r.generator, claims...)
				} else {
					r.load(r.deviceClaim(name))
					claims = append(claims, name)
				}
				pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims,
					corev1.PodResourceClaim{Name: fmt.Sprint("entry-", len(pod.Spec.ResourceClaims)), ResourceClaimName: &name})
			}
			if len(pod.Spec.ResourceClaims) == 0 {
				c := &pod.Spec.Containers[0]
				overlay(c, fmt.Sprintf(`resources: {requests: {%s: %d}, limits: {%[1]s: %[2]d}}`, gpu, r.between(1, 2)))
			}
			verdict := r.schedule(pod)
			r.probeClaims(pod, verdict)
			switch {
			case strings.Contains(verdict.Message, "PreBind"):
				return // it leaves its claims allocated, and no controller is running to free them
			case verdict.Status != answer.Scheduled:
				r.forget(pod)
			case dump:
				r.input = fixed
				r.input = r.inputWith(slices.Concat(objects(r.pods()), objects(r.deviceClaims()))...)
			default:
				r.input = r.inputWith(tiedTo(pod, verdict.Node))
			}
		}
	})
}

// errorDetails are what later releases add to a selector's error: advice, and a device of whichever node failed first.
// The words for a claim that is named twice differ from try to try.
var errorDetails = regexp.MustCompile(` on device [^:]+|\. consider using .*|(add (allocation and )?reservation to )?claim \S+(: ResourceClaim| got allocated).*`)

func (r *round) probeClaims(pod *corev1.Pod, want answer.Verdict) {
	if !strings.Contains(want.Message, "CEL runtime error") && !strings.Contains(want.Message, "PreBind") {
		r.probe(pod, want)
		return
	}
	r.seen["Scheduler error"]++
	want.Message = errorDetails.ReplaceAllString(want.Message, "")
	ask(r, r.inputWith(pod), []string{"explain", "pod/" + pod.Name}, func(got answer.Explanation) error {
		got.Pod.Message = errorDetails.ReplaceAllString(got.Pod.Message, "")
		return want.Compare(got)
	})
}

// tiedTo returns a pod that podfit must schedule, and can put only where Kubernetes did.
func tiedTo(pod *corev1.Pod, node string) *corev1.Pod {
	pod = pod.DeepCopy()
	overlay(&pod.Spec, `nodeSelector: {kubernetes.io/hostname: `+node+`}`)
	return pod
}

func (r *round) deviceClaims() []*resourcev1.ResourceClaim {
	claims, err := controlplane.List[resourcev1.ResourceClaim](r.t.Context(), plane.Client)
	r.must(err)
	return claims
}

// clearDeviceClaims does what the resource claim controller would.
func (r *round) clearDeviceClaims() {
	for _, claim := range r.deviceClaims() {
		r.must(plane.Do(r.t.Context(), http.MethodPatch, controlplane.URL(claim), json.RawMessage(`{"metadata": {"finalizers": null}}`), nil))
		r.must(plane.Delete(r.t.Context(), claim))
	}
}

func (g *generator) deviceClasses() []controlplane.Object {
	class := func(name, expression string) *resourcev1.DeviceClass {
		return parse[*resourcev1.DeviceClass](`{metadata: {name: %s}, spec: {selectors: [{cel: {expression: %q}}]}}`, name, expression)
	}
	accelerators := class("accelerator", fmt.Sprintf("device.driver == %q", acceleratorDriver))
	if g.chance(0.7) {
		accelerators.Spec.ExtendedResourceName = new(gpu)
	}
	return []controlplane.Object{
		accelerators, class("link", fmt.Sprintf("device.driver == %q", linkDriver)),
		class("large", fmt.Sprintf("device.driver == %q && device.attributes[%[1]q].model == 'large'", acceleratorDriver)),
	}
}

// deviceSlices gives a node one pool of each driver at most, since before 1.35 the allocator takes several in any order.
func (g *generator) deviceSlices(nodes []*corev1.Node) (all []controlplane.Object) {
	slice := func(name, driver, pool string, generation int, where string, devices int) {
		s := parse[*resourcev1.ResourceSlice](`{metadata: {name: %s}, spec: {driver: %s, pool: {name: %s, generation: %d, resourceSliceCount: 1}, %s}}`,
			name, driver, pool, generation, where)
		for i := range devices {
			s.Spec.Devices = append(s.Spec.Devices, g.device(fmt.Sprint("device-", i)))
		}
		all = append(all, s)
	}
	for _, n := range nodes {
		if g.chance(0.15) {
			continue
		}
		slice(n.Name+"-now", acceleratorDriver, n.Name, 2, "nodeName: "+n.Name, pick(g, 1, 2, 4, 4, 8))
		if g.chance(0.15) {
			slice(n.Name+"-stale", acceleratorDriver, n.Name, 1, "nodeName: "+n.Name, 8)
		}
	}
	inZone := `nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east, west]}]}]}`
	slice("links", linkDriver, "fabric", 1, pick(g, "allNodes: true", inZone), g.between(1, 4))
	return all
}

// device has some fields that a release drops unless their feature is on.
func (g *generator) device(name string) resourcev1.Device {
	d := parse[resourcev1.Device](`{name: %s, attributes: {model: {string: %s}, numa: {int: %d}, firmware: {version: %s}}, capacity: {memory: {value: %s}}}`,
		name, pick(g, "small", "large"), g.IntN(2), pick(g, "1.9.0", "1.10.2"), pick(g, "16Gi", "40Gi", "80Gi"))
	if g.chance(0.7) {
		d.Attributes["tested"] = resourcev1.DeviceAttribute{BoolValue: new(g.chance(0.7))}
	}
	if g.chance(0.1) {
		d.Taints = []resourcev1.DeviceTaint{{Key: "example.com/hot", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
	}
	if g.chance(0.1) {
		d.AllowMultipleAllocations = new(true)
	}
	return d
}

func (g *generator) deviceClaim(name string) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{ObjectMeta: g.meta(name)}
	asked := &claim.Spec.Devices
	for i := range pick(g, 1, 1, 1, 2) {
		request := resourcev1.DeviceRequest{Name: fmt.Sprint("request-", i)}
		if g.chance(0.3) {
			for j := range g.between(2, 3) {
				e := g.deviceRequest()
				// Before 1.36 the allocator mixes such an alternative up with the first, and podfit says that it cannot tell.
				if e.Count == 0 && j > 0 && minor < 36 {
					e.AllocationMode, e.Count = resourcev1.DeviceAllocationModeExactCount, 1
				}
				request.FirstAvailable = append(request.FirstAvailable, resourcev1.DeviceSubRequest{
					Name: fmt.Sprint("choice-", j), DeviceClassName: e.DeviceClassName, Selectors: e.Selectors,
					AllocationMode: e.AllocationMode, Count: e.Count, Tolerations: e.Tolerations, Capacity: e.Capacity,
				})
			}
		} else {
			request.Exactly = g.deviceRequest()
		}
		asked.Requests = append(asked.Requests, request)
	}
	if g.chance(0.2) {
		asked.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName(acceleratorDriver + "/" + pick(g, "numa", "model")))}}
	}
	return claim
}

func (g *generator) deviceRequest() *resourcev1.ExactDeviceRequest {
	e := &resourcev1.ExactDeviceRequest{DeviceClassName: pick(g, "accelerator", "accelerator", "accelerator", "large", "link"), Count: pick[int64](g, 1, 1, 1, 2, 3)}
	switch roll := g.Float64(); {
	case roll < 0.02:
		e.DeviceClassName = "absent"
	case roll < 0.1:
		e.AllocationMode, e.Count = resourcev1.DeviceAllocationModeAll, 0
	}
	if g.chance(0.35) {
		expression := pick(g, `ATTRIBUTES.model == "small"`, `ATTRIBUTES.numa == 1`, `ATTRIBUTES.firmware.isGreaterThan(semver("1.9.5"))`,
			`device.capacity[device.driver].memory.compareTo(quantity("40Gi")) >= 0`, `has(ATTRIBUTES.tested) && ATTRIBUTES.tested`,
			`ATTRIBUTES.model == "huge"`, `ATTRIBUTES.tested`)
		e.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{
			Expression: strings.ReplaceAll(expression, "ATTRIBUTES", "device.attributes[device.driver]"),
		}}}
	}
	if g.chance(0.2) {
		e.Tolerations = []resourcev1.DeviceToleration{{Key: "example.com/hot", Operator: resourcev1.DeviceTolerationOpExists}}
	}
	if g.chance(0.2) {
		e.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse(pick(g, "8Gi", "30Gi"))}}
	}
	return e
}
