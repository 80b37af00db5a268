package task

import "slices"

// The readings of a whole document are numbered. Those of the readers count from 1.
const (
	// LeadReading is made by the task's own [Policy.Models].
	LeadReading = 0
	// TieBreakReading is made only if the others differ.
	TieBreakReading = -1
)

// Readers are the further models that read each document, independently of the lead and of each other.
type Readers struct {
	// Models has at least one entry.
	Models []Model
	// TieBreak is nil if there is none.
	TieBreak *Model
}

// All lists the readers and then the tie-break model. r may be nil.
func (r *Readers) All() []Model {
	switch {
	case r == nil:
		return nil
	case r.TieBreak == nil:
		return r.Models
	default:
		return append(slices.Clip(r.Models), *r.TieBreak)
	}
}

// Readings lists the numbers of all the readings that a document can have, with the lead first and the tie-break last.
func (p Policy) Readings() []int {
	numbers := []int{LeadReading}
	for i := range p.Readers.All() {
		if i < len(p.Readers.Models) {
			numbers = append(numbers, i+1)
		} else {
			numbers = append(numbers, TieBreakReading)
		}
	}
	return numbers
}

// ForReading returns the policy under which one of [Policy.Readings] is made. It has no readers.
// A reader has the lead's re-asks and limits, but no other model to turn to.
func (p Policy) ForReading(n int) Policy {
	readers := p.Readers
	if p.Readers = nil; n == LeadReading {
		return p
	}
	p.SecondOpinion, p.Cache = false, nil
	if n == TieBreakReading {
		return p.WithOnlyModel(*readers.TieBreak)
	}
	return p.WithOnlyModel(readers.Models[n-1])
}

// MaxCalls is the most answered calls that the lead's reading of a document, or of one part, can take.
func (t Task) MaxCalls() int {
	if t.Version.HasTools() {
		return t.Policy.Limits.Calls
	}
	return min(t.Policy.Limits.Calls, len(t.Policy.Models)*(t.Policy.MaxRetries+1))
}
