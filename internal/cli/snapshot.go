package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
	"podfit/internal/kube/apply"
	"podfit/internal/report"
)

type snapshotCommand struct {
	live      liveFlags
	history   historyFlags
	namespace string
	format    string
	file      string
}

func newSnapshot() *cobra.Command {
	var c snapshotCommand
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save a cluster, and its usage, as a file that answers offline",
		Long: `Snapshot writes the cluster of your kubeconfig as one List, cut to the fields
that podfit reads. Any command takes it with -f and answers as with --live.

It holds names, labels, images and resources. It holds no Secrets, ConfigMaps,
env values, commands or arguments, apart from heap sizes and worker counts.`,
		Example: `  # Keep the cluster for later, or for a bug report
  podfit snapshot > prod.yaml

  # With a week of real usage, then replayed under new limits
  podfit snapshot --prometheus http://localhost:9090 --since 7d > prod.yaml
  podfit simulate -f prod.yaml -f new-limits.yaml --for 7d`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("`podfit snapshot` takes no arguments; to write a file, use --output-file %s", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.file, "output-file", "", "write this `file`, whole or not at all, instead of stdout")
	flags.StringVarP(&c.format, "output", "o", "yaml", "write the List in this `format`: yaml or json")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "read the history of this `namespace` only; the objects are still the whole cluster's")
	c.history.register(cmd)
	c.live.register(cmd)
	return cmd
}

func (c *snapshotCommand) run(cmd *cobra.Command) error {
	encode := report.WriteYAML[*snapshot.List]
	if c.format == "json" {
		encode = report.WriteJSON[*snapshot.List]
	} else if c.format != "yaml" {
		return fmt.Errorf("-o is the format, yaml or json; to write a file, use --output-file %s", c.format)
	}
	if _, err := os.Stat(filepath.Dir(c.file)); err != nil {
		return fmt.Errorf("--output-file: %w", err)
	}
	list, err := c.read(cmd)
	if err != nil {
		return err
	}
	for _, f := range c.live.reading.Findings() {
		warn(cmd, "Partial snapshot: "+f.Message+".")
	}
	if c.file == "" {
		return encode(cmd.OutOrStdout(), list)
	}
	return replaceFile(c.file, 0o600, func(w io.Writer) error { return encode(w, list) })
}

// read gathers everything first, so that a failure leaves no half a snapshot.
func (c *snapshotCommand) read(cmd *cobra.Command) (*snapshot.List, error) {
	if err := c.history.connect(cmd); err != nil {
		return nil, err
	}
	list, builder, nodes := &snapshot.List{}, object.NewBuilder(), 0
	add := func(o snapshot.Object) {
		if list.Add(o); c.history.client != nil {
			builder.Add(o, object.Source{})
		}
		if o.GetObjectKind().GroupVersionKind().Kind == "Node" {
			nodes++
		}
	}
	if err := c.live.connect(); err != nil {
		return nil, err
	}
	c.live.client.Cut = snapshot.Keep
	if err := c.live.read(cmd, []string{c.namespace}, add); err != nil {
		return nil, err
	}
	if nodes == 0 && !c.live.reading.HidesRoom() {
		warn(cmd, "The cluster has no nodes; check the context.")
	}
	read, err := builder.Input()
	if err != nil {
		return nil, err
	}
	usages, err := c.history.read(cmd, apply.Run(read, apply.Options{}).After, c.namespace)
	if err != nil {
		return nil, err
	}
	for _, u := range usages {
		list.Add(u)
	}
	return list, list.Finish(c.live.reading)
}

// replaceFile writes a file beside path and renames it, so that path is always
// whole. A new file gets the mode given, less the umask; an old one keeps its own.
func replaceFile(path string, mode os.FileMode, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("--output-file: %s is not a regular file; name one, or leave the flag out to write to stdout", path)
	}
	temporary, err := os.OpenFile(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if old != nil {
		err = temporary.Chmod(old.Mode().Perm())
	}
	if err := errors.Join(err, write(temporary), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
