package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/diag"
	"podfit/internal/plan"
)

type findingsFlags struct{}

func (f *findingsFlags) register(*cobra.Command)          {}
func (f *findingsFlags) find(p *plan.Plan) []diag.Finding { return p.Caveats() }
func (f *findingsFlags) fail([]diag.Finding) bool         { return false }
