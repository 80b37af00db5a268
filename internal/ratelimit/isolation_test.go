package ratelimit

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"winnow/internal/llm"
)

// noDocument is what a check is about.
const noDocument = -1

// batch works documents as a worker would, rejecting those that the gate blames.
type batch struct {
	gate *Gate
	// respond is the endpoint. Answers take about a second, and failures 20 ms.
	respond func(document int, chance float64) llm.Response

	// spare is how many more documents are held than the gate has room for, as a worker does while some wait.
	spare int

	mu       sync.Mutex
	calls    map[int]int
	rejected []int
	gaveUp   bool
}

// runBatch works every document to its end, or fails the test after a day.
func runBatch(t *testing.T, s Settings, documents int, respond func(int, float64) llm.Response) *batch {
	return (&batch{gate: newGate(s, io.Discard), respond: respond}).run(t, documents)
}

func (b *batch) run(t *testing.T, documents int) *batch {
	b.calls = map[int]int{}
	b.gate.Sync(nil)
	deadline := time.Now().Add(24 * time.Hour)
	ended := make(chan struct{})
	for next, held := 0, 0; next < documents || held > 0; held-- {
		for ; next < documents && held < b.gate.Capacity()+b.spare; next, held = next+1, held+1 {
			go func(document int) {
				b.work(t, document, deadline)
				ended <- struct{}{}
			}(next)
		}
		<-ended
	}
	if b.gaveUp {
		t.Errorf("the batch did not end: %+v", b.gate.Status())
	}
	slices.Sort(b.rejected)
	return b
}

func (b *batch) work(t *testing.T, document int, deadline time.Time) {
	rng := rand.New(rand.NewPCG(5, uint64(document)))
	var call Call
	calls, blamed, backoff := 0, 0, time.Second
	for time.Now().Before(deadline) {
		permit, err := b.gate.Acquire(t.Context(), call)
		if err != nil {
			time.Sleep(max(time.Until(b.gate.Status().Until), 2*time.Second) + time.Duration(rng.IntN(1e6)))
			continue
		}
		about := document
		if permit.Check != NoCheck {
			about = noDocument
		} else {
			calls++
		}
		began, response := time.Now(), b.gate.Reclassify(b.respond(about, rng.Float64()))
		good := response.Reply == answer().Reply
		if good {
			time.Sleep(time.Duration((0.5 + rng.Float64()) * float64(time.Second)))
		} else {
			time.Sleep(20 * time.Millisecond)
		}
		switch {
		case about == noDocument:
			if permit.FinishCheck(response) == nil {
				continue
			}
		case good:
			permit.Finish(response)
			b.end(document, calls, false)
			return
		case response.IsNonAnswer(), response.Failure == nil:
			if permit.Finish(response); permit.Confirm(t.Context(), response) {
				b.end(document, calls, true)
				return
			}
			call.UnconfirmedAt = time.Now()
			continue
		case permit.Finish(response):
			blamed++
		}
		if blamed >= b.gate.Status().MaxIsolatedFailures || blamed >= 2 && response.Failure != nil && response.Failure.Class == llm.BadRequest {
			b.end(document, calls, true)
			return
		}
		if call.firstTry() {
			call.FailingSince = began
		}
		time.Sleep(backoff/2 + time.Duration(rng.Int64N(int64(backoff/2))))
		backoff = min(2*backoff, time.Minute)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.gaveUp = true
}

func (b *batch) end(document, calls int, rejected bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls[document] = calls
	if rejected {
		b.rejected = append(b.rejected, document)
	}
}

func TestRandomFailuresRejectNothing(t *testing.T) {
	for _, rate := range []float64{0.5} {
		simulate(t, fmt.Sprint(rate), func(t *testing.T) {
			start := time.Now()
			b := runBatch(t, Settings{}, 5000, func(_ int, chance float64) llm.Response {
				if chance < rate {
					return serverError()
				}
				return answer()
			})
			t.Logf("took %v; patience %d", time.Since(start), b.gate.Status().MaxIsolatedFailures)
			if len(b.rejected) > 0 {
				t.Errorf("rejected %v", b.rejected)
			}
		})
	}
}

func TestOutageRejectsNothingAndCostsATrickle(t *testing.T) {
	const documents, length = 200, 15 * time.Minute
	for name, fault := range map[string]llm.Response{
		"500": serverError(), "503": failure(llm.Transient, 503), "unreached": unreached(), "400": failure(llm.BadRequest, 400),
	} {
		for _, s := range []Settings{{Concurrency: 1}, {Concurrency: 2}, {Concurrency: 4}, {Concurrency: 64}, {Concurrency: 64, RPM: 30}} {
			simulate(t, fmt.Sprintf("%s/concurrency=%d/rpm=%d", name, s.Concurrency, s.RPM), func(t *testing.T) {
				var calls atomic.Int64
				ends := sync.OnceValue(func() time.Time { return time.Now().Add(length) })
				b := runBatch(t, s, documents, func(int, float64) llm.Response {
					if calls.Add(1) > documents/2 && time.Now().Before(ends()) {
						return fault
					}
					return answer()
				})
				wasted := int(calls.Load()) - documents
				if probes := int(length / cooldown); len(b.rejected) > 0 || wasted > probes+s.Concurrency+10 {
					t.Errorf("rejected %v, with %d failed calls", b.rejected, wasted)
				}
			})
		}
	}
}

func TestPoisonDocumentsEndInBoundedCalls(t *testing.T) {
	for name, poison := range map[string][]int{
		"first":          {0},
		"scattered":      {7, 40, 41, 90, 133, 150, 151, 170},
		"last":           {199},
		"last few":       {197, 198, 199},
		"around the end": {190, 195, 198, 199},
	} {
		for _, fault := range []llm.Response{serverError(), failure(llm.BadRequest, 400)} {
			for _, concurrency := range []int{4, 64} {
				simulate(t, fmt.Sprintf("%s/%s/concurrency=%d", name, fault.Failure.Class, concurrency), func(t *testing.T) {
					wantOnlyRejected(t, Settings{Concurrency: concurrency}, poison, fault)
				})
			}
		}
	}
	simulate(t, "one in five", func(t *testing.T) {
		var poison []int
		for document := 2; document < 190; document += 5 {
			poison = append(poison, document)
		}
		wantOnlyRejected(t, Settings{}, poison, serverError())
	})
	simulate(t, "last, with no other call in flight", func(t *testing.T) {
		wantOnlyRejected(t, Settings{Concurrency: 1}, []int{199}, serverError())
	})
}

func wantOnlyRejected(t *testing.T, s Settings, poison []int, fault llm.Response) {
	b := runBatch(t, s, 200, func(document int, _ float64) llm.Response {
		if slices.Contains(poison, document) {
			return fault
		}
		return answer()
	})
	if !slices.Equal(b.rejected, poison) {
		t.Errorf("rejected %v", b.rejected)
	}
	for document, calls := range b.calls {
		if calls > 15 {
			t.Errorf("document %d took %d calls", document, calls)
		}
	}
}

func TestPatience(t *testing.T) {
	for _, c := range []struct {
		calls int
		rate  float64
		want  int
	}{{0, 0, 4}, {5000, 0.001, 4}, {5000, 0.1, 7}, {5000, 0.5, 23}, {5000, 0.9, 30}, {3, 1, 30}} {
		b := faultIsolation{failureRate: average{value: c.rate, samples: c.calls}}
		if got := b.patience(); got != c.want {
			t.Errorf("after %d calls failing at %v: got %d, want %d", c.calls, c.rate, got, c.want)
		}
	}
}
