//go:build servers

package stories

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"podfit/test/controlplane"
)

// stage is a control plane with stand-ins for the kubelets and a volume provisioner, so that rollouts run to their end.
type stage struct {
	*controlplane.Plane
	t *testing.T
}

const (
	nodeTemplate = `
{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d, kubernetes.io/os: linux}},
 status: {capacity: {cpu: 8, memory: 32Gi, pods: 110}}}
---`
	storageClass = `
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disk.example.test, volumeBindingMode: WaitForFirstConsumer,
 metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
)

func newStage(t *testing.T) stage {
	plane := controlplane.ForTest(t, controlplane.Options{
		Scheduler: true, ServiceAccounts: true, APIServerFlags: []string{"--enable-admission-plugins=ExtendedResourceToleration"},
		Controllers: slices.Concat(controlplane.WorkloadControllers, []string{"garbagecollector", "persistentvolume-binder", "serviceaccount"}),
	})
	cluster := "---"
	for i := range 6 {
		cluster += fmt.Sprintf(nodeTemplate, i)
	}
	must(t, plane.CreateManifest(t.Context(), cluster+storageClass))
	return stage{plane, t}
}

func list[T any, P interface {
	*T
	controlplane.Object
}](s stage) []P {
	objects, err := controlplane.List[T, P](s.t.Context(), s.Client)
	must(s.t, err)
	return objects
}

// send makes a request about an object that the controllers may just have changed or removed.
func (s stage) send(method, url string, body any) {
	if err := s.Do(s.t.Context(), method, url, body, nil); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		must(s.t, err)
	}
}

// together does something for every story at once, and returns each one's error when the cluster has come to rest.
func (s stage) together(stories []*story, do func(*story) error) []error {
	errs, done, turns := make([]error, len(stories)), make(chan struct{}), make(chan struct{}, 8)
	var running sync.WaitGroup
	for i, story := range stories {
		running.Go(func() {
			turns <- struct{}{}
			errs[i] = do(story)
			<-turns
		})
	}
	go func() {
		running.Wait()
		close(done)
	}()
	s.settle(done)
	return errs
}

func (s stage) all(stories []*story, do func(*story) error) {
	s.t.Helper()
	must(s.t, errors.Join(s.together(stories, do)...))
}

// settle plays the stand-ins until done, and then until nothing moves even when the controllers are woken.
func (s stage) settle(done <-chan struct{}) {
	const quiet = 2 * time.Second
	seen, since, woken := "", time.Now(), false
	for ; !woken || time.Since(since) < quiet; time.Sleep(200 * time.Millisecond) {
		busy := true
		select {
		case <-done:
			busy = false
		default:
		}
		if now := s.provision() + s.runPods(); busy || now != seen {
			seen, since, woken = now, time.Now(), false
		} else if !woken && time.Since(since) > quiet/2 {
			s.wake()
			since, woken = time.Now(), true
		}
	}
}

// runPods starts, finishes and removes pods as kubelets would. It returns what tells one state of the pods from another.
func (s stage) runPods() string {
	var versions strings.Builder
	for _, pod := range list[corev1.Pod](s) {
		versions.WriteString(pod.ResourceVersion + " ")
		switch {
		case pod.DeletionTimestamp != nil:
			s.send(http.MethodDelete, controlplane.URL(pod), metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
		case pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending:
			pod.Status.Phase = corev1.PodSucceeded
			if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
				pod.Status.Phase = corev1.PodRunning
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
			}
			s.send(http.MethodPut, controlplane.URL(pod)+"/status", pod)
		}
	}
	return versions.String()
}

// provision makes a volume for each claim that the scheduler has chosen a node for. It returns the claims' state.
func (s stage) provision() string {
	var versions strings.Builder
	for _, claim := range list[corev1.PersistentVolumeClaim](s) {
		versions.WriteString(claim.ResourceVersion + " ")
		if claim.Annotations["volume.kubernetes.io/selected-node"] == "" || claim.Spec.VolumeName != "" {
			continue
		}
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)}, Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.test", VolumeHandle: string(claim.UID)}},
		}}
		s.send(http.MethodPost, controlplane.Collection(volume), volume)
	}
	return versions.String()
}

// wake makes the controllers look again at what lacks pods. After a refusal they back off for minutes.
func (s stage) wake() {
	poke := func(object controlplane.Object) {
		patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Woken", "status": "True", "message": %q}]}}`, time.Now())
		s.send(http.MethodPatch, controlplane.URL(object)+"/status", runtime.RawExtension{Raw: []byte(patch)})
	}
	for _, set := range list[appsv1.ReplicaSet](s) {
		if set.Status.Replicas < *set.Spec.Replicas {
			poke(set)
		}
	}
	for _, set := range list[appsv1.StatefulSet](s) {
		poke(set)
	}
	for _, set := range list[appsv1.DaemonSet](s) {
		poke(set)
	}
}
