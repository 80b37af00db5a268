package transport

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// maxWait clamps every delay that a provider names. Some name days, and
// asking again after an hour costs one request.
const maxWait = time.Hour

var waitPhrase = regexp.MustCompile(
	`(?:try again|retry|wait) (?:in |after |for )?(?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) ?(millisecond|sec|min|hour))`)

// RetryAfter is the wait that a response asks for, from its most exact source, or 0.
// retryDelay is a field of the body, if it has one, and message is its text in lower case.
func RetryAfter(header http.Header, retryDelay, message string, now time.Time) time.Duration {
	now = providerTime(header, now)
	return min(maxWait, cmp.Or(
		parseUnits(header.Get("Retry-After-Ms"), time.Millisecond),
		parseUnits(header.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		parseWait(header.Get("Retry-After"), now),
		parseWait(retryDelay, now),
		waitInMessage(message, now),
		parseWait(header.Get("X-Rate-Limit-Reset-Tokens"), now), // Azure has sent this in place of Retry-After
	))
}

func waitInMessage(message string, now time.Time) time.Duration {
	m := waitPhrase.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	units := map[string]time.Duration{"millisecond": time.Millisecond, "sec": time.Second, "min": time.Minute, "hour": time.Hour}
	return cmp.Or(parseWait(m[1], now), parseUnits(m[2], units[m[3]]))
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

// parseWait reads seconds, a duration such as "6m0s", a Unix time or a date.
// It returns 0 for anything else, and for the past.
func parseWait(value string, now time.Time) time.Duration {
	if value == "" {
		return 0
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil {
		// A number near the present is a Unix time, in seconds or milliseconds.
		for _, seconds := range []float64{n, n / 1000} {
			if ahead := seconds - float64(now.UnixMilli())/1000; math.Abs(ahead) < tenYears.Seconds() {
				return max(0, time.Duration(ahead*float64(time.Second)).Round(time.Millisecond))
			}
		}
		return parseUnits(value, time.Second)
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

// tenYears is beyond every real delay, and far from overflowing a Duration.
const tenYears = 10 * 365 * 24 * time.Hour

// parseUnits reads a positive number of units, or returns 0.
func parseUnits(value string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 && !math.IsInf(n, 0) {
		return time.Duration(math.Round(min(n*float64(unit), float64(tenYears))))
	}
	return 0
}
