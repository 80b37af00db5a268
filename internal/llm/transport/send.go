package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"winnow/internal/llm"
)

// connectTimeout bounds the dial and the TLS handshake together, so that a dead
// host is told apart from a slow model.
const connectTimeout = 5 * time.Second

var errBodyTooLarge = errors.New("the response is too large")

// newHTTPClient returns a client that keeps up to idle connections open, and follows no redirect.
func newHTTPClient(idle int) *http.Client {
	return &http.Client{
		// Following a redirect would send the request, and perhaps the key, again.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: idle,
			// Servers such as llama.cpp and vLLM close an idle connection after
			// 5 s. Closing it first avoids sending into one that is about to close.
			IdleConnTimeout:   4 * time.Second,
			ForceAttemptHTTP2: true,
			// One dead HTTP/2 connection would hold every call until its timeout.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
}

// bodyLimit is the most bytes that are read of the response to req.
func (c *Client) bodyLimit(req *llm.Request) int64 {
	// Escaping can triple a reply, and the JSON around it needs room as well.
	limit := 3*int64(c.maxReplyBytes) + 64<<10
	if req.Dialect.Logprobs {
		const bytesPerToken = 2 << 10 // OpenAI indents them, with a line for each byte
		limit += bytesPerToken * int64(req.MaxOutputTokens)
	}
	return limit
}

// send posts a request once, and returns as much of the response as arrived, even with
// an error. If connected is false, the provider cannot have seen the request.
func (c *Client) send(ctx context.Context, r llm.HTTPRequest, limit int64) (resp llm.HTTPResponse, connected bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	connecting := time.AfterFunc(c.connectTimeout, func() {
		cancel(fmt.Errorf("no connection within %v", c.connectTimeout))
	})
	defer connecting.Stop()
	var gotConn atomic.Bool
	resp, err = c.post(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) {
			connecting.Stop()
			gotConn.Store(true)
		},
	}), r, limit)

	if err != nil && !errors.Is(err, errBodyTooLarge) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a key
	}
	return resp, gotConn.Load(), err
}

func (c *Client) post(ctx context.Context, r llm.HTTPRequest, limit int64) (llm.HTTPResponse, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return llm.HTTPResponse{}, err
	}
	req.GetBody = nil // without it, net/http cannot send the request a second time
	maps.Copy(req.Header, r.Header)
	maps.Copy(req.Header, c.header)
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)

	resp, err := c.http.Do(req)
	if err != nil {
		return llm.HTTPResponse{}, err
	}
	defer resp.Body.Close()
	got := llm.HTTPResponse{Status: resp.StatusCode, Header: resp.Header}
	if resp.ContentLength > limit {
		return got, errBodyTooLarge
	}
	got.Body, err = io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if int64(len(got.Body)) > limit {
		return got, errBodyTooLarge
	}
	return got, err
}
