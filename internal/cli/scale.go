package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/capacity"
	"podfit/internal/diag"
	"podfit/internal/object"
)

type scaleFlag struct{ texts []string }

func (s *scaleFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.texts, "scale", nil, "set a replica count, as `KIND/NAME=N` (repeatable)")
}

func (s *scaleFlag) resolve(set *object.Set, namespace string) (map[diag.Ref]int, error) {
	return capacity.Scale(set, s.texts, namespace)
}
