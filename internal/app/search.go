package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"winnow/internal/store"
	"winnow/internal/store/report"
)

const (
	firstStep, largestStep = 64, 16384
	// stepTime is what one step of a scan should take, beyond the waits that any query has.
	stepTime = 60 * time.Millisecond
)

// scan is how far a reading of a batch in steps has come.
type scan struct {
	batch store.BatchID
	// records and backward are as in [report.Reader.NextStep].
	records, backward bool

	last  Position
	read  int64
	ended bool
	// size is how many jobs the next step takes, if that is more than firstStep.
	size int
	// latency is the least that a query has taken. With a distant database, small steps would spend all their time on it.
	latency time.Duration
}

// advance has one step's jobs used, and sizes the next step by how long that took, since documents may be of any length.
func (s *scan) advance(ctx context.Context, reports *report.Reader, use func(jobs []int64) error) error {
	size, began := max(s.size, firstStep), time.Now()
	step, err := reports.NextStep(ctx, s.batch, s.records, s.last, s.backward, size)
	if took := time.Since(began); s.latency == 0 || took < s.latency {
		s.latency = took
	}
	if err == nil {
		err = use(step.Jobs)
	}
	if err != nil {
		return err
	}
	s.last, s.read, s.ended = step.Last, s.read+int64(len(step.Jobs)), len(step.Jobs) < size
	target := stepTime + 3*s.latency
	s.size = min(largestStep, 4*size, int(time.Duration(size)*target/(time.Since(began)+1)))
	return nil
}

// search gathers the positions of a list's jobs, beyond a position and in one direction.
type search struct {
	mu     sync.Mutex
	batch  store.BatchID
	filter ListFilter
	// keep is the most positions that it holds.
	keep int

	began    time.Time
	from     Position
	backward bool
	scan     scan
	// found is in the order of the search's direction. matches also counts those that it has no room for.
	found   []Position
	matches int64
	// overflowed says that the list goes on beyond found, and isLong that this was so at any time.
	overflowed, isLong bool
}

func (s *search) restart(from Position, backward bool) {
	s.began, s.from, s.backward = time.Now(), from, backward
	s.found, s.matches, s.overflowed = nil, 0, false
	s.scan = scan{batch: s.batch, records: s.filter.Records}
	if !s.filter.IsRanked() { // else any job may come next, and all must be read
		s.scan.last, s.scan.backward = from, backward
	}
}

// isDone reports whether reading on would change nothing in found.
func (s *search) isDone() bool { return s.scan.ended || s.overflowed && !s.filter.IsRanked() }

// compare orders positions in the search's direction.
func (s *search) compare(a, b Position) int {
	if s.backward {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func (s *search) readOn(ctx context.Context, reports *report.Reader) error {
	return s.scan.advance(ctx, reports, func(jobs []int64) error {
		matches, err := reports.Matches(ctx, s.batch, s.filter, jobs)
		if err != nil {
			return err
		}
		for _, p := range matches {
			if s.from.IsZero() || s.compare(p, s.from) > 0 {
				s.add(p)
			}
		}
		return nil
	})
}

func (s *search) add(p Position) {
	s.matches++
	i, _ := slices.BinarySearchFunc(s.found, p, s.compare)
	if i == len(s.found) && s.overflowed {
		return
	}
	if s.found = slices.Insert(s.found, i, p); len(s.found) > s.keep {
		s.found, s.overflowed, s.isLong = s.found[:s.keep], true, true
	}
}

// drop forgets a job that has left the list.
func (s *search) drop(p Position) {
	s.found = slices.DeleteFunc(s.found, func(other Position) bool { return other == p })
	s.matches--
}

// coverage is how well a search knows a stretch of its list.
type coverage int

const (
	// outside: the stretch lies where the search does not look.
	outside coverage = iota
	// partial: reading on may change the answer.
	partial
	complete
)

// nearest returns the n positions next to one, on one side of it, nearest first.
func (s *search) nearest(from Position, backward bool, n int) ([]Position, coverage) {
	if backward != s.backward {
		return s.passed(from, n)
	}
	start := 0
	if !from.IsZero() {
		i, isAt := slices.BinarySearchFunc(s.found, from, s.compare)
		if start = i; isAt {
			start++
		}
	}
	near := slices.Clone(s.found[start:min(start+n, len(s.found))])
	switch {
	case !s.from.IsZero() && (from.IsZero() || s.compare(from, s.from) < 0), len(near) < n && s.overflowed:
		return nil, outside
	case s.isDone(), len(near) == n && !s.filter.IsRanked():
		return near, complete
	default:
		return near, partial
	}
}

// passed returns the last n positions that the search came to before one, nearest first.
func (s *search) passed(from Position, n int) ([]Position, coverage) {
	end, _ := slices.BinarySearchFunc(s.found, from, s.compare)
	switch {
	case from.IsZero(), end == len(s.found) && s.overflowed:
		return nil, outside
	case !s.isDone() && (s.filter.IsRanked() || end == len(s.found)):
		return nil, partial
	case end < n && !s.from.IsZero():
		return nil, outside
	}
	near := slices.Clone(s.found[max(0, end-n):end])
	slices.Reverse(near)
	return near, complete
}
