package sim

import (
	"math"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

// line is an amount that changes at a steady rate: value at the node's time, and slope per second.
type line struct{ value, slope float64 }

// after returns the amount some seconds on. The conversion blocks fused
// multiply-add, so that every CPU gives the same result.
func (l line) after(seconds float64) float64 { return l.value + float64(l.slope*seconds) }

func (l *line) move(seconds float64) { l.value = l.after(seconds) }

func (l *line) add(m line) { l.value, l.slope = l.value+m.value, l.slope+m.slope }

func (l line) bytes() quantity.Bytes { return toBytes(l.value) }

func toBytes(value float64) quantity.Bytes { return quantity.Bytes(value + 0.5) }

// reaches returns when a line that is heading for a level gets there, which is always after now.
func (l line) reaches(level float64, now time.Duration) time.Duration {
	wait := math.Ceil((level - l.value) / l.slope * float64(time.Second))
	if wait > 0 && wait < float64(2*usage.MaxDuration) {
		return now + time.Duration(wait)
	}
	return usage.Forever
}

// over reports whether the line is past a limit in bytes. Zero is no limit.
func (l line) over(limit quantity.Bytes) bool { return limit > 0 && l.value >= float64(limit)+0.5 }

// passes returns when the line will be over a limit that it is not yet over.
func (l line) passes(limit quantity.Bytes, now time.Duration) time.Duration {
	if l.slope <= 0 || limit == 0 {
		return usage.Forever
	}
	return l.reaches(float64(limit)+1, now)
}

// inSeconds is Duration.Seconds without its two divisions.
func inSeconds(d time.Duration) float64 { return float64(d) * 1e-9 }

// follower reads several Series at one moment, and notes how long all of what it read holds.
type follower struct {
	now, origin, until time.Duration
}

// cursor is a place in a Series: the points that are not past, and the segment in hand.
type cursor[T usage.Amount] struct {
	points usage.Series[T]
	// segment holds from since until the time until, on the Series' own clock.
	segment      line
	since, until time.Duration
}

// follow reads a Series. Each has its own points, so mostly the segment in hand still holds.
func follow[T usage.Amount](f *follower, c *cursor[T]) line {
	at := f.now - f.origin
	if at >= c.until {
		c.moveTo(at)
	}
	f.until = min(f.until, c.until+f.origin)
	return line{c.segment.after(inSeconds(at - c.since)), c.segment.slope}
}

func (c *cursor[T]) moveTo(at time.Duration) {
	if p := c.points; len(p) > 2 && at == time.Duration(p[1].At) && at < time.Duration(p[2].At) { // as at nearly every step
		c.points, c.since, c.until = p[1:], at, time.Duration(p[2].At)
		c.segment = line{float64(p[1].Value), float64(p[2].Value-p[1].Value) / inSeconds(c.until-at)}
		return
	}
	c.points, c.since = c.points.From(at), at
	if len(c.points) > 0 {
		c.since = min(at, time.Duration(c.points[0].At))
	}
	c.segment.value, c.segment.slope, c.until = c.points.Segment(c.since)
}

// above reports whether the line is above a level from now on, up to the moment it crosses.
func (f *follower) above(l line, level float64) bool {
	// To find the moment takes a division, and most lines end well short of the level.
	if l.slope != 0 && (l.value > level || l.after(inSeconds(f.until-f.now)) >= level*(1-slack)-slack) {
		f.until = min(f.until, l.reaches(level, f.now))
	}
	return l.value > level || l.value == level && l.slope > 0
}

// atMost cuts a line off at a level.
func (f *follower) atMost(l line, level float64) line {
	if f.above(l, level) {
		return line{value: level}
	}
	return l
}
