package worker

import (
	"context"
	"io"
	"net/http"
	"time"

	"winnow/internal/llm"
)

// withStrictDeadline returns a client that sends no part of a request after the deadline of its context. The context alone does
// not ensure that: its timer stands still while the machine sleeps, and may fire late in a process that was frozen.
// A worker that wakes up must not create a provider batch that another has meanwhile given up and sent again.
func withStrictDeadline(client *http.Client) *http.Client {
	client.Transport = deadlineTransport{client.Transport}
	return client
}

type deadlineTransport struct{ next http.RoundTripper }

func (t deadlineTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return t.next.RoundTrip(req)
	}
	if isLate(req.Context()) {
		_ = req.Body.Close()
		return nil, &llm.Failure{Class: llm.Transient, Unreached: true, Message: "the time for the call had passed before it could be sent"}
	}
	req = req.Clone(req.Context())
	req.Body = deadlineBody{req.Body, req}
	return t.next.RoundTrip(req)
}

type deadlineBody struct {
	io.ReadCloser
	req *http.Request
}

func (b deadlineBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 && isLate(b.req.Context()) {
		return 0, context.DeadlineExceeded
	}
	return n, err
}

// isLate reports whether a context's deadline has passed, by the monotonic clock or by the wall clock.
func isLate(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	now := time.Now()
	return ok && (now.After(deadline) || now.Round(0).After(deadline.Round(0)))
}
