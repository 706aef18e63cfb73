package workload

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// adopters finds the workloads whose selector matches some labels, by one label that each selector needs.
type adopters map[adopterKey][]adopter

type adopterKey struct{ namespace, key, value string }

type adopter struct {
	*Workload
	selector *metav1.LabelSelector
}

func (all adopters) enlist(w *Workload, selector *metav1.LabelSelector) {
	if selector != nil && w.Exists() && w.Outcome != object.Pruned {
		all.add(w, selector)
	}
}

func (all adopters) add(w *Workload, selector *metav1.LabelSelector) {
	key := adopterKey{namespace: w.Ref.Namespace}
	for k, v := range selector.MatchLabels {
		other := adopterKey{w.Ref.Namespace, k, v}
		if key.key == "" || cmp.Or(len(all[other])-len(all[key]), cmp.Compare(k, key.key)) < 0 {
			key = other
		}
	}
	all[key] = append(all[key], adopter{w, selector})
}

func anyOne(*Workload) bool { return true }

// find returns the first in the input of those that match and are willing, or nil.
func (all adopters) find(namespace string, labels map[string]string, willing func(*Workload) bool) (first *Workload) {
	if len(all) == 0 {
		return nil
	}
	try := func(key adopterKey) {
		for _, a := range all[key] {
			if (first == nil || a.Order < first.Order) && willing(a.Workload) && cluster.RulesOf(a.selector).Match(labels) {
				first = a.Workload
			}
		}
	}
	try(adopterKey{namespace: namespace})
	for k, v := range labels {
		try(adopterKey{namespace, k, v})
	}
	return first
}
