package simulate

import (
	"net/http"
	"strconv"
	"time"
)

// quota is a limit on requests and one on tokens. A refused call uses up neither.
type quota struct{ requests, tokens bucket }

// take admits a call, or says how long until it would be admitted.
func (q *quota) take(now time.Time, tokens int) (wait time.Duration) {
	q.requests.drain(now)
	q.tokens.drain(now)
	if wait = max(q.requests.wait(1), q.tokens.wait(tokens)); wait == 0 {
		q.requests.level += q.requests.timeFor(1)
		q.tokens.level += q.tokens.timeFor(tokens)
	}
	return wait
}

// bucket is a leaky bucket, whose contents are measured by the time they take to drain.
type bucket struct {
	perMinute    int // 0 for no limit
	burst, level time.Duration
	at           time.Time
}

func (b *bucket) drain(now time.Time) {
	b.level, b.at = max(0, b.level-now.Sub(b.at)), now
}

func (b *bucket) timeFor(amount int) time.Duration {
	if b.perMinute == 0 {
		return 0
	}
	return time.Duration(amount) * time.Minute / time.Duration(b.perMinute)
}

// wait lets an amount that is larger than the bucket in when the bucket is empty.
func (b *bucket) wait(amount int) time.Duration {
	return max(0, min(b.level, b.level+b.timeFor(amount)-b.burst))
}

// describe states the limit by the minute, however short the burst, as OpenAI does.
func (b *bucket) describe(h http.Header, kind string) {
	if b.perMinute == 0 {
		return
	}
	remaining := max(0, int(float64(b.perMinute)*(1-b.level.Minutes())))
	h.Set("X-Ratelimit-Limit-"+kind, strconv.Itoa(b.perMinute))
	h.Set("X-Ratelimit-Remaining-"+kind, strconv.Itoa(remaining))
	h.Set("X-Ratelimit-Reset-"+kind, b.level.Round(time.Millisecond).String())
}
