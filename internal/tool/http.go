package tool

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"winnow/internal/extract"
)

const (
	mostRedirects  = 5
	mostRetryAfter = time.Hour
)

// Endpoint is an address that takes HTTP requests.
type Endpoint struct {
	// URL has passed [Placeholders].
	URL     string
	Method  string
	Headers map[string]string
}

// NewHTTP returns the service of an HTTP tool. safe says that a call may be repeated.
func NewHTTP(e Endpoint, safe bool, o Options) *Service {
	client := e.client(safe)
	send := func(ctx context.Context, r Request) Answer {
		hasBody := e.Method != http.MethodGet && e.Method != http.MethodDelete
		address, err := fillURL(e.URL, json.RawMessage(r.Input), !hasBody)
		if err != nil {
			return answerf(extract.Objected, "%v", err)
		}
		if !hasBody {
			r.Input = ""
		}
		return exchange(ctx, client, e.Method, address, r, o.MaxResultBytes).answer()
	}
	return &Service{options: o, send: send, release: client.CloseIdleConnections}
}

// client sends the endpoint's headers, and only ever to its own host.
func (e Endpoint) client(safe bool) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = transport.MaxIdleConns, 4*time.Second
	// When a connection that it has used before breaks, net/http sends a request with an idempotency key again.
	transport.DisableKeepAlives = !safe
	return &http.Client{
		Transport: withHeaders{transport, e.Headers},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > mostRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

type withHeaders struct {
	*http.Transport
	headers map[string]string
}

func (t withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", "winnow")
	for name, value := range t.headers {
		r.Header.Set(name, strings.TrimSpace(value))
	}
	return t.Transport.RoundTrip(r)
}

// response is an HTTP response or, with no status, the Answer that says why there is none.
type response struct {
	status     int
	body       string
	retryAfter time.Duration
	noResponse Answer
}

func exchange(ctx context.Context, client *http.Client, method, address string, r Request, limit int) response {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(r.Input))
	if err != nil {
		return response{noResponse: answerf(extract.Objected, "the arguments make no URL: %v", withoutURL(err))}
	}
	request.Header.Set("Idempotency-Key", r.Key)
	if r.Input != "" {
		request.Header.Set("Content-Type", "application/json")
	}

	reply, err := client.Do(request)
	if err != nil && !connected.Load() {
		return response{noResponse: answerf(extract.Unsent, "cannot connect to %s: %v", request.URL.Host, withoutURL(err))}
	} else if err != nil {
		return response{noResponse: answerf(extract.Failed, "no answer (%v); the call may or may not have run", withoutURL(err))}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, int64(limit)+1))
	switch {
	case err != nil:
		return response{noResponse: answerf(extract.Failed, "HTTP %d, and then the answer broke off: %v", reply.StatusCode, err)}
	case len(body) > limit && reply.StatusCode < 300:
		return response{noResponse: tooLarge(limit)}
	}
	seconds, _ := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 31)
	return response{status: reply.StatusCode, body: string(body), retryAfter: min(time.Duration(seconds)*time.Second, mostRetryAfter)}
}

// serviceFaults are the 4xx statuses that are not about a call's arguments.
var serviceFaults = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}

// answer tells an error that is about the arguments from a failure of the service or its key.
func (r response) answer() Answer {
	switch kind := r.status / 100; {
	case r.status == 0:
		return r.noResponse
	case kind == 2:
		return Answer{Result: extract.Good, Output: r.body}
	case kind == 3:
		return answerf(extract.Objected, "HTTP %d: a redirect that is not followed", r.status)
	case kind == 4 && !slices.Contains(serviceFaults, r.status):
		return answerf(extract.Objected, "HTTP %d: %s", r.status, r.body)
	default:
		return r.failure()
	}
}

func (r response) failure() Answer {
	answer := answerf(extract.Failed, "HTTP %d: %s", r.status, strings.Join(strings.Fields(r.body), " "))
	answer.RetryAfter = r.retryAfter
	return answer
}

// withoutURL leaves out the address, which may hold a key.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
