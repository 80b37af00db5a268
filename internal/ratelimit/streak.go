package ratelimit

import "winnow/internal/llm"

// streak is a run of failed calls with no answer among them.
//
// Failures come back sooner than answers, so a few that arrive in a row need not
// have been sent in a row. Calls are therefore compared by the order they started in.
type streak struct {
	length int
	// lowest and highest are the numbers of its first and last call to start.
	lowest, highest uint64
	// badRequests counts the latest failures in which the endpoint called the request bad.
	badRequests int
	// crashed says that the last was a server's error, which the document may have caused.
	crashed bool
}

func (s *streak) extend(number uint64) {
	if s.length == 0 {
		s.lowest = number
	}
	s.length++
	s.lowest, s.highest = min(s.lowest, number), max(s.highest, number)
}

func (s *streak) add(number uint64, f *llm.Failure) {
	s.extend(number)
	s.crashed = f.Status >= 500 && !f.MaybeBilled && !unavailable(f)
	if f.Class == llm.BadRequest || f.Class == llm.Unknown && f.Status/100 == 4 {
		s.badRequests++
	} else {
		s.badRequests = 0
	}
}

// reaches reports whether the streak has the given length, and outnumbers the
// calls started within it that may yet be answered.
func (s *streak) reaches(length, inFlight int) bool {
	gaps := int(s.highest-s.lowest) + 1 - s.length
	return s.length >= length && s.length > min(gaps, inFlight)
}

// brokenBy reports whether an answer to this call shows that the failures were not in a row.
func (s *streak) brokenBy(number uint64) bool { return s.length > 0 && number > s.lowest }
