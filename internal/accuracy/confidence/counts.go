package confidence

import (
	"encoding/json"
	"math"
	"slices"
)

// fact is the hash of something that a labelled document can show, such as "the field brand has the
// word diesel". Its lowest bit is 0, and is 1 in the fact's opposite. A rare collision does no harm.
type fact uint32

func (f fact) opposite() fact { return f | 1 }

// factOf is FNV-1a, which the standard library cannot compute without allocating.
func factOf(parts ...string) fact {
	const offset, prime = 2166136261, 16777619
	hash := uint32(offset)
	for _, part := range parts {
		for i := range len(part) {
			hash = (hash ^ uint32(part[i])) * prime
		}
		hash = (hash ^ 0xFF) * prime // no text has this byte
	}
	return fact(hash &^ 1)
}

// counts says how many labelled documents show each fact. It keeps
// each document's own facts, in order, so that one can be left out.
type counts struct {
	byDocument map[documentKey][]fact
	total      map[fact]int32
}

func newCounts(byDocument map[documentKey][]fact) counts {
	c := counts{byDocument, map[fact]int32{}}
	for _, facts := range byDocument {
		for _, f := range facts {
			c.total[f]++
		}
	}
	return c
}

func (c counts) MarshalJSON() ([]byte, error) { return json.Marshal(c.byDocument) }

func (c *counts) UnmarshalJSON(data []byte) error {
	var byDocument map[documentKey][]fact
	err := json.Unmarshal(data, &byDocument)
	*c = newCounts(byDocument)
	return err
}

// others is what the labels show when one document is left out.
type others struct {
	total map[fact]int32
	own   []fact
}

func (c counts) without(document documentKey) others { return others{c.total, c.byDocument[document]} }

func (o others) count(f fact) float64 {
	n := o.total[f]
	if _, isOwn := slices.BinarySearch(o.own, f); isOwn {
		n--
	}
	return float64(n)
}

// both counts the documents that show a fact or its opposite.
func (o others) both(f fact) float64 { return o.count(f) + o.count(f.opposite()) }

// balance is from -1, where many documents show a fact's opposite and none the fact, to 1.
func (o others) balance(f fact) float64 {
	return (o.count(f) - o.count(f.opposite())) / (o.both(f) + 1)
}

// lift is how much more often than usual a fact holds, and not its opposite, as the logarithm of a ratio of odds.
func (o others) lift(f, usual fact) float64 {
	const priorWeight = 3
	rate := (o.count(usual) + 1) / (o.both(usual) + 2)
	return math.Log((o.count(f)/rate + priorWeight) / (o.count(f.opposite())/(1-rate) + priorWeight))
}
