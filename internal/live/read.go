package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"

	"podfit/internal/live/snapshot"
	"podfit/internal/object"
)

// Read lists the cluster and calls add for each object, always in the same
// order. A kind that may not be listed cluster-wide is tried in the context's
// namespace and in the given ones, and recorded as a gap in the Reading. After
// an error, what was added is incomplete and must be thrown away.
func (c *Client) Read(ctx context.Context, namespaces []string, add func(snapshot.Object)) (*object.Reading, error) {
	reading := &object.Reading{
		TypeMeta:   metav1.TypeMeta{APIVersion: "podfit/v1", Kind: "Reading"},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
	}
	var err error
	if reading.ServerVersion, err = c.version(ctx); err != nil {
		return nil, c.explain("its version", err)
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(append([]string{c.Namespace}, namespaces...))))
	namespaces = slices.DeleteFunc(namespaces, func(name string) bool { return len(validation.IsDNS1123Label(name)) > 0 })

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// All kinds are asked for at once, and each then waits its turn with one page in hand.
	listings := make([]*listing, len(kinds))
	for i, k := range kinds {
		listings[i] = c.start(ctx, k, namespaces)
	}
	for i, l := range listings {
		for page := range l.pages {
			for _, o := range page {
				add(o)
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if l.err != nil {
			return nil, c.explain(kinds[i].String(), l.err)
		}
		if l.gap != nil {
			reading.Unread = append(reading.Unread, *l.gap)
		}
	}
	if pods := reading.Gap("pods"); pods != nil && len(pods.Except) == 0 && reading.Gap("nodes") != nil {
		return nil, fmt.Errorf("%s lets you list neither nodes nor pods (%s); pass -n with a namespace of yours, or ask for podfit's ClusterRole",
			c.server(), pods.Reason)
	}
	return reading, nil
}

// version is empty if the server keeps it to itself.
func (c *Client) version(ctx context.Context) (string, error) {
	answer, err := c.get(ctx, versionPath, nil)
	if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var info version.Info
	if json.Unmarshal(answer.body, &info) != nil {
		return "", errNotKubernetes
	}
	return info.GitVersion, nil
}

// listing is one kind being read. Its gap and err are set when pages is closed.
type listing struct {
	pages chan []snapshot.Object
	gap   *object.Gap
	err   error
}

func (c *Client) start(ctx context.Context, k kind, namespaces []string) *listing {
	l := &listing{pages: make(chan []snapshot.Object)}
	go func() {
		defer close(l.pages)
		l.gap, l.err = c.listAll(ctx, k, namespaces, func(page []snapshot.Object) {
			select {
			case l.pages <- page:
			case <-ctx.Done():
			}
		})
	}()
	return l
}

// listAll lists a kind everywhere, or else wherever it may.
func (c *Client) listAll(ctx context.Context, k kind, namespaces []string, send func([]snapshot.Object)) (*object.Gap, error) {
	err := c.list(ctx, k, "", send)
	reason := gapReason(k, err)
	if reason == "" {
		return nil, err
	}
	gap := &object.Gap{Resource: k.String(), Reason: reason}
	if reason != object.Forbidden || !k.namespaced {
		return gap, nil
	}
	for _, namespace := range namespaces {
		if err := c.list(ctx, k, namespace, send); err == nil {
			gap.Except = append(gap.Except, namespace)
		} else if gapReason(k, err) == "" {
			return nil, err
		}
	}
	return gap, nil
}

// gapReason says why a list's failure is one to answer without, or is empty.
func gapReason(k kind, err error) object.GapReason {
	_, cutShort := errors.AsType[cutShortError](err)
	switch status := statusOf(err); {
	case err == nil, cutShort && !k.optional():
		return ""
	case cutShort:
		return object.Unavailable
	case status == http.StatusForbidden:
		return object.Forbidden
	case status == http.StatusNotFound:
		return object.NotServed
	case k.optional():
		return object.Unavailable
	}
	return ""
}
