package recorded

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"podfit/test/answer"
)

// outcome is what a real cluster made of some files. Owners are NAMESPACE/KIND/NAME.
type outcome struct {
	Files []string `json:"files"`
	// Unreadable lists the FILE:LINE of each fault, for input that must be refused.
	Unreadable []string          `json:"unreadable"`
	Scheduled  map[string]int    `json:"scheduled"`
	Pending    map[string]string `json:"pending"`
	Refused    []string          `json:"refused"`
}

func TestManifests(t *testing.T) {
	for _, want := range decodeLines[outcome](t, open(t, "testdata/manifests.jsonl")) {
		t.Run(filepath.Base(want.Files[0]), func(t *testing.T) {
			args := []string{"plan"}
			for _, file := range want.Files {
				args = append(args, "-f", filepath.Join("testdata", file))
			}
			plan, err := answer.JSON[answer.Plan](t.Context(), nil, args...)
			switch {
			case len(want.Unreadable) > 0:
				checkUnreadable(t, err, want.Unreadable)
			case err != nil:
				t.Fatal(err)
			default:
				checkOutcome(t, plan, want)
			}
		})
	}
}

func checkUnreadable(t *testing.T, err error, faults []string) {
	refusal, ok := errors.AsType[*answer.BadInput](err)
	if !ok {
		t.Fatalf("got %v, want exit status 2", err)
	}
	for _, fault := range faults {
		if !strings.Contains(refusal.Stderr, fault) {
			t.Errorf("%s is not named in:\n%s", fault, refusal.Stderr)
		}
	}
}

func checkOutcome(t *testing.T, plan answer.Plan, want outcome) {
	scheduled, pending, refused := map[string]int{}, map[string]string{}, map[string]string{}
	for _, pod := range plan.Pods {
		switch owner := pod.Namespace + "/" + pod.Owner; pod.Status {
		case answer.Scheduled:
			scheduled[owner]++
		case answer.Pending:
			pending[owner] = pod.Message
		case answer.Rejected:
			refused[owner] = pod.Message
		}
	}
	if !maps.Equal(scheduled, want.Scheduled) {
		t.Errorf("scheduled: got %v, want %v", scheduled, want.Scheduled)
	}
	if !maps.Equal(pending, want.Pending) {
		t.Errorf("pending: got %v, want %v", pending, want.Pending)
	}
	if len(refused) != len(want.Refused) {
		t.Errorf("refused: got %q, want %q", refused, want.Refused)
	}
	for owner, got := range refused {
		if !slices.ContainsFunc(want.Refused, func(want string) bool { return answer.CompareRefusal(got, want) == nil }) {
			t.Errorf("%s: refusal %q is none of %q", owner, got, want.Refused)
		}
	}
}
