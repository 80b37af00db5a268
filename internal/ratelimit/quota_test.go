package ratelimit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// A trial is one run of a fleet against a modelled quota.
type trial struct {
	// known is how the gates can know the limit: "configured", "headers" or "429s".
	known      string
	scheme     scheme
	ofTokens   bool
	retryAfter bool
	workers    int
	latency    time.Duration
}

func (tr trial) String() string {
	return fmt.Sprintf("%s/%s-%v/tokens=%v/retry-after=%v/workers=%d/latency=%v",
		tr.known, tr.scheme.name, tr.scheme.period, tr.ofTokens, tr.retryAfter, tr.workers, tr.latency)
}

func trials() []trial {
	var all []trial
	for _, known := range []string{"configured", "headers", "429s"} {
		for _, period := range []time.Duration{time.Second, time.Minute} {
			for _, kind := range []string{"bucket", "fixed", "sliding"} {
				for _, ofTokens := range []bool{false, true} {
					// A window of one second cannot be packed with replies of unknown length.
					if ofTokens && period == time.Second && kind != "bucket" {
						continue
					}
					for _, latency := range []time.Duration{time.Millisecond, 200 * time.Millisecond, 3 * time.Second} {
						for _, retryAfter := range []bool{true, false} {
							for _, workers := range []int{1, 4} {
								all = append(all, trial{known, scheme{kind, period}, ofTokens, retryAfter, workers, latency})
							}
						}
					}
				}
			}
		}
	}
	return all
}

// run returns the part of the quota that was used, and the part of the calls that were refused.
func (tr trial) run(t *testing.T) (used, refused float64) {
	calls, length := 100.0, 30*time.Second
	if tr.scheme.period == time.Minute {
		calls, length = 50, 10*time.Minute
	}
	quota := calls
	if tr.ofTokens {
		quota *= meanTokens
	}
	rng := rand.New(rand.NewPCG(1, uint64(tr.latency)))
	p := &provider{limit: tr.scheme.enforce(quota, rng), ofTokens: tr.ofTokens, retryAfter: tr.retryAfter, latency: tr.latency, rng: rng}
	s := Settings{Concurrency: max(64, int(2*calls*tr.latency.Seconds()))}
	switch {
	case tr.known == "headers":
		p.header = int(quota * 60)
	case tr.known == "configured" && tr.ofTokens:
		s.TPM = int(quota * 60)
	case tr.known == "configured":
		s.RPM = int(quota * 60)
	}
	spent, refused := runFleet(t, p, s, tr.workers, length)
	return spent / (quota * length.Seconds()), refused
}

// TestQuotaIsUsed runs a spread of the trials, or all of them if WINNOW_ALL_TRIALS is set.
func TestQuotaIsUsed(t *testing.T) {
	// The strides are prime, so that every dimension varies. Long trials are run more sparingly.
	strides := map[time.Duration]int{time.Second: 11, time.Minute: 89}
	seen := map[time.Duration]int{}
	for _, tr := range trials() {
		period := tr.scheme.period
		seen[period]++
		if seen[period]%strides[period] != 1 && os.Getenv("WINNOW_ALL_TRIALS") == "" {
			continue
		}
		simulate(t, tr.String(), func(t *testing.T) {
			leastUsed, mostRefused := 0.85, 0.03
			if tr.known == "configured" {
				leastUsed, mostRefused = 0.95, 0.005
			}
			used, refused := tr.run(t)
			t.Logf("%s: used %.1f%%, refused %.2f%%", tr, 100*used, 100*refused)
			if used < leastUsed || refused >= mostRefused {
				t.Errorf("want at least %v%% used and under %v%% refused", 100*leastUsed, 100*mostRefused)
			}
		})
	}
}

func simulate(t *testing.T, name string, run func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, run)
	})
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestQuotaIsFoundFromHintsOfMilliseconds(t *testing.T) {
	for _, kind := range []string{"bucket", "fixed", "sliding"} {
		for _, workers := range []int{1, 4} {
			simulate(t, fmt.Sprint(kind, "/workers=", workers), func(t *testing.T) {
				rng := seeded()
				p := &provider{limit: scheme{kind, time.Second}.enforce(100, rng), exactHint: true, latency: 200 * time.Millisecond, rng: rng}
				spent, refused := runFleet(t, p, Settings{}, workers, 30*time.Second)
				if spent < 0.85*3000 || refused >= 0.03 {
					t.Errorf("used %v of 3000, refused %.2f%%", spent, 100*refused)
				}
			})
		}
	}
}

func TestConfiguredLimitThatIsTooHighGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rng := seeded()
		p := &provider{limit: scheme{"sliding", time.Second}.enforce(50, rng), retryAfter: true, latency: 200 * time.Millisecond, rng: rng}
		spent, refused := runFleet(t, p, Settings{RPM: 6000}, 1, time.Minute)
		if spent < 0.85*3000 || refused >= 0.03 {
			t.Errorf("used %v of 3000, refused %.2f%%", spent, 100*refused)
		}
	})
}

func TestLimitHoldsAsWorkersJoinAndDie(t *testing.T) {
	for name, s := range map[string]Settings{"configured": {RPM: 3000}, "found": {}} {
		simulate(t, name, func(t *testing.T) {
			rng := seeded()
			p := &provider{limit: scheme{"bucket", time.Second}.enforce(50, rng), retryAfter: true, latency: 200 * time.Millisecond, rng: rng}
			f := &fleet{t: t, provider: p}
			early, kill := context.WithCancel(t.Context())
			late, stop := context.WithCancel(t.Context())
			phase := func(what string, leastUsed float64) {
				before, _ := p.tally()
				time.Sleep(30 * time.Second)
				if after, _ := p.tally(); after-before < leastUsed*1500 {
					t.Errorf("%s: used %v of 1500", what, after-before)
				}
			}

			f.join(early, s, 1)
			phase("alone", 0.95)
			f.join(early, s, 2)
			f.join(late, s, 3)
			phase("after two joined", 0.93)
			kill()
			phase("after two died", 0.85)
			stop()
			f.workers.Wait()
			if _, refused := p.tally(); refused >= 0.03 || s.RPM > 0 && refused > 0 {
				t.Errorf("refused %.2f%%", 100*refused)
			}
		})
	}
}

func TestRandom429sDoNotCollapseThroughput(t *testing.T) {
	for _, randomRefusals := range []float64{0.02, 0.1} {
		simulate(t, fmt.Sprint(randomRefusals), func(t *testing.T) {
			p := &provider{randomRefusals: randomRefusals, retryAfter: true, latency: 200 * time.Millisecond, rng: seeded()}
			spent, _ := runFleet(t, p, Settings{}, 1, 3*time.Minute)
			// At best, the calls between two 429s go at full speed and then wait a second.
			between := 1/randomRefusals - 1
			best := 180 * between / (1 + between/320)
			if spent < 0.4*best {
				t.Errorf("made %v calls, and the pauses allow %.0f", spent, best)
			}
		})
	}
}

func TestSingle429sCostLittleMoreThanTheirPauses(t *testing.T) {
	for name, c := range map[string]struct {
		calls    []int
		mostLost float64
	}{
		"first call": {[]int{1}, 2},
		"mid-run":    {[]int{400}, 2},
		// These two look just like a limit of ten calls a second.
		"two early calls": {[]int{3, 12}, 10},
	} {
		simulate(t, name, func(t *testing.T) {
			p := &provider{limit: &refuser{calls: c.calls}, retryAfter: true, latency: 200 * time.Millisecond, rng: seeded()}
			spent, _ := runFleet(t, p, Settings{Concurrency: 16}, 1, 30*time.Second)
			if lost := 30 - spent/(16/0.205); lost > c.mostLost {
				t.Errorf("lost %.1f s", lost)
			}
		})
	}
}

// refuser refuses the calls with the given numbers.
type refuser struct {
	calls []int
	seen  int
}

func (r *refuser) take(time.Time, float64) time.Duration {
	if r.seen++; len(r.calls) > 0 && r.seen == r.calls[0] {
		r.calls = r.calls[1:]
		return time.Second
	}
	return 0
}

func TestLimitOnCallsInFlightIsFound(t *testing.T) {
	for _, most := range []int{4, 20} {
		simulate(t, fmt.Sprint(most), func(t *testing.T) {
			p := &provider{concurrency: most, retryAfter: true, latency: time.Second / 2, rng: seeded()}
			spent, refused := runFleet(t, p, Settings{}, 1, 5*time.Minute)
			if used := spent / float64(most*600); used < 0.8 || refused >= 0.03 {
				t.Errorf("used %.1f%%, refused %.2f%%", 100*used, 100*refused)
			}
		})
	}
}
