package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/cluster"
	"podfit/internal/object"
	"podfit/internal/report"
)

type liveFlags struct{ enabled bool }

func (l *liveFlags) register(*cobra.Command)                            {}
func (l *liveFlags) namespace() string                                  { return "" }
func (l *liveFlags) read(*cobra.Command, *input, *object.Builder) error { return nil }

// compareWithCluster fills in the result's Change and Namespace, and decides the exit status.
func compareWithCluster(_ *input, r *report.PlanResult) (failed bool, err error) {
	return r.Plan.Failed(), nil
}

func historyOf(*cluster.Pod) *report.History { return nil }
