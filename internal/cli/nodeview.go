package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/cluster"
	"podfit/internal/plan"
	"podfit/internal/report"
)

type nodeViewFlags struct{}

func (f *nodeViewFlags) register(*cobra.Command)                                 {}
func (f *nodeViewFlags) view(*plan.Plan, *cluster.Pod) (*report.NodeView, error) { return nil, nil }
