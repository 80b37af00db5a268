package transport

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"winnow/internal/llm"
)

// headerNames are the headers of one allowance, in canonical form.
type headerNames struct{ limit, remaining, reset, period string }

var (
	requestHeaders = []headerNames{
		{"X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", "X-Ratelimit-Renewalperiod-Requests"},
		{"Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset", ""},
		{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset", ""},
	}
	tokenHeaders = []headerNames{
		{"X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", "X-Ratelimit-Renewalperiod-Tokens"},
		{"Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset", ""},
		{"X-Ratelimit-Limit-Tokens-Minute", "X-Ratelimit-Remaining-Tokens-Minute", "X-Ratelimit-Reset-Tokens-Minute", ""},
	}
)

// ReadQuota reads the rate-limit headers. A Limit is reported only if it is per minute.
func ReadQuota(header http.Header, now time.Time) llm.Quota {
	now = providerTime(header, now)
	q := llm.Quota{
		Requests: readAllowance(header, requestHeaders, now),
		Tokens:   readAllowance(header, tokenHeaders, now),
	}
	if header.Get("X-Groq-Region") != "" {
		q.Requests.Limit = 0 // always for a day
	}
	return q
}

func readAllowance(header http.Header, spellings []headerNames, now time.Time) llm.Allowance {
	for _, f := range spellings {
		limit, hasLimit := parseCount(header.Get(f.limit))
		remaining, hasRemaining := parseCount(header.Get(f.remaining))
		a := llm.Allowance{Limit: limit, Reset: parseWait(header.Get(f.reset), now)}
		if !hasLimit && !hasRemaining && a.Reset == 0 {
			continue
		}
		if hasRemaining {
			a.Remaining = new(remaining)
		}
		switch seconds, _ := parseCount(header.Get(f.period)); { // only Azure states the period
		case seconds > 0 && seconds <= 60:
			a.Limit = a.Limit * 60 / seconds
		case seconds > 60, isLongerThanMinute(a):
			a.Limit = 0
		}
		a.Reset = min(a.Reset, maxWait)
		return a
	}
	return llm.Allowance{}
}

// parseCount reads a count. Azure sends -1 for one that it does not know.
func parseCount(value string) (int, bool) {
	if value = strings.TrimSuffix(value, ".0"); value == "" {
		return 0, false
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 || n > math.MaxInt/60 {
		return 0, false
	}
	return n, true
}

// isLongerThanMinute recognises a limit for an hour or a day, which OpenAI and Groq
// send under the same names as a minute's. Either its reset is far off, or the
// part that is used refills at the pace of one whole allowance a day.
func isLongerThanMinute(a llm.Allowance) bool {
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
