package engine

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// damper holds an autoscaler back from following every recommendation at once.
type damper struct {
	up, down direction
	// plain is set with no behavior, for which the controller has an older rule.
	plain bool
	// wishes has recent recommendations, and moves recent changes in replicas.
	wishes, moves []dated
}

type dated struct {
	at    time.Duration
	count int
}

// direction is a behavior's rules for one way, with defaults filled in.
type direction struct {
	window    time.Duration
	policies  []autoscalingv2.HPAScalingPolicy
	choice    autoscalingv2.ScalingPolicySelect
	tolerance float64
}

func newDamper(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, replicas int) damper {
	d := damper{plain: behavior == nil, wishes: []dated{{0, replicas}}}
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	d.up = direction{policies: []autoscalingv2.HPAScalingPolicy{doubling, fourPods}, tolerance: tolerance}
	d.down = direction{window: scaleDownWindow, policies: d.up.policies[:1], tolerance: tolerance}
	if behavior != nil {
		d.up.override(behavior.ScaleUp)
		d.down.override(behavior.ScaleDown)
	}
	return d
}

func (d *direction) override(rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	if rules.StabilizationWindowSeconds != nil {
		d.window = secondsOf(*rules.StabilizationWindowSeconds)
	}
	if len(rules.Policies) > 0 {
		d.policies = rules.Policies
	}
	if rules.SelectPolicy != nil {
		d.choice = *rules.SelectPolicy
	}
	if rules.Tolerance != nil {
		d.tolerance = rules.Tolerance.AsApproximateFloat64()
	}
}

// damp returns how far to go now towards a recommendation.
func (d *damper) damp(now time.Duration, current, wish int) int {
	up, down := &d.up, &d.down
	// Of equal wishes only the latest matters.
	d.wishes = slices.DeleteFunc(d.wishes, func(w dated) bool { return w.count == wish || now-w.at >= max(up.window, down.window) })
	floor, ceiling := wish, wish
	for _, w := range d.wishes {
		if now-w.at < up.window {
			floor = min(floor, w.count)
		}
		if now-w.at < down.window {
			ceiling = max(ceiling, w.count)
		}
	}
	d.wishes = append(d.wishes, dated{now, wish})
	if d.plain {
		return min(ceiling, max(2*current, 4))
	}
	if floor > current {
		return min(floor, current+d.step(now, current, up, +1))
	}
	if ceiling < current {
		return max(ceiling, current-d.step(now, current, down, -1))
	}
	return current
}

// step returns how many replicas the policies let be added, or with sign -1 removed.
func (d *damper) step(now time.Duration, current int, rules *direction, sign int) int {
	if rules.choice == autoscalingv2.DisabledPolicySelect {
		return 0
	}
	var steps []int
	for _, policy := range rules.policies {
		before := current
		for _, m := range d.moves {
			if now-m.at < secondsOf(policy.PeriodSeconds) {
				before -= m.count
			}
		}
		allowed := before + sign*int(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			exact := float64(before) * (1 + float64(sign)*float64(policy.Value)/100)
			if allowed = int(exact); sign > 0 {
				allowed = int(math.Ceil(exact))
			}
		}
		steps = append(steps, max(sign*(allowed-current), 0))
	}
	if rules.choice == autoscalingv2.MinChangePolicySelect {
		return slices.Min(steps)
	}
	return slices.Max(steps)
}

// moved records a change in replicas, for as long as the longest period that a policy may have.
func (d *damper) moved(now time.Duration, by int) {
	d.moves = append(slices.DeleteFunc(d.moves, func(m dated) bool { return now-m.at > 30*time.Minute }), dated{now, by})
}
