package openai

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"winnow/internal/llm"
)

// maxWait clamps every delay that a provider names. Days have been seen, and
// asking again after an hour costs one request.
const maxWait = time.Hour

var waitInProse = regexp.MustCompile(
	`(?:try again|retry|wait) (?:in |after |for )?(?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) ?(millisecond|sec|min|hour))`)

// retryAfter is the wait that a response asks for, from its most exact source.
func retryAfter(header http.Header, retryDelay, prose string, now time.Time) time.Duration {
	now = providerTime(header, now)
	return min(maxWait, cmp.Or(
		scaled(header.Get("Retry-After-Ms"), time.Millisecond),
		scaled(header.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		delay(header.Get("Retry-After"), now),
		delay(retryDelay, now),
		delayInProse(prose, now),
		delay(header.Get("X-Rate-Limit-Reset-Tokens"), now), // Azure has sent this in place of Retry-After
	))
}

func delayInProse(prose string, now time.Time) time.Duration {
	m := waitInProse.FindStringSubmatch(prose)
	if m == nil {
		return 0
	}
	units := map[string]time.Duration{"millisecond": time.Millisecond, "sec": time.Second, "min": time.Minute, "hour": time.Hour}
	return cmp.Or(delay(m[1], now), scaled(m[2], units[m[3]]))
}

// providerTime is the provider's own clock, against which its dates are right
// even when ours is off.
func providerTime(header http.Header, now time.Time) time.Time {
	// Date is cut to the second, so our clock is the better one when they agree.
	if date, err := time.Parse(http.TimeFormat, header.Get("Date")); err == nil && now.Sub(date).Abs() > 2*time.Second {
		return date
	}
	return now
}

// delay reads seconds, a duration such as "6m0s", a Unix time or a date.
// It returns 0 for anything else, and for the past.
func delay(value string, now time.Time) time.Duration {
	if value == "" {
		return 0
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil {
		// A number near the present is a Unix time, in seconds or milliseconds.
		for _, seconds := range []float64{n, n / 1000} {
			if ahead := seconds - float64(now.UnixMilli())/1000; math.Abs(ahead) < longAgo.Seconds() {
				return max(0, time.Duration(ahead*float64(time.Second)).Round(time.Millisecond))
			}
		}
		return scaled(value, time.Second)
	}
	if d, err := time.ParseDuration(value); err == nil {
		return max(0, d)
	}
	if t, err := time.Parse(time.RFC3339, value); err == nil {
		return max(0, t.Sub(now))
	}
	if t, err := http.ParseTime(value); err == nil {
		return max(0, t.Sub(now))
	}
	return 0
}

// longAgo is beyond every real delay, and far from overflowing a Duration.
const longAgo = 10 * 365 * 24 * time.Hour

// scaled reads a positive number of units, or returns 0.
func scaled(value string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 && !math.IsInf(n, 0) {
		return time.Duration(math.Round(min(n*float64(unit), float64(longAgo))))
	}
	return 0
}

// family names the headers of one allowance, in canonical form.
type family struct{ limit, remaining, reset, period string }

var (
	requestFamilies = []family{
		{"X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", "X-Ratelimit-Renewalperiod-Requests"},
		{"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset", ""},
		{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset", ""},
	}
	tokenFamilies = []family{
		{"X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", "X-Ratelimit-Renewalperiod-Tokens"},
		{"Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset", ""},
		{"X-Ratelimit-Limit-Tokens-Minute", "X-Ratelimit-Remaining-Tokens-Minute", "X-Ratelimit-Reset-Tokens-Minute", ""},
	}
)

// readQuota reads the rate-limit headers. A Limit is reported only if it is for a minute.
func readQuota(header http.Header, now time.Time) llm.Quota {
	now = providerTime(header, now)
	q := llm.Quota{
		Requests: readAllowance(header, requestFamilies, now),
		Tokens:   readAllowance(header, tokenFamilies, now),
	}
	if header.Get("X-Groq-Region") != "" {
		q.Requests.Limit = 0 // always for a day
	}
	return q
}

func readAllowance(header http.Header, families []family, now time.Time) llm.Allowance {
	for _, f := range families {
		limit, hasLimit := amount(header.Get(f.limit))
		remaining, hasRemaining := amount(header.Get(f.remaining))
		a := llm.Allowance{Limit: limit, Reset: delay(header.Get(f.reset), now)}
		if !hasLimit && !hasRemaining && a.Reset == 0 {
			continue
		}
		if hasRemaining {
			a.Remaining = new(remaining)
		}
		switch seconds, _ := amount(header.Get(f.period)); { // only Azure states the period
		case seconds > 0 && seconds <= 60:
			a.Limit = a.Limit * 60 / seconds
		case seconds > 60, outlastsMinute(a):
			a.Limit = 0
		}
		a.Reset = min(a.Reset, maxWait)
		return a
	}
	return llm.Allowance{}
}

// amount reads a count. Azure sends -1 for one that it does not know.
func amount(value string) (int, bool) {
	if value = strings.TrimSuffix(value, ".0"); value == "" {
		return 0, false
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 || n > math.MaxInt/60 {
		return 0, false
	}
	return n, true
}

// outlastsMinute recognises a limit for an hour or a day, which OpenAI and Groq
// send under the same names as a minute's. Either its reset is far off, or the
// part that is used refills at the pace of one whole allowance a day.
func outlastsMinute(a llm.Allowance) bool {
	if a.Reset > 2*time.Minute {
		return true
	}
	if a.Remaining == nil || *a.Remaining >= a.Limit {
		return false
	}
	used := float64(a.Limit - *a.Remaining)
	refilled := a.Reset.Hours() / 24 * float64(a.Limit)
	// Remaining is rounded down, so used may be up to one too high.
	return refilled > max(used-1, used/2) && refilled < used*1.01
}
