package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/report"
)

type loseFlag struct{}

func (l *loseFlag) register(*cobra.Command) {}

// apply takes the nodes away and fills in the result's Loss. broken makes the exit status 1.
func (l *loseFlag) apply(*cobra.Command, *report.PlanResult) (broken bool, err error) {
	return false, nil
}
