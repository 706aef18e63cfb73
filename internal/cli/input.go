package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"podfit/internal/answer/capacity"
	"podfit/internal/answer/change"
	"podfit/internal/answer/verdict"
	"podfit/internal/diag"
	"podfit/internal/input/manifest"
	"podfit/internal/input/object"
	"podfit/internal/kube/apply"
	"podfit/internal/kube/autoscale"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
	"podfit/internal/kubeversion"
)

// input holds the flags that say what to read, which are the same for every command.
type input struct {
	files []string
	// kustomized are those of the files that came with -k.
	kustomized  []string
	recursive   bool
	namespace   string
	nodes       []string
	seed        uint64
	kubeVersion string
	live        liveFlags
	scale       []string
	apply       applyFlags
	growth      growthFlags
	// applied is set by load.
	applied *apply.Result
	// keepConfig keeps ConfigMaps and Secrets, which only `run` reads.
	keepConfig bool
	// skipMetrics is set by the commands that never look at what pods use.
	skipMetrics bool
	// partial is set by the commands that can answer without knowing the nodes' room.
	partial bool
}

func (in *input) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&in.files, "filename", "f", nil, "read a `file`, a folder, or - for stdin (repeatable)")
	flags.VarP(kustomizeFlag{flags, &in.kustomized}, "kustomize", "k", "build the kustomization in this `folder`, from local files only (repeatable)")
	flags.BoolVarP(&in.recursive, "recursive", "R", false, "also read the folders inside a folder")
	flags.StringVarP(&in.namespace, "namespace", "n", "", "the `namespace` of objects that name none; of a cluster, show only this one")
	flags.StringArrayVar(&in.nodes, "nodes", nil, nodespec.Help)
	in.growth.register(flags)
	flags.StringSliceVar(&in.scale, "scale", nil, "set a replica count, as `KIND/NAME=N` (repeatable)")
	flags.StringVar(&in.kubeVersion, "kube-version", "", fmt.Sprintf(
		"apply the rules of this `release`, %s to %s (default: the cluster's or the nodes', else %s)",
		kubeversion.Oldest, kubeversion.Newest, kubeversion.Default))
	flags.Uint64Var(&in.seed, "seed", 0, "break ties between nodes by this `number`; with 0 the first node wins")
	in.apply.register(cmd)
	in.live.register(cmd)
}

// kustomizeFlag adds a folder to the paths of -f, so that all input is in one list and in the order given.
type kustomizeFlag struct {
	flags *pflag.FlagSet
	dirs  *[]string
}

func (k kustomizeFlag) Set(dir string) error {
	*k.dirs = append(*k.dirs, dir)
	return k.flags.Set("filename", dir)
}

func (k kustomizeFlag) String() string { return strings.Join(*k.dirs, ",") }
func (kustomizeFlag) Type() string     { return "string" }

// defaultNamespace is where objects and arguments go that name no namespace.
func (in *input) defaultNamespace() string {
	return cmp.Or(in.namespace, in.live.namespace(), corev1.NamespaceDefault)
}

// load reads the files and the cluster, applies the one to the other, and adds the nodes of --nodes. There may be no nodes.
func (in *input) load(cmd *cobra.Command) (*object.Set, error) {
	if len(in.files)+len(in.nodes) == 0 && !in.live.enabled {
		return nil, fmt.Errorf("there is no input; give manifests with -f PATH or -k DIR, or read a cluster with --live. See `%s --help`", cmd.CommandPath())
	}
	version, err := in.version()
	if err = cmp.Or(err, in.live.check(), in.apply.check(len(in.files) > 0), in.growth.read()); err != nil {
		return nil, err
	}
	groups, errs := in.nodeGroups()
	if in.namespace != "" && len(validation.IsDNS1123Label(in.namespace)) > 0 {
		errs = append(errs, &diag.Error{Object: fmt.Sprintf("-n %q", in.namespace), Problem: "no namespace can have this name", Fix: "use lower-case letters, digits and dashes"})
	}
	read, errs, err := in.read(cmd, errs)
	if err != nil {
		return nil, err
	}
	if in.applied, err = in.apply.run(read, version, in.defaultNamespace()); err != nil {
		return nil, errs.With(err).Err()
	}
	set := in.applied.After
	config, err := kubelet.ConfigOf(set.Kubelet)
	if err != nil || len(errs) > 0 {
		return nil, errs.With(plan.Check(set)).Err() // so that one run shows every problem
	}
	if in.namespace != "" && set.Lacks(in.namespace) {
		return nil, fmt.Errorf("the cluster has no namespace %q; correct -n", in.namespace)
	}
	return set, in.addNodes(groups, config)
}

