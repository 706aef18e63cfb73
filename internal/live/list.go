package live

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"podfit/internal/live/snapshot"
)

const (
	pageSize = 500
	// expiries is how often one list may lose its place before podfit gives up.
	expiries = 5
)

// cutShortError marks a failure after some of a list was handed on, which can
// never be passed off as a gap.
type cutShortError struct{ error }

func (e cutShortError) Unwrap() error { return e.error }

// list sends one kind's objects a page at a time, each object once.
func (c *Client) list(ctx context.Context, k kind, namespace string, send func([]snapshot.Object)) error {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	seen := map[types.NamespacedName]bool{}
	for expired := 0; ; {
		page, err := c.page(ctx, k, namespace, query)
		if r, ok := errors.AsType[*refusal](err); ok && r.Code == http.StatusGone && expired < expiries {
			// The server offers a token that goes on from the same place in
			// newer data. Without one, the list starts again.
			expired++
			query.Set("continue", r.Continue)
			continue
		}
		if err != nil && len(seen) > 0 {
			return cutShortError{err}
		} else if err != nil {
			return err
		}
		send(unseen(k, page, seen))
		if page.GetContinue() == "" {
			return nil
		}
		query.Set("continue", page.GetContinue())
	}
}

func (c *Client) page(ctx context.Context, k kind, namespace string, query url.Values) (list, error) {
	answer, err := c.get(ctx, k.path(namespace), query)
	if err != nil {
		return nil, err
	}
	page := k.empty.DeepCopyObject().(list)
	if err := answer.decode(page); err != nil {
		return nil, err
	}
	if !answer.protobuf && page.GetObjectKind().GroupVersionKind().Kind == "" {
		return nil, errNotKubernetes // any JSON object would pass for an empty list
	}
	return page, nil
}

// unseen cuts down the objects of a page that no earlier page had.
func unseen(k kind, page list, seen map[types.NamespacedName]bool) []snapshot.Object {
	objects := make([]snapshot.Object, 0, meta.LenList(page))
	_ = meta.EachListItem(page, func(item runtime.Object) error { // fails only for what is not a list
		whole := item.(snapshot.Object)
		if name := (types.NamespacedName{Namespace: whole.GetNamespace(), Name: whole.GetName()}); !seen[name] {
			seen[name] = true
			cut := snapshot.Cut(whole)
			cut.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
			objects = append(objects, cut)
		}
		return nil
	})
	return objects
}
