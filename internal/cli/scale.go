package cli

import (
	"github.com/spf13/cobra"

	"podfit/internal/diag"
	"podfit/internal/object"
)

type scaleFlag struct{}

func (s *scaleFlag) register(*cobra.Command)                               {}
func (s *scaleFlag) resolve(*object.Set, string) (map[diag.Ref]int, error) { return nil, nil }
