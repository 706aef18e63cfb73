package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"podfit/internal/kubeversion"
)

// release is set by the linker in a release archive.
var release string

// version is the release, or else what Go noted of the checkout: its tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return cmp.Or(release, info.Main.Version)
	}
	return cmp.Or(release, "(devel)")
}

func versionText() string {
	return fmt.Sprintf("podfit %s\nKubernetes rules: %s to %s\nBuilt with %s for %s/%s\n",
		version(), kubeversion.Oldest, kubeversion.Newest, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the Kubernetes releases whose rules it knows",
		Example: `  # For a bug report
  podfit version`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), versionText())
			return err
		},
	}
}
