package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"podfit/internal/answer/findings"
	"podfit/internal/answer/verdict"
	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/report"
)

type describeCommand struct {
	in  input
	out output
}

func newDescribe() *cobra.Command {
	var c describeCommand
	cmd := &cobra.Command{
		Use:   "describe node [NAME...]",
		Short: "Print the tables of `kubectl describe node` for the planned cluster",
		Long: `Describe prints what kubectl would show for a node once the manifests are
applied: capacity, allocatable, the pods, and "Allocated resources". The figures
are sums of requests and limits, not usage. With no name it describes every node.

Exit status: as for plan.`,
		Example: `  # Every node, after these manifests
  podfit describe node -f manifests/ --nodes 2:cpu=4,memory=16Gi

  # One node of a dump
  podfit describe node worker-3 -f cluster.json`,
		ValidArgs: []string{"node"},
		RunE:      c.run,
	}
	c.out.register(cmd)
	c.in.register(cmd)
	return cmd
}

// nodeNames reads `node NAME...` or `node/NAME`.
func nodeNames(args []string) ([]string, error) {
	if len(args) > 0 {
		words := append(strings.SplitN(args[0], "/", 2), args[1:]...)
		if slices.Contains([]string{"node", "nodes", "no"}, strings.ToLower(words[0])) {
			return words[1:], nil
		}
	}
	return nil, errors.New("write `describe node [NAME]`; for a pod or a workload, use `explain KIND/NAME`")
}

func (c *describeCommand) run(cmd *cobra.Command, args []string) error {
	names, err := nodeNames(args)
	if err != nil {
		return err
	}
	p, err := c.in.plan(cmd)
	if err != nil {
		return err
	}
	r := &report.DescribeResult{PlanResult: *report.PlanOf(p, verdict.Plain(p))}
	r.Findings = findings.Unsilenced(p, slices.DeleteFunc(p.Caveats(), func(f diag.Finding) bool { return !verdict.Qualifies(f) }))
	if r.Nodes, err = pickNodes(p.Cluster, names); err != nil {
		return err
	}
	if err := write(cmd, &c.out, r); err != nil {
		return err
	}
	return c.in.conclude(p)
}

func pickNodes(c *cluster.Cluster, names []string) ([]*cluster.Node, error) {
	if len(names) == 0 {
		return c.Nodes, nil
	}
	var picked []*cluster.Node
	for _, name := range names {
		if c.Node(name) == nil {
			known := make([]string, len(c.Nodes))
			for i, n := range c.Nodes {
				known[i] = n.Name
			}
			if near := diag.Near(name, known, 3); len(near) > 0 {
				known = near
			}
			return nil, fmt.Errorf("there is no node %s; the input has nodes such as %s", name, strings.Join(known[:min(len(known), 3)], ", "))
		}
		picked = append(picked, c.Node(name))
	}
	return picked, nil
}
