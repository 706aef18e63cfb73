package cli

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"podfit/internal/phrase"
)

// progress shows long work on stderr, if that is a terminal. Short work shows nothing.
type progress struct {
	done, total atomic.Int64
	stop        func()
}

func startProgress(cmd *cobra.Command, what string) *progress {
	p, w := &progress{stop: func() {}}, cmd.ErrOrStderr()
	if _, isTerminal := terminalWidth(w); !isTerminal {
		return p
	}
	quit, ended := make(chan struct{}), make(chan struct{})
	p.stop = func() {
		close(quit)
		<-ended
	}
	go func() {
		defer close(ended)
		start, shown := time.Now(), ""
		for tick := time.Tick(300 * time.Millisecond); ; {
			select {
			case <-quit:
				if shown != "" {
					fmt.Fprintf(w, "\r%*s\r", len(shown), "")
				}
				return
			case <-tick:
				shown = fmt.Sprintf("%s... %.0fs", what, time.Since(start).Seconds())
				if total := p.total.Load(); total > 0 {
					shown += fmt.Sprintf(", %s of %s", phrase.Number(int(p.done.Load())), phrase.Number(int(total)))
				}
				fmt.Fprint(w, "\r", shown)
			}
		}
	}()
	return p
}

func (p *progress) update(done, total int) {
	p.done.Store(int64(done))
	p.total.Store(int64(total))
}
