package answer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Secret is in every variable, argument and annotation of an Edit. No output may have it.
const Secret = "hush"

// Edit is one file, and what the API server said to it.
type Edit struct {
	// Change says how the file differs from a valid one.
	Change string `json:"change"`
	// Stored is the cluster's object, from a dump or a snapshot. It is absent for a new object, and with --live.
	Stored json.RawMessage `json:"stored,omitempty"`
	File   json.RawMessage `json:"file"`
	Flags  []string        `json:"flags,omitempty"`
	// Refusal is empty if the file was accepted. Unchanged is set if kubectl had nothing to send.
	Refusal   string `json:"refusal,omitempty"`
	Unchanged bool   `json:"unchanged,omitempty"`
}

// Input is the rest of a cluster, the stored object and the file.
func (want Edit) Input(cluster []json.RawMessage) []json.RawMessage {
	if want.Stored != nil {
		cluster = append(slices.Clip(cluster), want.Stored)
	}
	return append(slices.Clip(cluster), want.File)
}

// Try plans the edit over the rest of a cluster, and returns how podfit's verdict differs, or nil.
func (want Edit) Try(ctx context.Context, cluster []json.RawMessage) error {
	var file metav1.PartialObjectMetadata
	if err := json.Unmarshal(want.File, &file); err != nil {
		return err
	}
	var plan Plan
	var refusal, outcome string
	text, err := Text(ctx, List(want.Input(cluster)...), slices.Concat([]string{"plan", "-o", "json"}, want.Flags)...)
	if bad, ok := errors.AsType[*BadInput](err); ok {
		text, refusal = bad.Stderr, bad.Stderr
	} else if err := json.Unmarshal([]byte(text), &plan); err != nil {
		return fmt.Errorf("podfit's JSON: %w", err)
	} else {
		refusal, outcome = plan.fateOf(file.Kind, file.Name)
	}
	what := fmt.Sprintf("%s %s with %s", file.Kind, file.Name, want.Change)
	for line := range strings.Lines(text) {
		if strings.Contains(line, Secret) {
			return fmt.Errorf("%s: podfit prints a secret: %s", what, strings.TrimSpace(line))
		}
	}
	switch {
	case (refusal == "") != (want.Refusal == ""):
		return differs(what, refusal, want.Refusal)
	case want.Unchanged:
		return same(what, outcome, "unchanged")
	}
	return nil
}

// fateOf finds an object's refusal, if any, and its outcome in a change. The refusal of a workload's pods is not its own.
func (p Plan) fateOf(kind, name string) (refusal, outcome string) {
	object := kind + "/" + name
	for _, o := range p.Change.Objects {
		if o.Object == object {
			outcome = o.Outcome
		}
	}
	for _, r := range p.Refused {
		if r.Object == object {
			return r.Message, outcome
		}
	}
	for _, pod := range p.Pods {
		ofPod := strings.HasPrefix(pod.Message, `Pod "`) || strings.HasPrefix(pod.Message, `pods "`)
		byKubelet := strings.HasPrefix(pod.Message, "Pod was rejected")
		if pod.Owner == object && pod.Status == Rejected && !byKubelet && (kind == "Pod" || !ofPod) {
			return pod.Message, outcome
		}
	}
	return "", outcome
}
