package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"podfit/internal/answer/capacity"
	"podfit/internal/answer/change"
	"podfit/internal/diag"
	"podfit/internal/input/manifest"
	"podfit/internal/input/object"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
	"podfit/internal/kubeversion"
)

// input holds the flags that say what to read, which are the same for every command.
type input struct {
	files       []string
	recursive   bool
	namespace   string
	nodes       []string
	seed        uint64
	kubeVersion string
	live        liveFlags
	scale       []string
	// keepConfig keeps ConfigMaps and Secrets, which only `run` reads.
	keepConfig bool
	// partial is set by the commands that can answer without knowing the nodes' room.
	partial bool
}

func (in *input) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&in.files, "filename", "f", nil, "read a `file`, a folder, or - for stdin (repeatable)")
	flags.BoolVarP(&in.recursive, "recursive", "R", false, "also read the folders inside a folder")
	flags.StringVarP(&in.namespace, "namespace", "n", "", "the `namespace` of objects that name none; of a cluster, show only this one")
	flags.StringArrayVar(&in.nodes, "nodes", nil, nodespec.Help)
	flags.StringSliceVar(&in.scale, "scale", nil, "set a replica count, as `KIND/NAME=N` (repeatable)")
	flags.StringVar(&in.kubeVersion, "kube-version", "", fmt.Sprintf(
		"apply the rules of this `release`, %s to %s (default: the cluster's or the nodes', else %[1]s)", kubeversion.Oldest, kubeversion.Newest))
	flags.Uint64Var(&in.seed, "seed", 0, "break ties between nodes by this `number`; with 0 the first node wins")
	in.live.register(cmd)
}

// defaultNamespace is where objects and arguments go that name no namespace.
func (in *input) defaultNamespace() string {
	return cmp.Or(in.namespace, in.live.namespace(), corev1.NamespaceDefault)
}

// load reads the cluster and the files, and adds the nodes of --nodes. There may be no nodes.
func (in *input) load(cmd *cobra.Command) (*object.Set, error) {
	if len(in.files)+len(in.nodes) == 0 && !in.live.enabled {
		return nil, fmt.Errorf("there is no input; give manifests with -f PATH, or read a cluster with --live. See `%s --help`", cmd.CommandPath())
	}
	if err := in.live.check(); err != nil {
		return nil, err
	}
	groups, errs := in.nodeGroups()
	if in.namespace != "" && len(validation.IsDNS1123Label(in.namespace)) > 0 {
		errs = append(errs, &diag.Error{Object: fmt.Sprintf("-n %q", in.namespace), Problem: "no namespace can have this name", Fix: "use lower-case letters, digits and dashes"})
	}
	builder := object.NewBuilder()
	if len(errs) == 0 && in.live.enabled {
		if err := in.live.read(cmd, adder(builder)); err != nil {
			return nil, err
		}
		// Before the files, which are applied over it. It is shared, so that finish can narrow its gaps.
		builder.Take(in.live.reading, object.Source{})
	}
	progress := startProgress(cmd, "Reading")
	defer progress.stop()
	errs = errs.With(manifest.Load(builder, in.files, manifest.Options{
		Recursive: in.recursive, Namespace: in.defaultNamespace(), Stdin: cmd.InOrStdin(), KeepConfig: in.keepConfig,
	}))
	if len(errs) == 0 && in.live.enabled {
		if err := in.live.finish(cmd, in.namespace, builder); err != nil {
			return nil, err
		}
	}
	set, err := builder.Set()
	if err != nil {
		return nil, errs.With(err).Err()
	}
	config, err := kubelet.ConfigOf(set.Kubelet)
	if err != nil || len(errs) > 0 {
		return nil, errs.With(plan.Check(set)).Err() // so that one run shows every problem
	}
	if in.namespace != "" && set.Lacks(in.namespace) {
		return nil, fmt.Errorf("the cluster has no namespace %q; correct -n", in.namespace)
	}
	added, err := nodespec.Nodes(groups, config, set.Nodes)
	set.Nodes, set.Findings = slices.Concat(set.Nodes, added), slices.Concat(set.Findings, nodespec.Findings(groups))
	return set, err
}

func (in *input) nodeGroups() (groups []nodespec.Group, errs diag.Errors) {
	for _, text := range in.nodes {
		group, err := nodespec.Parse(text)
		groups, errs = append(groups, group), errs.With(err)
	}
	return groups, errs
}

var errNoNodes = errors.New(`the input has no nodes. Give them in one of these ways:
  --nodes 3:cpu=4,memory=16Gi   nodes of a size
  --nodes 3:eks/m6i.xlarge      nodes of a cloud type (eks, gke or aks)
  -f nodes.yaml                 Node objects, as from: kubectl get nodes -o yaml
  --live                        the cluster of your kubeconfig`)

// loadWithNodes is load for the commands that cannot answer without nodes.
func (in *input) loadWithNodes(cmd *cobra.Command) (*object.Set, plan.Options, error) {
	set, err := in.load(cmd)
	if err != nil {
		return nil, plan.Options{}, err
	}
	if len(set.Nodes) == 0 && set.Reading == nil {
		return nil, plan.Options{}, errNoNodes
	}
	if set.Reading.HidesRoom() && !in.partial {
		reading := set.Reading
		if set = change.Apart(set); set == nil {
			return nil, plan.Options{}, errBlind(cmd, reading)
		}
	}
	opts, err := in.options(set)
	return set, opts, err
}

func (in *input) options(set *object.Set) (opts plan.Options, err error) {
	opts.Seed = in.seed
	if in.kubeVersion != "" {
		if opts.Version, err = kubeversion.Parse(in.kubeVersion); err != nil {
			return opts, fmt.Errorf("--kube-version: %w", err)
		}
		if opts.Version != opts.Version.Nearest() {
			return opts, fmt.Errorf("--kube-version: podfit knows the rules of %s to %s; the nearest to %s is %s",
				kubeversion.Oldest, kubeversion.Newest, opts.Version, opts.Version.Nearest())
		}
	}
	opts.Scale, err = capacity.Scale(set, in.scale, in.defaultNamespace())
	return opts, err
}

// plan reads the input and plans it.
func (in *input) plan(cmd *cobra.Command) (*plan.Plan, error) {
	set, opts, err := in.loadWithNodes(cmd)
	if err != nil {
		return nil, err
	}
	progress := startProgress(cmd, "Placing pods")
	defer progress.stop()
	opts.Progress = progress.update
	p, err := plan.Build(set, opts)
	if err == nil {
		p.Options.Progress = nil
	}
	return p, err
}
