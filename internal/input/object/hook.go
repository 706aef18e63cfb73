package object

import (
	"slices"
	"strings"
)

// Hook says when Helm or Argo CD creates an object.
type Hook uint8

// The kinds of hook.
const (
	NoHook Hook = iota
	// ReleaseHook is deleted and created anew by each release.
	ReleaseHook
	// IdleHook is for tests, deletions and rollbacks. A release does not create it.
	IdleHook
)

func hookOf(annotations map[string]string) Hook {
	events := annotations["helm.sh/hook"] + annotations["argocd.argoproj.io/hook"]
	switch {
	case events == "":
		return NoHook
	case strings.Contains(events, "-install"), strings.Contains(events, "-upgrade"), strings.Contains(strings.ReplaceAll(events, "SyncFail", ""), "Sync"):
		return ReleaseHook
	}
	return IdleHook
}

// skipIdleHooks leaves the cluster as it is where a release would.
func skipIdleHooks[V interface {
	comparable
	version[V]
}](all []V, skipped map[string]int) []V {
	var none V
	for i, v := range all {
		if src := v.source(); src.Hook == IdleHook && !src.FromCluster {
			all[i] = *v.replaces()
			skipped["idle hook"]++
		}
	}
	return slices.DeleteFunc(all, func(v V) bool { return v == none })
}
