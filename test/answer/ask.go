// Package answer puts questions to podfit, in this process and through its
// command line, and compares the JSON it prints with what Kubernetes said. The
// recorded cases and the conformance harness share it, so a difference that the
// harness finds can be kept as a recorded case.
package answer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/cli"
)

// The statuses of a pod that Kubernetes can confirm.
const (
	Scheduled = "Scheduled"
	Pending   = "Pending"
	Rejected  = "Rejected"
)

// Pod is a pod in podfit's JSON. These types restate the documented fields on
// purpose: renaming one in the product must fail a test.
type Pod struct {
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
	Owner     string              `json:"owner"`
	Status    string              `json:"status"`
	Node      string              `json:"node"`
	Message   string              `json:"message"`
	QoS       string              `json:"qos"`
	Preempted []string            `json:"preempted"`
	Requests  corev1.ResourceList `json:"requests"`
	// Containers is filled by explain only.
	Containers []struct {
		Name string `json:"name"`
		corev1.ResourceRequirements
	} `json:"containers"`
}

// Plan is the output of `plan -o json`.
type Plan struct {
	Pods    []Pod `json:"pods"`
	Refused []struct {
		Object  string `json:"object"`
		Message string `json:"message"`
	} `json:"refused"`
	Change struct {
		Replaced int `json:"replaced"`
		Objects  []struct {
			Object  string `json:"object"`
			Outcome string `json:"outcome"`
		} `json:"objects"`
	} `json:"change"`
}

// Scores maps a plugin to its weighted score.
type Scores map[string]int64

// Explanation is the output of `explain pod/NAME -o json`.
type Explanation struct {
	Pod   Pod `json:"pod"`
	Nodes []struct {
		Name     string `json:"name"`
		Feasible bool   `json:"feasible"`
		Scores   Scores `json:"scores"`
	} `json:"nodes"`
}

// BadInput is podfit's exit status 2, with what it printed.
type BadInput struct{ Stderr string }

func (e *BadInput) Error() string { return "podfit refused its input: " + e.Stderr }

// List joins objects into one JSON List, an object a line.
func List(objects ...json.RawMessage) []byte {
	list := []byte(`{"apiVersion": "v1", "kind": "List", "items": [`)
	for i, object := range objects {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(append(list, '\n'), object...)
	}
	return append(list, "\n]}\n"...)
}

// Text runs podfit and returns its output. If there is input, podfit reads it
// with `-f -`. Exit status 1, a pod that does not run, is an answer like any other.
func Text(ctx context.Context, input []byte, args ...string) (string, error) {
	text, _, err := Run(ctx, input, args...)
	return text, err
}

// Run is Text, and also returns the exit status.
func Run(ctx context.Context, input []byte, args ...string) (text string, status int, err error) {
	if input != nil {
		args = append([]string{args[0], "-f", "-"}, args[1:]...)
	}
	var stdout, stderr strings.Builder
	if status = cli.Main(ctx, args, bytes.NewReader(input), &stdout, &stderr); status > 1 {
		return "", status, &BadInput{Stderr: stderr.String()}
	}
	return stdout.String(), status, nil
}

// JSON runs podfit as Text does, with `-o json`, and decodes its output.
func JSON[T any](ctx context.Context, input []byte, args ...string) (T, error) {
	var result T
	text, err := Text(ctx, input, append(args[:len(args):len(args)], "-o", "json")...)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		return result, fmt.Errorf("podfit's JSON: %w", err)
	}
	return result, nil
}