// read adds the files' problems to errs, and reads the cluster only if there are none. err ends the command at once.
func (in *input) read(cmd *cobra.Command, errs diag.Errors) (_ *object.Input, _ diag.Errors, err error) {
	if in.live.enabled && len(errs) == 0 {
		if err := in.live.connect(); err != nil {
			return nil, nil, err
		}
	}
	builder, progress, loaded := object.NewBuilder(), startProgress(cmd, "Reading"), keepInput()
	errs = errs.With(manifest.Load(builder, in.files, manifest.Options{
		Recursive: in.recursive, Kustomized: in.kustomized, Namespace: in.defaultNamespace(), Stdin: cmd.InOrStdin(), KeepConfig: in.keepConfig,
		SkipMetrics: in.skipMetrics,
	}))
	loaded()
	if progress.stop(); in.live.enabled && len(errs) == 0 {
		if err := in.live.readInto(cmd, builder, in.namespace); err != nil {
			return nil, nil, err
		}
	}
	read, err := builder.Input()
	if err != nil {
		return nil, nil, errs.With(err).Err()
	}
	return read, errs, nil
}

// version is that of --kube-version, or 0.
func (in *input) version() (kubeversion.Minor, error) {
	if in.kubeVersion == "" {
		return 0, nil
	}
	v, err := kubeversion.Parse(in.kubeVersion)
	if err != nil {
		return 0, fmt.Errorf("--kube-version: %w", err)
	}
	if v != v.Nearest() {
		return 0, fmt.Errorf("--kube-version: podfit knows the rules of %s to %s; the nearest to %s is %s", kubeversion.Oldest, kubeversion.Newest, v, v.Nearest())
	}
	return v, nil
}

// scope is the part of the input that the question is about.
func (in *input) scope() verdict.Scope {
	return verdict.ScopeOf(in.applied, in.namespace, len(in.scale) > 0)
}

// conclude gives the exit status of a command that answers about a plan and shows no verdict of its own.
func (in *input) conclude(p *plan.Plan) error {
	v, err := verdict.OfPlan(p, in.scope(), nil)
	if err != nil {
		return err
	}
	return exit(v.Status())
}

func (in *input) nodeGroups() (groups []nodespec.Group, errs diag.Errors) {
	for _, text := range in.nodes {
		group, err := nodespec.Parse(text, in.growth.MachineTypes...)
		groups, errs = append(groups, group), errs.With(err)
	}
	return groups, errs
}

var errNoNodes = errors.New(`the input has no nodes. Give them in one of these ways:
  --nodes 3:cpu=4,memory=16Gi   nodes of a size
  --nodes 3:eks/m6i.xlarge      nodes of a cloud type (eks, gke or aks)
  -f nodes.yaml                 Node objects, as from: kubectl get nodes -o yaml
  -f nodepool.yaml              Karpenter's NodePools, which launch what is needed
  --live                        the cluster of your kubeconfig`)

// loadWithNodes is load for the commands that cannot answer without nodes.
func (in *input) loadWithNodes(cmd *cobra.Command) (*object.Set, plan.Options, error) {
	set, err := in.load(cmd)
	if err != nil {
		return nil, plan.Options{}, err
	}
	if len(set.Nodes) == 0 && set.Reading == nil && !autoscale.Present(set) {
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
	opts.Seed, opts.Version = in.seed, in.apply.opts.Version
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
