package align

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/jsonvalue"
)

const (
	// Two unrelated items share a number or a boolean by chance more often than they share a text.
	textWeight, otherWeight = 1.0, 0.5
	// trigramShare is the part of a text's weight that goes to its runs of three letters, so that another
	// spelling of it still counts. The rest goes to the exact text.
	trigramShare = 0.8
	// maxLetters is how much of a text gives trigrams. Its start is enough to know it by.
	maxLetters = 200
)

// profile is what an item is known by: its values, and the trigrams of its texts.
type profile struct {
	// features are sorted by id, and total is the sum of their weights.
	features []feature
	total    float64
}

type feature struct {
	id     int
	weight float64
}

// similarity is the share of the two profiles' weight that they have in common (Dice's coefficient).
func (p profile) similarity(other profile) float64 {
	var shared float64
	for a, b := p.features, other.features; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].id < b[0].id:
			a = a[1:]
		case a[0].id > b[0].id:
			b = b[1:]
		default:
			shared, a, b = shared+min(a[0].weight, b[0].weight), a[1:], b[1:]
		}
	}
	if shared == 0 {
		return 0
	}
	return 2 * shared / (p.total + other.total)
}

// profiles weighs features by how rare they are in the two lists: a part number says which item this is,
// and a currency that all of them share does not.
func (o Options) profiles(a, b []json.RawMessage) (profilesA, profilesB []profile) {
	v := vocabulary{ids: map[term]int{}, items: max(len(a), len(b))}
	termsA, termsB := v.read(o, a, 0), v.read(o, b, 1)
	return v.weigh(termsA), v.weigh(termsB)
}

// term is a whole value or a trigram, in one field.
type term struct {
	field, value string
	trigram      [3]rune
}

// valueTerms are the ids of one value's terms.
type valueTerms struct {
	weight   float64
	whole    int
	trigrams []int
}

// vocabulary numbers the terms of two lists, and counts how often each list has them.
type vocabulary struct {
	ids    map[term]int
	counts [][2]int
	// items is the length of the longer list.
	items int
}

func (v *vocabulary) add(t term, list int) int {
	id, known := v.ids[t]
	if !known {
		id, v.counts = len(v.counts), append(v.counts, [2]int{})
		v.ids[t] = id
	}
	v.counts[id][list]++
	return id
}

func (v *vocabulary) read(o Options, items []json.RawMessage, list int) [][]valueTerms {
	read := make([][]valueTerms, len(items))
	for i, item := range items {
		for _, value := range jsonvalue.Values(item) {
			terms := valueTerms{weight: otherWeight, whole: v.add(term{field: value.Field, value: o.scalarKey(value.JSON)}, list)}
			if jsonvalue.KindOf(value.JSON) == jsonvalue.String {
				terms.weight = textWeight
				for letters := lettersOf(jsonvalue.Text(value.JSON)); len(letters) >= 3; letters = letters[1:] {
					terms.trigrams = append(terms.trigrams, v.add(term{field: value.Field, trigram: [3]rune(letters)}, list))
				}
			}
			read[i] = append(read[i], terms)
		}
	}
	return read
}

// lettersOf is a text's letters and digits in lower case, between two spaces that mark its ends.
func lettersOf(text string) []rune {
	letters := []rune{' '}
	for _, r := range strings.ToLower(text) {
		if len(letters) <= maxLetters && (unicode.IsLetter(r) || unicode.IsNumber(r)) {
			letters = append(letters, r)
		}
	}
	return append(letters, ' ')
}

// rarity is the inverse document frequency: 1 for a term that stands once in a list, and near 0 for one in every item.
func (v *vocabulary) rarity(id int) float64 {
	count := min(v.items, max(v.counts[id][0], v.counts[id][1]))
	return 1 - math.Log(float64(count))/math.Log(float64(v.items+1))
}

func (v *vocabulary) weigh(items [][]valueTerms) []profile {
	profiles := make([]profile, len(items))
	for i, values := range items {
		p := &profiles[i]
		for _, value := range values {
			weight := value.weight * v.rarity(value.whole)
			p.features, p.total = v.appendFeatures(p.features, value, weight), p.total+weight
		}
		slices.SortFunc(p.features, func(a, b feature) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.weight, b.weight)) })
	}
	return profiles
}

// appendFeatures divides a value's weight among its terms.
func (v *vocabulary) appendFeatures(features []feature, value valueTerms, weight float64) []feature {
	if value.trigrams == nil {
		return append(features, feature{value.whole, weight})
	}
	var sum float64
	for _, id := range value.trigrams {
		sum += v.rarity(id)
	}
	for _, id := range value.trigrams {
		features = append(features, feature{id, weight * trigramShare * v.rarity(id) / sum})
	}
	return append(features, feature{value.whole, weight * (1 - trigramShare)})
}
