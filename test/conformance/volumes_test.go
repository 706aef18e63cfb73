//go:build servers

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// delayedClaim starts the name of a claim that is provisioned for its first pod.
const delayedClaim = "delayed-"

// TestVolumes covers the node affinity and zones of bound volumes, claims that
// one pod alone may use, and claims that are unbound or missing.
func TestVolumes(t *testing.T) {
	eachRound(t, func(r *round) {
		nodes := r.nodes(r.between(3, 7))
		r.load(r.runtimeClass())
		r.load(objects(nodes)...)
		var claims []string
		for i := range 6 {
			volume, claim := r.boundVolume(fmt.Sprint("data-", i))
			r.load(volume, claim)
			claims = append(claims, claim.Name)
		}
		for _, pod := range r.residents(nodes, 3, 5) {
			r.load(mount(pod, pick(r.generator, claims...)))
		}
		// In a file, an unbound claim is one that has yet to be provisioned.
		// Only in a dump is it known to be stuck.
		if r.chance(0.5) {
			r.load(r.claim("stuck", "ReadWriteOnce", `storageClassName: ""`))
			claims = append(claims, "stuck")
		}
		r.load(r.delayedClass(), r.claim(delayedClaim+"0", "ReadWriteOnce", `storageClassName: delayed`))
		if slices.Contains(claims, "stuck") {
			r.useDump()
		}
		r.startScheduler(nil)
		for range probesPerRound {
			pod := mount(r.pod(8), pick(r.generator, claims...))
			if r.chance(0.3) {
				mount(pod, pick(r.generator, claims...))
			}
			r.nodeRules(&pod.Spec, 0.15)
			r.probe(pod, r.try(pod))
		}
		// This one comes last, as it waits for a provisioner for ever.
		pod := mount(r.pod(8), delayedClaim+"0")
		r.probe(pod, r.schedule(pod))
	})
}

func mount(pod *corev1.Pod, claim string) *corev1.Pod {
	pod.Spec.Volumes = append(pod.Spec.Volumes,
		parse[corev1.Volume](`{name: volume-%d, persistentVolumeClaim: {claimName: %s}}`, len(pod.Spec.Volumes), claim))
	return pod
}

func waitsForVolume(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && strings.HasPrefix(v.PersistentVolumeClaim.ClaimName, delayedClaim)
	})
}

func (g *generator) claim(name, mode, fields string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: g.meta(name), Spec: parse[corev1.PersistentVolumeClaimSpec](
		`{accessModes: [%s], resources: {requests: {storage: 1Gi}}, %s}`, mode, fields)}
}

func (g *generator) boundVolume(name string) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	mode := pick(g, "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")
	volume := parse[*corev1.PersistentVolume](`
metadata: {name: %[1]s}
spec: {capacity: {storage: 1Gi}, accessModes: [%s], csi: {driver: disk.example.com, volumeHandle: %[1]s}, claimRef: {namespace: %[3]s, name: %[1]s}}
status: {phase: Bound}`, name, mode, g.home)
	pinned := func(key, value string) string {
		return `spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: ` + key + `, operator: In, values: [` + value + `]}]}]}}}`
	}
	overlay(volume, pick(g, `{}`,
		pinned(corev1.LabelTopologyZone, pick(g, zones...)),
		pinned(corev1.LabelHostname, fmt.Sprint("node-", g.IntN(5))),
		`metadata: {labels: {topology.kubernetes.io/zone: `+pick(g, "east", "west__north")+`}}`,
		`metadata: {labels: {failure-domain.beta.kubernetes.io/zone: west}}`,
		`metadata: {labels: {topology.kubernetes.io/region: far}}`))
	claim := g.claim(name, mode, `storageClassName: "", volumeName: `+name)
	overlay(claim, `{metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, status: {phase: Bound}}`)
	return volume, claim
}

func (g *generator) delayedClass() *storagev1.StorageClass {
	return parse[*storagev1.StorageClass](`{metadata: {name: delayed}, volumeBindingMode: WaitForFirstConsumer, %s}`, pick(g,
		`provisioner: disk.example.com`,
		`provisioner: disk.example.com, allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [east, north]}]}]`))
}
