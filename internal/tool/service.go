// Package tool calls the user's own systems: HTTP endpoints, the tools of MCP
// servers, and a task's checker.
//
// A call is sent once, because each needs its own row in the ledger. Whether and
// when to send it again is for package extract to decide.
package tool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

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

// Service is a tool or a checker behind its breaker. Goroutines may share it.
type Service struct {
	name     string
	limits   Limits
	send     func(context.Context, Request) Answer
	release  func()
	redactor *redact.Redactor
	breaker  *gobreaker.TwoStepCircuitBreaker[Answer]
	failure  atomic.Value // the latest one's words
}

// Options are what every Service needs.
type Options struct {
	// Name is how messages speak of the service.
	Name string
	Limits
	Redactor *redact.Redactor
	Log      *slog.Logger
}

var (
	errFailed  = errors.New("the call failed")
	errNotMade = errors.New("the call was not made")
)

func newService(o Options, send func(context.Context, Request) Answer, release func()) *Service {
	s := &Service{name: o.Name, limits: o.Limits, send: send, release: release, redactor: o.Redactor}
	s.breaker = gobreaker.NewTwoStepCircuitBreaker[Answer](gobreaker.Settings{
		Timeout:     o.BreakerCooldown,
		ReadyToTrip: func(c gobreaker.Counts) bool { return int(c.ConsecutiveFailures) >= o.BreakerFailures },
		IsExcluded:  func(err error) bool { return errors.Is(err, errNotMade) },
		OnStateChange: func(_ string, from, to gobreaker.State) {
			if from == gobreaker.StateClosed {
				o.Log.Error(o.Name+" is down; the jobs that need it wait", "cause", s.failure.Load())
			} else if to == gobreaker.StateClosed {
				o.Log.Info(o.Name + " is back")
			}
		},
	})
	return s
}

// Close drops the service's idle connections.
func (s *Service) Close() { s.release() }

// IsDown reports whether the service takes no call, not even a probe.
func (s *Service) IsDown() bool { return s.breaker.State() == gobreaker.StateOpen }

// DownReason says why the service is down, or is empty.
func (s *Service) DownReason() string {
	if s.breaker.State() == gobreaker.StateClosed {
		return ""
	}
	return fmt.Sprintf("%s is down: %v", s.name, s.failure.Load())
}

// Permit is the right to make one call. It must end in Call or Cancel.
type Permit struct {
	service *Service
	done    func(error)
}

// Admit reports false while the service is down, or another call is finding out.
func (s *Service) Admit() (Permit, bool) {
	done, err := s.breaker.Allow()
	return Permit{s, done}, err == nil
}

// Cancel gives the permit back unused.
func (p Permit) Cancel() { p.done(errNotMade) }

// Call sends a request. The answer is valid text, free of every secret.
func (p Permit) Call(ctx context.Context, r Request) Answer {
	s := p.service
	timed, cancel := context.WithTimeout(ctx, s.limits.Timeout)
	defer cancel()
	answer := s.send(timed, r)
	if answer.Result == extract.Failed && timed.Err() != nil {
		answer.Output = fmt.Sprintf("no answer within %v; the call may or may not have run", s.limits.Timeout)
	}

	conceal := s.redactor.String
	if answer.Result == extract.Good {
		conceal = s.redactor.Data
	}
	answer.Output = conceal(strings.ReplaceAll(strings.ToValidUTF8(answer.Output, "\uFFFD"), "\x00", "\uFFFD"))

	switch {
	case answer.Result == extract.Good, answer.Result == extract.Objected:
		p.done(nil)
	case ctx.Err() != nil:
		p.Cancel()
		return Answer{Result: extract.Lost}
	default:
		answer.Output = fmt.Sprintf("%.1000s", answer.Output)
		s.failure.Store(answer.Output)
		p.done(errFailed)
	}
	return answer
}
