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
	"strings"
	"sync/atomic"
	"time"

	"winnow/internal/llm"
)

// connectTimeout bounds the dial and the TLS handshake together, so that a dead
// host is told apart from a slow model.
const connectTimeout = 5 * time.Second

var errBodyTooLarge = errors.New("the response is too large")

// sender posts requests to one endpoint, and never sends one twice.
type sender struct {
	http *http.Client
	// header is added to every request, and replaces the provider's values.
	header         http.Header
	connectTimeout time.Duration
	maxBodyBytes   int64
}

func newSender(e llm.Endpoint, maxBodyBytes int64) sender {
	header := http.Header{"User-Agent": {"winnow"}, "Accept": {"application/json"}, "Content-Type": {"application/json"}}
	for name, value := range e.Headers {
		header.Set(name, strings.TrimSpace(value))
	}
	return sender{
		http: &http.Client{
			// Following a redirect would send the request, and perhaps the key, again.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
				TLSHandshakeTimeout: connectTimeout,
				MaxIdleConnsPerHost: cmp.Or(e.Concurrency, llm.DefaultConcurrency),
				// Servers such as llama.cpp and vLLM close an idle connection after
				// 5 s. Closing it first avoids sending into one that is about to close.
				IdleConnTimeout:   4 * time.Second,
				ForceAttemptHTTP2: true,
				// One dead HTTP/2 connection would hold every call until its timeout.
				HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			},
		},
		header:         header,
		connectTimeout: connectTimeout,
		maxBodyBytes:   maxBodyBytes,
	}
}

// send returns as much of the response as arrived, even with an error. If connected
// is false, the provider cannot have seen the request.
func (s sender) send(ctx context.Context, r llm.HTTPRequest) (resp llm.HTTPResponse, connected bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	connecting := time.AfterFunc(s.connectTimeout, func() {
		cancel(fmt.Errorf("no connection within %v", s.connectTimeout))
	})
	defer connecting.Stop()
	var gotConn atomic.Bool
	resp, err = s.post(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) {
			connecting.Stop()
			gotConn.Store(true)
		},
	}), r)

	if err != nil && !errors.Is(err, errBodyTooLarge) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a key
	}
	return resp, gotConn.Load(), err
}

func (s sender) post(ctx context.Context, r llm.HTTPRequest) (llm.HTTPResponse, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return llm.HTTPResponse{}, err
	}
	req.GetBody = nil // without it, net/http cannot send the request a second time
	maps.Copy(req.Header, r.Header)
	maps.Copy(req.Header, s.header)
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)

	resp, err := s.http.Do(req)
	if err != nil {
		return llm.HTTPResponse{}, err
	}
	defer resp.Body.Close()
	got := llm.HTTPResponse{Status: resp.StatusCode, Header: resp.Header}
	if resp.ContentLength > s.maxBodyBytes {
		return got, errBodyTooLarge
	}
	got.Body, err = io.ReadAll(io.LimitReader(resp.Body, s.maxBodyBytes+1))
	if int64(len(got.Body)) > s.maxBodyBytes {
		return got, errBodyTooLarge
	}
	return got, err
}
