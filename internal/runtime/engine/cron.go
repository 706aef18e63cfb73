package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// cronJob is a CronJob's schedule.
type cronJob struct {
	*batchv1.CronJobSpec
	schedule cron.Schedule
	zone     *time.Location
	// missed is the latest run that was skipped because one was in progress, or zero.
	missed time.Time
	// replaced counts the runs that the next one stopped.
	replaced int
}

func readCron(source object.Source, spec *batchv1.CronJobSpec) (*cronJob, *diag.Error) {
	c := &cronJob{CronJobSpec: spec, zone: time.UTC}
	const fix = `write five fields, such as "*/5 * * * *"`
	// The library panics on a zone with nothing after it.
	if strings.Contains(spec.Schedule, "TZ=") && !strings.Contains(spec.Schedule, " ") {
		return nil, source.Error("spec.schedule", "there is only a time zone", fix)
	}
	var err error
	if c.schedule, err = cron.ParseStandard(spec.Schedule); err != nil {
		return nil, source.Error("spec.schedule", err.Error(), fix)
	}
	if zone := spec.TimeZone; zone != nil {
		if c.zone, err = time.LoadLocation(*zone); err != nil || *zone == "Local" {
			return nil, source.Error("spec.timeZone", fmt.Sprintf("%q is not a time zone", *zone), "write one such as Europe/Paris")
		}
	}
	return c, nil
}

// first returns the first run from start on, or zero if there is none.
func (c *cronJob) first(start time.Time) time.Time {
	if c.Suspend != nil && *c.Suspend {
		return time.Time{}
	}
	return c.schedule.Next(start.Add(-time.Nanosecond).In(c.zone))
}

func (e *engine) addCron(w *Workload) *diag.Error {
	c, err := readCron(w.controller.Source, w.controller.Cron)
	if err != nil {
		return err
	}
	first := c.first(e.opts.Start)
	if first.IsZero() {
		if !ptr.Deref(c.Suspend, false) {
			e.note(w, "cronjob-not-due", diag.Warning, "correct the schedule", "its schedule %q names no date that exists", c.Schedule)
		}
		return nil
	}
	w.cron = c
	e.fireAt(w, first)
	if wait := first.Sub(e.opts.Start); e.opts.For > 0 && wait >= e.opts.For {
		e.note(w, "cronjob-not-due", diag.Info, "run for longer",
			"its first run is at %s, after the end", first.Format("Mon 2006-01-02 15:04 MST"))
	}
	return nil
}

func (e *engine) fireAt(w *Workload, due time.Time) {
	e.at(due.Sub(e.opts.Start), func() {
		e.fire(w, due)
		if next := w.cron.schedule.Next(due); !next.IsZero() {
			e.fireAt(w, next)
		}
	})
}

func (e *engine) fire(w *Workload, due time.Time) {
	switch policy := w.cron.ConcurrencyPolicy; {
	case policy == batchv1.ForbidConcurrent && len(w.jobs) > 0:
		w.cron.missed = due
		e.log(Event{Reason: ReasonJobSkipped, Workload: w, Message: "Not starting job because prior execution is running and concurrency policy is Forbid"})
		return
	case policy == batchv1.ReplaceConcurrent:
		for _, j := range w.jobs {
			w.cron.replaced++
			j.stop(e, ending{status: cluster.Absent})
		}
	}
	w.cron.missed = time.Time{}
	j := e.addJob(w, fmt.Sprintf("%s-%d", w.Ref.Name, due.Unix()/60))
	e.log(Event{Reason: ReasonJobCreated, Workload: w, Message: "Created job " + j.name})
}

// catchUp starts the run that was last skipped, unless it is past its starting deadline.
func (e *engine) catchUp(w *Workload) {
	c := w.cron
	late := e.opts.Start.Add(e.now).Sub(c.missed)
	if !c.missed.IsZero() && (c.StartingDeadlineSeconds == nil || late <= secondsOf(*c.StartingDeadlineSeconds)) {
		e.fire(w, c.missed)
	}
}
