package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"podfit/internal/input/live"
	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
)

// liveFlags read a cluster into the input, before the files and, where rights are partial, again after them.
type liveFlags struct {
	enabled    bool
	flags      live.Flags
	connection *pflag.FlagSet

	client  *live.Client
	reading *object.Reading
}

func (l *liveFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.enabled, "live", false, "read the cluster of your kubeconfig; kubectl's connection flags work too")
	l.connection = l.flags.FlagSet()
	l.connection.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "kubeconfig" && f.Name != "context" })
	cmd.Flags().AddFlagSet(l.connection)
}

// namespace is that of the kubeconfig's context, once the cluster has been read.
func (l *liveFlags) namespace() string {
	if l.client == nil {
		return ""
	}
	return l.client.Namespace
}

// check catches a connection flag that would be ignored, and so give an answer about no cluster.
func (l *liveFlags) check() (err error) {
	l.connection.VisitAll(func(f *pflag.Flag) {
		if f.Changed && !l.enabled {
			err = fmt.Errorf("--%s says how to reach a cluster, but none is read; add --live", f.Name)
		}
	})
	return err
}

// read lists the whole cluster, as far as that is allowed.
func (l *liveFlags) read(cmd *cobra.Command, add func(snapshot.Object)) (err error) {
	if l.client, err = l.flags.Connect(); err != nil {
		return err
	}
	progress := startProgress(cmd, "Reading the cluster")
	defer progress.stop()
	l.reading, err = l.client.Read(cmd.Context(), add)
	return err
}

func adder(b *object.Builder) func(snapshot.Object) {
	return func(o snapshot.Object) { b.Add(o, object.Source{}) }
}

// finish lists what was forbidden cluster-wide in the namespaces that the flags and the files name.
func (l *liveFlags) finish(cmd *cobra.Command, namespace string, b *object.Builder) error {
	namespaces := []string{namespace}
	if l.reading.Partial() {
		set, err := b.Set()
		if err != nil {
			return err
		}
		for ref := range set.Written() {
			namespaces = append(namespaces, ref.Namespace)
		}
	}
	return l.client.Narrow(cmd.Context(), l.reading, namespaces, adder(b))
}

// errBlind is for the commands whose whole answer is about the nodes' room.
func errBlind(cmd *cobra.Command, r *object.Reading) error {
	gap := r.Gap("pods")
	if gap == nil {
		gap = r.Gap("nodes")
	}
	fix := "describe nodes with --nodes to try your own pods on them"
	if cmd.Name() == "size" {
		fix = "give your manifests with -f instead"
	}
	return fmt.Errorf("%s %s, so `%s` cannot know what the nodes hold; %s, or ask for podfit's ClusterRole",
		gap.Resource, gap.Where(), cmd.CommandPath(), fix)
}
