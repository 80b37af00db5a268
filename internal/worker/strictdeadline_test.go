package worker

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// overslept is a context whose timer has not noticed that its deadline has passed.
type overslept struct {
	context.Context
	late *atomic.Bool
}

func (c overslept) Deadline() (time.Time, bool) {
	if c.late.Load() {
		return time.Now().Add(-time.Hour), true
	}
	return time.Now().Add(time.Hour), true
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestNoRequestArrivesWholeAfterItsDeadline(t *testing.T) {
	for _, sleeps := range []string{"never", "before the call", "during the body"} {
		var (
			late  atomic.Bool
			whole atomic.Int64
		)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err == nil {
				whole.Add(1)
			}
		}))
		late.Store(sleeps == "before the call")
		body := io.MultiReader(strings.NewReader("first half"), readerFunc(func([]byte) (int, error) {
			late.Store(sleeps != "never")
			return 0, io.EOF
		}), strings.NewReader("second half"))

		req, _ := http.NewRequestWithContext(overslept{t.Context(), &late}, http.MethodPost, server.URL, body)
		resp, err := withStrictDeadline(&http.Client{Transport: server.Client().Transport}).Do(req)
		if err == nil {
			_ = resp.Body.Close()
		}
		server.Close() // waits for the handler
		if want := sleeps == "never"; (err == nil) != want || (whole.Load() == 1) != want {
			t.Errorf("the machine sleeps %s: %d requests arrived, and the error is %v", sleeps, whole.Load(), err)
		}
	}
}
