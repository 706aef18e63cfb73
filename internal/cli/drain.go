package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"podfit/internal/answer/capacity"
	"podfit/internal/report"
)

type drainFlags struct {
	texts []string
	surge uint16
	opts  capacity.DrainOptions
}

func (d *drainFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&d.texts, "drain", nil, "place everything, then drain `nodes` in turn as kubectl drain --ignore-daemonsets does: node/NAME or pool/NAME")
	flags.Uint16Var(&d.surge, "surge", 0, "make the drain an upgrade, which replaces each node and adds `N` of the new ones ahead")
	flags.BoolVar(&d.opts.Force, "force", false, "let the drain delete pods that have no controller")
	flags.BoolVar(&d.opts.DeleteEmptyDirData, "delete-emptydir-data", false, "let the drain evict pods that have an emptyDir")
}

func (d *drainFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("surge") {
		d.opts.Surge = new(int(d.surge))
	}
	switch {
	case len(d.texts) == 0 && d.opts != capacity.DrainOptions{}:
		return errors.New("--surge, --force and --delete-emptydir-data say how nodes are drained; add --drain node/NAME or pool/NAME")
	case len(d.texts) > 0 && cmd.Flags().Changed("lose"):
		return errors.New("--drain and --lose are two questions; ask one at a time")
	}
	return nil
}

// apply drains the nodes, and brings the result up to date.
func (d *drainFlags) apply(r *report.PlanResult) error {
	if len(d.texts) == 0 {
		return nil
	}
	if r.Plan.Blind() || r.Plan.Set.Reading.Gap("poddisruptionbudgets.policy") != nil {
		return errors.New("--drain needs the right to list all nodes, pods and disruption budgets; use a context that has that right")
	}
	drain, err := capacity.DrainNodes(r.Plan, d.texts, d.opts)
	if err != nil {
		return err
	}
	r.Verdict.Drain(drain)
	r.Drain = report.DrainOf(drain)
	return nil
}
