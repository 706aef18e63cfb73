package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/plan"
)

// homesOf numbers the nodes that hold pods which could move, and returns each such pod's.
func homesOf(set *object.Set) map[diag.Ref]int {
	homes, numbers := map[diag.Ref]int{}, map[string]int{}
	for _, pod := range set.Pods {
		if pod.NodeName == "" || !pod.HasRun() || pod.Ended() || pod.BelongsToNode() {
			continue
		}
		if _, known := numbers[pod.NodeName]; !known {
			numbers[pod.NodeName] = len(numbers)
		}
		homes[pod.Ref] = numbers[pod.NodeName]
	}
	return homes
}

// regrouped tries again a plan that leaves pods waiting, if it has a node for each of today's: pods that share
// a node today are nominated for the same new one, as when nodes are replaced one by one. It returns the better plan.
func regrouped(p *plan.Plan, homes map[diag.Ref]int) (*plan.Plan, error) {
	set := *p.Set
	if len(homes) == 0 || countWaiting(p) == 0 {
		return p, nil
	}
	set.Pods = slices.Clone(set.Pods)
	for i, pod := range set.Pods {
		home, moves := homes[pod.Ref]
		if moves && home >= len(set.Nodes) {
			return p, nil
		}
		if moves {
			own := *pod
			own.NominatedNode, set.Pods[i] = set.Nodes[home].Ref.Name, &own
		}
	}
	again, err := plan.Build(&set, p.Options)
	if err != nil || countWaiting(again) < countWaiting(p) {
		return again, err
	}
	return p, nil
}

func countWaiting(p *plan.Plan) (count int) {
	for _, pod := range p.Cluster.Pods {
		if waiting(pod) {
			count++
		}
	}
	return count
}

// Replaced returns the set on new nodes alone, with its rollouts ended and every pod that can move still to be placed.
func Replaced(set *object.Set, nodes []object.Item[corev1.Node], opts plan.Options) (*object.Set, error) {
	rolled, err := RolledOut(set, opts)
	if err != nil {
		return nil, err
	}
	p, err := plan.Build(On(rolled, nodes), opts)
	if err == nil {
		p, err = regrouped(p, homesOf(rolled))
	}
	if err != nil {
		return nil, err
	}
	return p.Set, nil
}
