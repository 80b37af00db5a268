package ratelimit

import (
	"bytes"
	"cmp"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"winnow/internal/llm"
)

const cooldown = 30 * time.Second

// newGate fills in the settings that are left out, as the config does.
func newGate(s Settings, log io.Writer) *Gate {
	s.Concurrency, s.BreakerFailures, s.BreakerCooldown = cmp.Or(s.Concurrency, 64), cmp.Or(s.BreakerFailures, 5), cooldown
	choices := llm.Dialects{
		Modes:     []llm.Mode{llm.JSONSchema, llm.JSONObject, llm.Tool, llm.Text},
		ToolModes: []llm.Mode{llm.Tool, llm.Text},
		CapFields: []string{"old_cap", "new_cap"},
	}
	return New("main", s, choices, slog.New(slog.NewTextHandler(log, nil)))
}

// harness is a lone worker's gate in a synctest bubble, with its log.
type harness struct {
	*Gate
	t     *testing.T
	lines bytes.Buffer
}

func withGate(t *testing.T, s Settings, test func(*testing.T, *harness)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &harness{t: t}
		r.Gate = newGate(s, &r.lines)
		r.Sync(nil)
		test(t, r)
	})
}

func (r *harness) acquire(c Call) *Permit {
	r.t.Helper()
	permit, err := r.Acquire(r.t.Context(), c)
	if err != nil {
		r.t.Fatalf("Acquire: %v (%+v)", err, r.Status())
	}
	return permit
}

func (r *harness) acquireMany(n int) []*Permit {
	r.t.Helper()
	permits := make([]*Permit, n)
	for i := range permits {
		permits[i] = r.acquire(Call{})
	}
	return permits
}

// call makes n fresh calls, one after another, that all end in the same way.
func (r *harness) call(n int, response llm.Response) {
	r.t.Helper()
	for range n {
		r.acquire(Call{}).Finish(response)
	}
}

// waitFor is how long a call must wait to start.
func (r *harness) waitFor(c Call) (*Permit, time.Duration) {
	r.t.Helper()
	asked := time.Now()
	return r.acquire(c), time.Since(asked)
}

// queue starts a call that waits in the background.
func (r *harness) queue() <-chan error {
	verdict := make(chan error, 1)
	go func() {
		_, err := r.Acquire(r.t.Context(), Call{})
		verdict <- err
	}()
	synctest.Wait()
	return verdict
}

func (r *harness) want(down, stuck bool, inReason string) {
	r.t.Helper()
	s := r.Status()
	if s.Down != down || s.Stuck != stuck || !strings.Contains(s.Reason, inReason) || inReason == "" && s.Reason != "" {
		r.t.Fatalf("status is %+v; want Down %v, Stuck %v and %q in the reason", s, down, stuck, inReason)
	}
}

func (r *harness) wantLogged(times int, text string) {
	r.t.Helper()
	if got := strings.Count(r.lines.String(), text); got != times {
		r.t.Errorf("%q was logged %d times, want %d:\n%s", text, got, times, &r.lines)
	}
}

func (r *harness) wantAbout(what string, got, want time.Duration) {
	r.t.Helper()
	if (got - want).Abs() > want/50+10*time.Millisecond {
		r.t.Errorf("%s is %v, want about %v", what, got, want)
	}
}

func signalled(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func answer() llm.Response { return llm.Response{Reply: "{}"} }

func failure(class llm.Class, status int) llm.Response {
	return llm.Response{Failure: &llm.Failure{Class: class, Status: status, Message: "no"}}
}

func serverError() llm.Response { return failure(llm.Transient, 500) }

func unreached() llm.Response {
	return llm.Response{Failure: &llm.Failure{Class: llm.Transient, Unreached: true}}
}

func throttled(wait time.Duration) llm.Response {
	return llm.Response{Failure: &llm.Failure{Class: llm.RateLimited, Status: 429, RetryAfter: wait}}
}

func unsupported(p llm.Parameter) llm.Response {
	return llm.Response{Failure: &llm.Failure{Class: llm.UnsupportedParameter, Status: 400, Parameter: p}}
}
