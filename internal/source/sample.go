package source

import (
	"crypto/sha256"
	"iter"
	"slices"
)

// Rank places a document in every random sample: one of n has the n documents of the lowest ranks.
func Rank(id string) string {
	sum := sha256.Sum256([]byte(id))
	return string(sum[:])
}

// Sample makes Documents do without downloading an object that is one document, once n others of its kind
// have a lower [Rank]. It is then PassedOver. Of N objects, about n × (1 + ln(N/n)) are downloaded.
func (r *Reader) Sample(n int) {
	r.sample = &sample{size: n, lowest: map[string][]string{}, mayHoldRows: map[string]bool{}}
}

// A sample has its maps by the kind of file. A nil one passes over nothing.
type sample struct {
	size        int
	lowest      map[string][]string // ranks, in order
	mayHoldRows map[string]bool
}

func (p *sample) choose(s *settings, objects iter.Seq2[*object, error]) iter.Seq2[*object, error] {
	if p == nil {
		return objects
	}
	return func(yield func(*object, error) bool) {
		for o, err := range objects {
			if err == nil && o.isOneDocument(s) && !p.mayHoldRows[o.format.kind] {
				o.passedOver = !p.admit(o.format.kind, Rank(pathID(o.id)))
			}
			if !yield(o, err) {
				return
			}
		}
	}
}

// admit reports whether a rank is among the lowest so far.
func (p *sample) admit(kind, rank string) bool {
	lowest := p.lowest[kind]
	place, known := slices.BinarySearch(lowest, rank)
	if !known && place < p.size {
		lowest = slices.Insert(lowest, place, rank)
		p.lowest[kind] = lowest[:min(len(lowest), p.size)]
	}
	return place < p.size
}

// distrust notes that an object held rows although its name did not say so. Others of its kind are then all read.
func (p *sample) distrust(o *object) {
	if p != nil {
		p.mayHoldRows[o.format.kind] = true
	}
}
