// Package tool calls the user's own systems: HTTP endpoints, the tools of MCP
// servers, and a task's checker.
//
// A call is sent once, because each needs its own row in the ledger. Whether and
// when to send it again is for package extract to decide.
package tool

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"winnow/internal/breaker"
	"winnow/internal/extract"
	"winnow/internal/redact"
)

// Limits bound the calls to one service.
type Limits struct {
	Timeout        time.Duration
	MaxResultBytes int
	// BreakerFailures in a row put the service down, and it is probed after BreakerCooldown.
	BreakerFailures int
	BreakerCooldown time.Duration
}

// Request is one call.
type Request struct {
	// Input is JSON: a tool's arguments, or what the checker is sent.
	Input string
	// Key is the same whenever a job repeats a call.
	Key string
}

// Answer is how a call ended.
type Answer struct {
	Result extract.Result
	// Output is the result, or what went wrong.
	Output     string
	RetryAfter time.Duration
}

func answerf(result extract.Result, format string, args ...any) Answer {
	return Answer{Result: result, Output: fmt.Sprintf(format, args...)}
}

func tooLarge(limit int) Answer {
	return answerf(extract.Objected, "%s of %d bytes", extract.ResultTooLarge, limit)
}

// Options are what every Service needs.
type Options struct {
	// Name is how messages speak of the service.
	Name string
	Limits
	Redactor *redact.Redactor
	Log      *slog.Logger
}

// Service is a tool or a checker behind its breaker. Goroutines may share it.
type Service struct {
	options Options
	send    func(context.Context, Request) Answer
	release func()

	mu      sync.Mutex
	breaker breaker.Breaker
	// failures counts those in a row.
	failures int
}

// Close drops the service's idle connections.
func (s *Service) Close() { s.release() }

// IsDown reports whether the service is in a cooldown, and so takes no call, not even a probe.
func (s *Service) IsDown() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, until := s.breaker.Blocks(time.Now())
	return !until.IsZero()
}

// DownReason says why the service is down, until a probe has succeeded. Otherwise it is empty.
func (s *Service) DownReason() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.breaker.Reason()
}

// Permit is the right to make one call. It must end in Call or Cancel.
type Permit struct {
	service *Service
	ticket  breaker.Ticket
}

// Admit reports false while the service is down, or a probe is in flight.
func (s *Service) Admit() (Permit, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if blocked, _ := s.breaker.Blocks(time.Now()); blocked {
		return Permit{}, false
	}
	return Permit{s, s.breaker.Enter()}, true
}

// Cancel gives the permit back unused.
func (p Permit) Cancel() {
	p.service.mu.Lock()
	defer p.service.mu.Unlock()
	p.service.breaker.Leave(p.ticket)
}

// Call sends a request. The answer is valid text, free of every secret.
func (p Permit) Call(ctx context.Context, r Request) Answer {
	s := p.service
	timed, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	answer := s.send(timed, r)
	if answer.Result == extract.Failed && timed.Err() != nil {
		answer.Output = fmt.Sprintf("no answer within %v; the call may or may not have run", s.options.Timeout)
	}

	redacted := s.options.Redactor.String
	if answer.Result == extract.Good {
		redacted = s.options.Redactor.Data
	}
	answer.Output = redacted(strings.ReplaceAll(strings.ToValidUTF8(answer.Output, "\uFFFD"), "\x00", "\uFFFD"))

	switch {
	case answer.Result == extract.Good, answer.Result == extract.Objected:
		p.finish(false, "")
	case ctx.Err() != nil:
		p.Cancel()
		return Answer{Result: extract.Lost}
	default:
		answer.Output = fmt.Sprintf("%.1000s", answer.Output)
		p.finish(true, answer.Output)
	}
	return answer
}

// finish opens or closes the breaker by a call's result.
func (p Permit) finish(failed bool, cause string) {
	s, o := p.service, p.service.options
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.breaker.IsCurrent(p.ticket) {
		return
	}
	if !failed {
		if s.failures = 0; s.breaker.Close() {
			o.Log.Info(o.Name + " is back")
		}
		return
	}
	if s.failures++; s.failures < o.BreakerFailures {
		return
	}
	if !s.breaker.IsOpen() {
		o.Log.Error(o.Name+" is down; the jobs that need it wait", "cause", cause)
	}
	s.breaker.Open(time.Now().Add(o.BreakerCooldown), o.Name+" is down: "+cause)
}
