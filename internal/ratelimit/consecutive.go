package ratelimit

import "winnow/internal/llm"

// consecutiveFailures is a run of failed calls with no answer among them.
//
// Failures come back sooner than answers, so a few that arrive in a row need not
// have been sent in a row. Calls are therefore compared by the order they started in.
type consecutiveFailures struct {
	length int
	// lowest and highest are the numbers of its first and last call to start.
	lowest, highest uint64
	// badRequests counts the latest failures in which the endpoint called the request bad.
	badRequests int
	// crashed says that the last was a server's error, which the document may have caused.
	crashed bool
}

func (c *consecutiveFailures) extend(number uint64) {
	if c.length == 0 {
		c.lowest = number
	}
	c.length++
	c.lowest, c.highest = min(c.lowest, number), max(c.highest, number)
}

func (c *consecutiveFailures) add(number uint64, f *llm.Failure) {
	c.extend(number)
	c.crashed = f.Status >= 500 && !f.MaybeBilled && !unavailable(f)
	if f.Class == llm.BadRequest || f.Class == llm.Unknown && f.Status/100 == 4 {
		c.badRequests++
	} else {
		c.badRequests = 0
	}
}

// reaches reports whether the run has the given length, and outnumbers the
// calls started within it that may yet be answered.
func (c *consecutiveFailures) reaches(length, inFlight int) bool {
	gaps := int(c.highest-c.lowest) + 1 - c.length
	return c.length >= length && c.length > min(gaps, inFlight)
}

// brokenBy reports whether an answer to this call shows that the failures were not in a row.
func (c *consecutiveFailures) brokenBy(number uint64) bool { return c.length > 0 && number > c.lowest }
