//go:build servers

package conformance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/test/answer"
	"podfit/test/controlplane"
)

// scheduler is a real kube-scheduler, followed through its log: the only place
// where it tells its scores and what its cache has seen.
type scheduler struct {
	config  json.RawMessage
	process *controlplane.Process
	file    *os.File
	log     *bufio.Reader
	partial []byte
	pods    map[string]*podLog
}

// podLog is what the log has said about one pod name.
type podLog struct {
	queued, bound bool
	scores        map[string]answer.Scores
	assumedOn     string // known only for a pod with volume claims
	victims       []string
	preemptedAll  bool
}

// startScheduler runs a new scheduler. It lists the cluster before it decides
// anything, so nothing created earlier can be missing from its caches.
func (r *round) startScheduler(config json.RawMessage) {
	process, err := plane.StartScheduler(config, "-v=10", "--logging-format=json")
	r.must(err)
	file, err := os.Open(process.LogPath)
	r.must(err)
	r.scheduler = &scheduler{config: config, process: process, file: file, log: bufio.NewReader(file), pods: map[string]*podLog{}}
	if config != nil {
		r.input = append(r.input, config)
	}
}

func (s *scheduler) stop() {
	s.process.Stop()
	s.file.Close()
	os.Remove(s.process.LogPath)
}

func (s *scheduler) pod(name string) *podLog {
	if s.pods[name] == nil {
		s.pods[name] = &podLog{}
	}
	return s.pods[name]
}

// catchUp reads the log to its end.
func (s *scheduler) catchUp() error {
	for {
		line, err := s.log.ReadBytes('\n')
		s.partial = append(s.partial, line...)
		if errors.Is(err, io.EOF) {
			return s.process.Err()
		} else if err != nil {
			return err
		}
		s.note(s.partial)
		s.partial = s.partial[:0]
	}
}

func (s *scheduler) note(line []byte) {
	const preempted = "Preemptor Pod preempted victim Pod"
	var entry struct {
		Msg, Plugin            string
		Pod, Preemptor, Victim struct{ Name string }
		Node                   json.RawMessage // a name, or an object with one
		Score                  int64
	}
	if json.Unmarshal(line, &entry) != nil {
		return // some other message, with other fields
	}
	// Later releases do not delete a victim that is terminating, and say so in words that vary.
	if strings.HasPrefix(entry.Msg, "Victim Pod is already") {
		entry.Msg = preempted
	}
	switch pod := s.pod(entry.Pod.Name); entry.Msg {
	case "Add event for unscheduled pod", "Delete event for unscheduled pod":
		pod.queued = entry.Msg[0] == 'A'
	case "Add event for scheduled pod", "Delete event for scheduled pod":
		pod.bound = entry.Msg[0] == 'A'
	case "Attempting to schedule pod":
		pod.scores = map[string]answer.Scores{}
	case "Plugin scored node for pod", "Calculated node's final score for pod": // if every plugin skips the pod, there is only the second
		node := string(bytes.Trim(entry.Node, `"`))
		if pod.scores[node] == nil {
			pod.scores[node] = answer.Scores{}
		}
		if entry.Score != 0 && entry.Plugin != "" {
			pod.scores[node][entry.Plugin] = entry.Score
		}
	case "AssumePodVolumes":
		var node struct{ Name string }
		if json.Unmarshal(entry.Node, &node) == nil {
			pod.assumedOn = node.Name
		}
	case preempted:
		preemptor := s.pod(entry.Preemptor.Name)
		preemptor.victims = append(preemptor.victims, entry.Victim.Name)
	case "Async Preemption finished completely":
		s.pod(entry.Preemptor.Name).preemptedAll = true
	}
}

// waitForLog waits until the scheduler's log shows something about a pod.
func (r *round) waitForLog(what string, pod *corev1.Pod, shows func(*podLog) bool) {
	r.waitFor(what+" of "+pod.Name, func() (bool, error) {
		err := r.scheduler.catchUp()
		return shows(r.scheduler.pod(pod.Name)), err
	})
}

// schedule creates a pod and returns the real verdict. The pod stays: see forget.
func (r *round) schedule(pod *corev1.Pod) answer.Verdict {
	verdict := r.admit(pod)
	if verdict.Status == answer.Rejected {
		return verdict
	}
	delete(r.scheduler.pods, pod.Name)
	r.must(plane.Create(r.t.Context(), pod))
	stored, log := pod, r.scheduler.pod(pod.Name)
	r.waitFor("a verdict on "+pod.Name, func() (decided bool, err error) {
		if stored, err = controlplane.Get(r.t.Context(), plane.Client, pod); err == nil {
			err = r.scheduler.catchUp()
		}
		return len(stored.Status.Conditions) > 0 || log.assumedOn != "" && waitsForVolume(pod), err
	})
	verdict.Status = answer.Scheduled
	switch {
	case stored.Spec.NodeName != "":
		r.waitForLog("the binding", pod, func(log *podLog) bool { return log.bound })
		verdict.Node, verdict.Scores = stored.Spec.NodeName, log.scores
	case log.assumedOn != "":
		verdict.Node, verdict.Scores = log.assumedOn, log.scores
	case stored.Status.NominatedNodeName != "" && stored.Status.Conditions[0].Reason != corev1.PodReasonSchedulerError:
		// Before 1.33, the victims are deleted before the node is nominated.
		log.preemptedAll = log.preemptedAll || minor < 33
		r.waitForLog("the preemption", pod, func(log *podLog) bool { return log.preemptedAll })
		verdict.Node = stored.Status.NominatedNodeName
		verdict.Preempted = slices.Compact(slices.Sorted(slices.Values(log.victims)))
	default:
		r.waitForLog("the queueing", pod, func(log *podLog) bool { return log.queued })
		verdict.Status, verdict.Message = answer.Pending, stored.Status.Conditions[0].Message
	}
	return verdict
}

// forget deletes a pod and waits until the scheduler has seen it go.
func (r *round) forget(pod *corev1.Pod) {
	r.remove(pod)
	r.waitForLog("the deletion", pod, func(log *podLog) bool { return !log.bound && !log.queued })
}

// try is the real verdict on a pod, which leaves no trace unless it preempts.
func (r *round) try(pod *corev1.Pod) answer.Verdict {
	defer r.forget(pod)
	return r.schedule(pod)
}

// place creates a pod on a node and waits until the scheduler has seen it there.
func (r *round) place(pod *corev1.Pod, node string) {
	pod = pod.DeepCopy()
	pod.Spec.NodeName, pod.Status.Phase = node, corev1.PodRunning
	r.must(plane.Create(r.t.Context(), pod))
	r.waitForLog("the binding", pod, func(log *podLog) bool { return log.bound })
}
