package findings

import "podfit/internal/diag"

// overTime are the findings of the commands that have a clock.
var overTime = []Rule{
	{
		"usage-unmatched", diag.Info, "Recorded history matches no container",
		"The workload or container that it measured is no longer in the input, so the history is not used.",
	},
	{
		"usage-few-threads", diag.Warning, "A Usage wants more CPU than its threads can use",
		"A thread uses at most one core. Raise threads, or lower cpu.",
	},
	{
		"usage-init-never-ends", diag.Warning, "An init container's Usage has no exit",
		"The init container runs for ever, so the pod's other containers never start. Add exit to the Usage.",
	},
	{
		"usage-job-never-ends", diag.Warning, "A CronJob's Usage has no exit",
		"Its Jobs run for ever, so they pile up or block the next. Add exit to the Usage.",
	},
	{
		"usage-volume-full", diag.Warning, "A Usage writes more than a memory-backed emptyDir holds",
		"The writes past its sizeLimit fail, and the program may fail with them. Raise the sizeLimit and the memory limit.",
	},
	{
		"usage-hidden", diag.Info, "Measured usage understates demand",
		"Throttling, a limit, a kill or a gap in the data hid part of what the container wanted.",
	},
	{
		"usage-follows-limit", diag.Warning, "Measured memory is of another limit",
		"The program sizes its heap from its memory limit, so under a new one it uses another amount than was measured. Measure it again.",
	},
	{
		"limit-too-low", diag.Critical, "A memory limit that is too low cannot be raised",
		"A LimitRange, a quota or the container's owner keeps `recommend` from raising it, so the container is still OOM-killed.",
	},
	{
		"cronjob-not-due", diag.Info, "A CronJob does not fire in the time covered",
		"Its first run comes after the end. Lengthen --for.",
	},
	{
		"cronjob-overruns", diag.Warning, "Each run of a CronJob is replaced before it ends",
		"With concurrencyPolicy: Replace, a run that takes longer than the schedule allows never completes. Schedule it less often.",
	},
	{
		"rollout-unfinished", diag.Warning, "A rollout has not finished by the end",
		"Old pods still run, so the result does not show the new template at full size. Mend its new pods, or lengthen --for.",
	},
	{
		"autoscaler-no-request", diag.Warning, "An autoscaler cannot work out utilization",
		"Utilization is a share of the request, so every container needs one for that resource. Set it.",
	},
}
