package live

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"podfit/internal/input/snapshot"
)

const (
	pageSize = 500
	// expiries is how often one list may lose its place before podfit gives up.
	expiries = 5
)

var errGoesRound = errors.New("it gave the same continue token twice, so the list would never end; check any proxy or cache in between")

// cutShortError marks a failure after some of a list was handed on, which can
// never be passed off as a gap.
type cutShortError struct{ error }

func (e cutShortError) Unwrap() error { return e.error }

// list sends one kind's objects a page at a time, each object once.
func (c *Client) list(ctx context.Context, k kind, namespace string, send func([]snapshot.Object)) error {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	seen := map[types.NamespacedName]bool{}
	tokens := map[string]bool{}
	var buffer bytes.Buffer
	for expired := 0; ; {
		var p page
		answer, err := c.get(ctx, k.path(namespace), query, &buffer)
		if err == nil {
			p, err = c.decodePage(k, answer)
		}
		if r, ok := errors.AsType[*refusal](err); ok && r.Code == http.StatusGone && expired < expiries {
			// The server offers a token that goes on from the same place in
			// newer data. Without one, the list starts again.
			expired++
			clear(tokens)
			query.Set("continue", r.Continue)
			continue
		}
		if err == nil && tokens[p.next] {
			err = errGoesRound
		}
		if err != nil && len(seen) > 0 {
			return cutShortError{err}
		} else if err != nil {
			return err
		}
		send(slices.DeleteFunc(p.objects, func(o snapshot.Object) bool {
			name := types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
			again := seen[name]
			seen[name] = true
			return again
		}))
		if p.next == "" {
			return nil
		}
		tokens[p.next] = true
		query.Set("continue", p.next)
	}
}
