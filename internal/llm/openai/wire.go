package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"winnow/internal/llm"
)

// connectTimeout bounds the dial and the TLS handshake together, so that a dead
// host is told apart from a slow model.
const connectTimeout = 5 * time.Second

var errTimeout = errors.New("timed out")

// exchange is one request and its raw response. It travels in the context,
// since go-openai passes nothing else through to its HTTPDoer.
type exchange struct {
	settings []byte
	messages []llm.Message

	connected atomic.Bool
	status    int
	header    http.Header
	body      []byte
	oversized bool
}

type exchangeKey struct{}

func (x *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// wire is go-openai's HTTPDoer: it completes the request, sends it once, and
// keeps the response as it came.
type wire struct {
	http              *http.Client
	base, host, query string
	headers           map[string]string
	connectTimeout    time.Duration
	maxBodyBytes      int64
}

// newWire expects an Endpoint that has passed Validate.
func newWire(e Endpoint) *wire {
	u, _ := url.Parse(e.BaseURL)
	query := u.RawQuery
	u.RawQuery, u.ForceQuery, u.Fragment = "", false, ""
	return &wire{
		http: &http.Client{
			// Following a redirect would send the request, and perhaps the key, again.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
				TLSHandshakeTimeout: connectTimeout,
				MaxIdleConnsPerHost: e.Concurrency,
				// Servers such as llama.cpp and vLLM close an idle connection after
				// 5 s. Closing it first avoids sending into one that is going.
				IdleConnTimeout:   4 * time.Second,
				ForceAttemptHTTP2: true,
				// One dead HTTP/2 connection would hold every call until its timeout.
				HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			},
		},
		// People paste the whole address from a provider's page.
		base:           strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/chat/completions"), "/embeddings"),
		host:           u.Host,
		query:          query,
		headers:        e.Headers,
		connectTimeout: connectTimeout,
		// Escaping can triple a reply, and the envelope needs room as well.
		maxBodyBytes: 3*int64(e.MaxReplyBytes) + 64<<10,
	}
}

// Do implements openai.HTTPDoer. The response goes into the exchange, and
// go-openai gets an empty one: its types would lose error details, the
// difference between no usage and zero, and bytes that are not UTF-8.
func (w *wire) Do(req *http.Request) (*http.Response, error) {
	x, ok := req.Context().Value(exchangeKey{}).(*exchange)
	if !ok {
		return nil, errors.New("the request belongs to no call")
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	defer cancel(nil)
	connecting := time.AfterFunc(w.connectTimeout, func() {
		cancel(fmt.Errorf("no connection within %v", w.connectTimeout))
	})
	defer connecting.Stop()
	req = req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) {
			connecting.Stop()
			x.connected.Store(true)
		},
	}))

	if err := w.prepare(req, x); err != nil {
		return nil, err
	}
	if err := w.send(req, x); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			return nil, withURL.Err // the URL may hold a key
		}
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func (w *wire) prepare(req *http.Request, x *exchange) error {
	encoded := make([]byte, req.ContentLength)
	if _, err := io.ReadFull(req.Body, encoded); err != nil {
		return fmt.Errorf("read the encoded request: %w", err)
	}
	body := complete(encoded, x.settings, x.messages)
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	req.GetBody = nil // without it, net/http cannot send the request a second time

	req.URL.RawQuery = w.query
	req.Header.Set("User-Agent", "winnow")
	for name, value := range w.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	return nil
}

func (w *wire) send(req *http.Request, x *exchange) error {
	resp, err := w.http.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	x.status, x.header = resp.StatusCode, resp.Header
	if resp.ContentLength > w.maxBodyBytes {
		x.oversized = true
		return nil
	}
	x.body, err = io.ReadAll(io.LimitReader(resp.Body, w.maxBodyBytes+1))
	x.oversized = int64(len(x.body)) > w.maxBodyBytes
	return err
}
