package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"podfit/internal/diag"
	"podfit/internal/input/history"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/report"
)

// historyFlags say where to get real usage.
type historyFlags struct {
	server    history.Server
	tokenFile string
	since     usage.Duration
	untilText string
	// until is set by connect.
	until time.Time

	client *history.Client
}

func (h *historyFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	h.since = usage.Duration(7 * 24 * time.Hour)
	flags.StringVar(&h.server.URL, "prometheus", "", "take each container's usage from the Prometheus at this `URL`")
	flags.Var(&h.since, "since", "how long the history is")
	flags.StringVar(&h.untilText, "until", "", "end the history at this `time`, such as 2026-06-01T00:00:00Z, or so long ago, such as 3d (default: now)")
	flags.StringArrayVar(&h.server.Matchers, "prometheus-match", nil, "add a label `matcher` to each query, such as cluster=prod (repeatable)")
	flags.StringArrayVar(&h.server.Headers, "prometheus-header", nil, "send a `header`, such as 'X-Scope-OrgID: shop' (repeatable)")
	flags.StringVar(&h.tokenFile, "prometheus-token-file", "", "send the bearer token in this `file`")
	flags.StringVar(&h.server.Token, "prometheus-token", "", "send this bearer `token`; other users of this machine can see arguments")
	cmd.MarkFlagsMutuallyExclusive("prometheus-token", "prometheus-token-file")
}

// connect checks the flags, before the time is spent on reading a cluster.
func (h *historyFlags) connect(cmd *cobra.Command) (err error) {
	if !cmd.Flags().Changed("prometheus") {
		for _, name := range []string{"since", "until", "prometheus-match", "prometheus-header", "prometheus-token-file", "prometheus-token"} {
			if cmd.Flags().Changed(name) {
				return fmt.Errorf("--%s is about history, but none is read; add --prometheus URL", name)
			}
		}
		return nil
	}
	if time.Duration(h.since) < time.Minute {
		return errors.New("--since must be at least 1m; write it like 6h or 7d")
	}
	if h.until, err = parseUntil(h.untilText, time.Now()); err != nil {
		return err
	}
	if h.tokenFile != "" {
		if h.server.Token, err = readToken(h.tokenFile); err != nil {
			return fmt.Errorf("--prometheus-token-file: %w", err)
		}
	}
	h.client, err = history.Connect(h.server)
	return err
}

func parseUntil(text string, now time.Time) (time.Time, error) {
	if ago, err := usage.ParseDuration(cmp.Or(text, "0s")); err == nil {
		return now.Add(-ago), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse(time.DateOnly, text)
	}
	if err != nil || at.After(now) {
		return at, fmt.Errorf("--until: %q is not a time in the past; write it like 2026-06-01T09:00:00Z, 2026-06-01 or 3d", text)
	}
	return at, nil
}

func readToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return "", failure.Err // the path may be the token itself, given to the wrong flag
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if token := strings.TrimSpace(string(text)); token != "" || err != nil {
		return token, err
	}
	return "", errors.New("the file is empty")
}

// read fetches the history of the cluster's workloads, if any was asked for, and says on stderr what it lacks.
func (h *historyFlags) read(cmd *cobra.Command, set *object.Set, namespace string) ([]*usage.Usage, error) {
	if h.client == nil {
		return nil, nil
	}
	progress := startProgress(cmd, "Reading history, by namespace")
	result, err := h.client.Read(cmd.Context(), set, history.Options{
		Since: time.Duration(h.since), Until: h.until, Namespace: namespace, Progress: progress.update,
	})
	progress.stop()
	if err != nil {
		return nil, err
	}
	for _, note := range report.HistoryNotes(result) {
		warn(cmd, note)
	}
	return result.Usages, nil
}

// addTo adds the history to the input, before the Usage that the user wrote.
func (h *historyFlags) addTo(cmd *cobra.Command, set *object.Set, namespace string) error {
	usages, err := h.read(cmd, set, namespace)
	items := make([]object.Item[usage.Usage], len(usages))
	for i, u := range usages {
		items[i] = object.Item[usage.Usage]{Source: object.Source{Ref: diag.Ref{Kind: usage.Kind, Namespace: u.Namespace, Name: u.Name}}, Obj: u}
	}
	set.Usages = append(items, set.Usages...)
	return err
}

// warn writes a line on stderr that is no error.
func warn(cmd *cobra.Command, text string) { fmt.Fprintln(cmd.ErrOrStderr(), report.Clean(text)) }
