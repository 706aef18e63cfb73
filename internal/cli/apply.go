package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/apply"
	"podfit/internal/kubeversion"
)

// applyFlags say how the files are applied.
type applyFlags struct {
	opts     apply.Options
	selector string
	patches  []string
}

func (a *applyFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.opts.HelmRelease, "helm-release", "", "the files are this Helm `release`, in the namespace of -n: prune what they lack")
	flags.BoolVar(&a.opts.ServerSide, "server-side", false, "apply as kubectl apply --server-side does (default: as each object was last applied)")
	flags.BoolVar(&a.opts.ForceConflicts, "force-conflicts", false, "with --server-side or --helm-release, take fields over from other managers")
	flags.BoolVar(&a.opts.CreateNamespace, "create-namespace", false, "create the namespace of -n first if the cluster lacks it, as Helm does")
	flags.StringArrayVar(&a.patches, "patch", nil, "apply the patches in this `file` over the input, such as those of recommend -o patch (repeatable)")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("patch", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	if flags.Lookup("selector") == nil { // top has its own
		flags.BoolVar(&a.opts.Prune, "prune", false, "remove the objects that match -l and are not in the files, as kubectl apply does")
		flags.StringVarP(&a.selector, "selector", "l", "", "apply only the objects that match this label `selector`")
	}
}

// check refuses what kubectl refuses.
func (a *applyFlags) check(hasFiles bool) (err error) {
	switch o := &a.opts; {
	case !hasFiles && (o.HelmRelease != "" || o.Prune || o.ServerSide || a.selector != ""):
		return errors.New("--helm-release, --server-side, --prune and -l say how files are applied, but there are none; add -f PATH")
	case o.ForceConflicts && !o.ServerSide && o.HelmRelease == "":
		return errors.New("--force-conflicts works only with --server-side or --helm-release")
	case o.Prune && a.selector == "":
		return errors.New("--prune needs -l SELECTOR, to say which objects the files stand for")
	case o.Prune && o.ServerSide:
		return errors.New("kubectl does not prune with --server-side; leave that out, and each object is applied as it last was")
	case o.HelmRelease != "" && a.selector != "":
		return errors.New("a Helm release is applied whole and prunes by itself; leave out --prune and -l")
	case a.selector != "":
		if o.Selector, err = labels.Parse(a.selector); err != nil {
			return fmt.Errorf("--selector: %w; write it like app=web or 'tier in (a,b)'", err)
		}
	}
	return nil
}

// run applies the files to the cluster, which may be empty.
func (a *applyFlags) run(read *object.Input, version kubeversion.Minor, namespace string) (*apply.Result, error) {
	a.opts.Version, a.opts.Namespace = version, namespace
	applied := apply.Run(read, a.opts)
	if a.selector != "" && len(applied.After.Applied) == 0 {
		return nil, fmt.Errorf("no object in the files matches -l %s, so kubectl would apply nothing; correct the selector", a.selector)
	}
	if len(a.patches) == 0 {
		return applied, nil
	}
	patches, err := a.readPatches(namespace)
	if err != nil {
		return nil, err
	}
	return applied.Patch(patches, version)
}

func (a *applyFlags) readPatches(namespace string) (all []*apply.Patch, _ error) {
	var errs diag.Errors
	for _, path := range a.patches {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--patch: %w", err)
		}
		patches, bad := apply.ParsePatches(path, text, namespace)
		all, errs = append(all, patches...), append(errs, bad...)
	}
	return all, errs.Err()
}
