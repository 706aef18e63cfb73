package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/report"
)

func (c *planCommand) write(cmd *cobra.Command, r *report.PlanResult) error {
	return write(cmd, &c.out, r)
}
