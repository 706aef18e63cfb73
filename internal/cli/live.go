package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"podfit/internal/input/kinds"
	"podfit/internal/input/live"
	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
)

// liveFlags read a cluster into the input.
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

// connect loads the kubeconfig, and sends nothing yet.
func (l *liveFlags) connect() (err error) {
	l.client, err = l.flags.Connect()
	return err
}

// read lists the whole cluster. What is forbidden cluster-wide it lists in the given namespaces.
func (l *liveFlags) read(cmd *cobra.Command, namespaces []string, add func(snapshot.Object)) (err error) {
	progress := startProgress(cmd, "Reading the cluster")
	defer progress.stop()
	if l.reading, err = l.client.Read(cmd.Context(), add); err != nil {
		return err
	}
	return l.client.Narrow(cmd.Context(), l.reading, namespaces, add)
}

// readInto adds the cluster to the files. The objects that those name stay whole, in memory only, so that they merge exactly.
func (l *liveFlags) readInto(cmd *cobra.Command, b *object.Builder, namespace string) error {
	written, namespaces := b.Keys(), []string{namespace}
	for key := range written {
		namespaces = append(namespaces, key.Namespace)
	}
	named := func(o snapshot.Object) bool {
		kind := o.GetObjectKind().GroupVersionKind().GroupKind()
		if k := kinds.Of(o); k != nil {
			kind = k.GroupKind()
		}
		return written[object.Key{GroupKind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}]
	}
	l.client.PodMakers = b.PodMakers()
	l.client.Cut = func(whole snapshot.Object) (snapshot.Object, error) {
		if named(whole) {
			return whole, nil
		}
		return snapshot.Cut(whole), nil
	}
	b.BeginFile()
	err := l.read(cmd, namespaces, func(o snapshot.Object) {
		if named(o) {
			b.AddWhole(o)
		} else {
			b.Take(o, object.Source{}, nil)
		}
	})
	if err == nil {
		b.Take(l.reading, object.Source{}, nil)
	}
	return err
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
