package history

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/net/http/httpguts"
)

// Server says how to reach a Prometheus, or anything that serves its query API.
type Server struct {
	URL   string
	Token string
	// Headers are written "Name: value".
	Headers []string
	// Matchers are added to every selector, such as cluster="prod".
	Matchers []string
}

const (
	// pingTimeout finds a dead server quickly.
	pingTimeout = 15 * time.Second
	// queryTimeout is past Prometheus' own two minutes, whose refusal makes podfit ask for less.
	queryTimeout = 150 * time.Second
	tries        = 5
)

// Client asks one server, a query at a time.
type Client struct {
	api promv1.API
	// address has no password or query string.
	address  string
	header   http.Header
	secrets  []string
	matchers []string
	// status is that of the last response, which the API client does not give out.
	status int
	// pause is the first wait before a retry.
	pause time.Duration
}

// Connect checks the settings. It sends nothing yet. No error quotes them, since any may hold a password.
func Connect(s Server) (*Client, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("--prometheus is not a URL; write it like http://localhost:9090")
	}
	password, _ := u.User.Password()
	c := &Client{address: u.Scheme + "://" + u.Host, header: http.Header{}, secrets: []string{password, s.Token}, pause: time.Second}
	if u.User != nil {
		c.secrets = append(c.secrets, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	for _, values := range u.Query() {
		c.secrets = append(c.secrets, values...)
	}
	for i, line := range s.Headers {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--prometheus-header number %d is not a header; write it like 'X-Scope-OrgID: shop'", i+1)
		}
		c.header.Add(name, value)
		c.secrets = append(c.secrets, strings.Fields(value)...)
	}
	if s.Token != "" {
		if !httpguts.ValidHeaderFieldValue(s.Token) {
			return nil, errors.New("the Prometheus token has a line break or a control character; give the token alone")
		}
		c.header.Set("Authorization", "Bearer "+s.Token)
	}
	if c.matchers, err = parseMatchers(s.Matchers); err != nil {
		return nil, err
	}
	// The longest go first, so that a short one cannot break up another that holds it.
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
	// A redirect would take the token along.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{Address: s.URL, Client: &http.Client{Transport: transport{c}, CheckRedirect: stay}})
	c.api = promv1.NewAPI(whole{client})
	return c, err
}

// whole refuses a reply that VictoriaMetrics marks as partial, in a field that the API client drops.
type whole struct{ api.Client }

var errPartial = errors.New("some of its storage nodes did not answer")

func (w whole) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := w.Client.Do(ctx, request)
	var reply struct {
		IsPartial bool `json:"isPartial"`
	}
	if err == nil && bytes.Contains(body, []byte(`"isPartial"`)) && json.Unmarshal(body, &reply) == nil && reply.IsPartial {
		err = errPartial
	}
	return response, body, err
}

type transport struct{ *Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range t.header {
		request.Header[name] = values
	}
	if host := t.header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := api.DefaultRoundTripper.RoundTrip(request)
	if err == nil {
		t.status = response.StatusCode
	}
	return response, err
}

// tooLargeError is a refusal that a smaller query may get past.
type tooLargeError struct{ error }

// overLimit matches how Prometheus, Thanos, Mimir and VictoriaMetrics word their limits.
var overLimit = regexp.MustCompile(`too many (samples|series|points|chunks)|exceed|more than -search|timed out`)

// queryRange runs one query, and tries again while the server is busy.
func (c *Client) queryRange(ctx context.Context, query string, r promv1.Range, timeout time.Duration) (model.Matrix, error) {
	for try := 1; ; try++ {
		matrix, err := c.queryOnce(ctx, query, r, timeout)
		_, tooLarge := errors.AsType[tooLargeError](err)
		busy := c.status == http.StatusTooManyRequests || c.status == http.StatusBadGateway || c.status == http.StatusServiceUnavailable
		if tooLarge || !busy || try == tries {
			return matrix, err
		}
		select {
		case <-time.After(c.pause << (try - 1)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) queryOnce(ctx context.Context, query string, r promv1.Range, timeout time.Duration) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c.status = 0
	value, warnings, _, err := c.api.QueryRange(ctx, query, r)
	if err != nil {
		return nil, c.explain(err, timeout)
	}
	// Apart from remarks on the query itself, a warning means that a store did not answer.
	if i := slices.IndexFunc(warnings, func(w string) bool { return !strings.HasPrefix(w, "PromQL ") }); i >= 0 {
		return nil, fmt.Errorf("%s gave only part of the history: %s", c.address, c.quote(warnings[i]))
	}
	matrix, ok := value.(model.Matrix)
	if !ok {
		return nil, c.notPrometheus()
	}
	return matrix, nil
}

// explain words a failure in one line.
func (c *Client) explain(err error, timeout time.Duration) error {
	refusal, refused := errors.AsType[*promv1.Error](err)
	status := fmt.Sprintf("%d %s", c.status, http.StatusText(c.status))
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, errPartial):
		return fmt.Errorf("%s gave only part of the history: %w", c.address, err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer within %s; check --prometheus and the network", c.address, timeout)
	case !refused:
		if broken, ok := errors.AsType[*net.OpError](err); ok {
			err = broken.Err
		} else if u, ok := errors.AsType[*url.Error](err); ok {
			err = u.Err
		}
		return fmt.Errorf("cannot reach %s: %s; check --prometheus and the network", c.address, c.quote(err.Error()))
	case c.status == http.StatusUnauthorized || c.status == http.StatusForbidden:
		return fmt.Errorf("%s did not accept your credentials (%s); pass a fresh token with --prometheus-token-file", c.address, status)
	case c.status/100 == 3:
		return fmt.Errorf("%s redirects elsewhere (%s), perhaps to a login page; give the final address and a token", c.address, status)
	case c.status == http.StatusNotFound || refusal.Type == promv1.ErrBadResponse:
		return c.notPrometheus()
	}
	if refusal.Detail == "" { // otherwise the body was not the API's, and is not shown
		status += ": " + c.quote(refusal.Msg)
	}
	err = fmt.Errorf("%s refused a query: %s", c.address, status)
	if c.status == http.StatusGatewayTimeout || c.status != http.StatusTooManyRequests && overLimit.MatchString(refusal.Msg+refusal.Detail) {
		return tooLargeError{err}
	}
	return err
}

func (c *Client) notPrometheus() error {
	return fmt.Errorf("%s has no Prometheus query API at that path; give the address that comes before /api/v1/query", c.address)
}

// quote makes the server's words fit for an error: one line, and no credential echoed.
func (c *Client) quote(text string) string {
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(text), " "))
}
