package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/phrase"
	"podfit/internal/quantity"
	"podfit/internal/report"
	"podfit/internal/runtime/engine"
)

// runView shows a run as it goes. On a terminal, notes and logs scroll past above
// a frame that is drawn again and again. Anywhere else, all is plain lines.
type runView struct {
	w   io.Writer
	out *output
	// duration is that of --for, and broken is called when nobody reads w any more.
	duration time.Duration
	broken   func()

	mu     sync.Mutex
	frame  []byte
	events []engine.Event
	// drawn is when progress was last shown, and layers how many were done by then.
	drawn  time.Time
	layers int
}

const redrawEvery = 200 * time.Millisecond

// terminalHeight is 0 for what cannot be drawn on.
func (v *runView) terminalHeight() int {
	if _, isTerminal := terminalWidth(v.w); !isTerminal || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if _, lines, err := term.GetSize(int(v.w.(*os.File).Fd())); err == nil && lines > 0 {
		return lines
	}
	return 24
}

func (v *runView) render(text func(*report.Printer)) []byte {
	var buf bytes.Buffer
	p := report.NewPrinter(&buf, v.out.printer(v.w).Style)
	text(p)
	_ = p.Flush() // a buffer takes everything
	return buf.Bytes()
}

// show writes lines that stay, and then the frame. It leaves the cursor at the
// frame's top, so that the next call erases it whatever the window's size by then.
func (v *runView) show(lasting []byte) {
	text := lasting
	if v.terminalHeight() > 0 {
		const eraseBelow, cutLongLines, wrapLongLines = "\r\x1b[J", "\x1b[?7l", "\x1b[?7h"
		text = append([]byte(eraseBelow), lasting...)
		if lines := bytes.Count(v.frame, []byte("\n")); lines > 0 {
			text = fmt.Appendf(text, "%s\n%s%s\x1b[%dA", cutLongLines, v.frame, wrapLongLines, lines+1)
		}
	}
	if _, err := v.w.Write(text); err != nil {
		v.broken()
	}
}

func (v *runView) print(text func(*report.Printer)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.show(v.render(text))
}

func (v *runView) note(text string) {
	v.print(func(p *report.Printer) { p.Text(report.Faint, "Note: ", text+".") })
}

func (v *runView) log(pod, container, line string) {
	pod, line = strings.TrimPrefix(pod, corev1.NamespaceDefault+"/"), strings.ReplaceAll(line, "\t", "    ")
	v.print(func(p *report.Printer) { p.Line(report.Plain, "[%s/%s] %s", pod, container, line) })
}

func (v *runView) progress(image string, done, layers int, size quantity.Bytes) {
	v.mu.Lock()
	defer v.mu.Unlock()
	onTerminal := v.terminalHeight() > 0
	// Plain lines come with each layer, and every few seconds within a large one.
	if pause := time.Since(v.drawn); done == v.layers && (pause < redrawEvery || !onTerminal && pause < 5*time.Second) {
		return
	}
	v.drawn, v.layers = time.Now(), done
	text := v.render(func(p *report.Printer) {
		p.Line(report.Plain, "Unpacking %s: %d of %s, %dMi", image, done, phrase.Count(layers, "layer"), size>>20)
	})
	if v.frame = nil; onTerminal && done < layers {
		v.frame, text = text, nil
	}
	v.show(text)
}

func (v *runView) event(e engine.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.terminalHeight() == 0 {
		v.show(v.render(func(p *report.Printer) { p.RunEvent(e) }))
		return
	}
	v.events = append(v.events[max(0, len(v.events)+1-report.RunFrameEvents):], e)
}

func (v *runView) step(now time.Duration, pods []*engine.Pod) {
	v.mu.Lock()
	defer v.mu.Unlock()
	lines := v.terminalHeight()
	if lines == 0 || time.Since(v.drawn) < redrawEvery {
		return
	}
	v.drawn = time.Now()
	v.frame = v.render((&report.RunFrame{Now: now, For: v.duration, Pods: pods, Events: v.events, Lines: lines}).Text)
	v.show(nil)
}

// clear takes the frame off the screen.
func (v *runView) clear() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.frame = nil
	v.show(nil)
}
