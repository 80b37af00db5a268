package accuracy

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"winnow/internal/accuracy/align"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// Matching says which differences do not count.
type Matching struct {
	// Loose ignores the case of strings, and how they are spaced.
	Loose bool
	// Ordered compares lists place by place. Otherwise their order does not count.
	Ordered bool
	// Shape tells the decimals, for which "12.50" is 12.5. It may be nil.
	Shape *schema.Shape
}

// Verdict is how a value compares with the gold one.
type Verdict string

// The verdicts.
const (
	right    Verdict = "right"
	Wrong    Verdict = "wrong"
	Invented Verdict = "invented"
	Missed   Verdict = "missed"
)

// Mark is the verdict on one value.
type Mark struct {
	// Field is a path without indexes, such as lines[].sku.
	Field   string          `json:"field"`
	Verdict Verdict         `json:"verdict"`
	Gold    json.RawMessage `json:"gold"`
	Got     json.RawMessage `json:"got"`
	// path is where Got stands in its record.
	path string
}

// Judge says whether each value of got is right, by its path in got.
func (m Matching) Judge(gold, got json.RawMessage) map[string]bool {
	verdicts := map[string]bool{}
	for _, value := range jsonvalue.Values(got) {
		verdicts[value.Path] = false
	}
	for _, mark := range m.compareRecords(gold, got) {
		if _, isValue := verdicts[mark.path]; isValue && mark.isRight() {
			verdicts[mark.path] = true
		}
	}
	return verdicts
}

func (m Mark) isRight() bool   { return m.Verdict == right }
func (m Mark) isMistake() bool { return !m.isRight() }

func (m Matching) compareRecords(gold, got json.RawMessage) []Mark {
	return m.compare(jsonvalue.Place{}, m.Shape.WithNumbers(gold), m.Shape.WithNumbers(got))
}

// compare marks every value at one place of two records. Null, an absent field and an empty
// list all say that there is no value, and where neither has one there is no mark.
func (m Matching) compare(at jsonvalue.Place, gold, got json.RawMessage) []Mark {
	goldKind, gotKind := jsonvalue.KindOf(gold), jsonvalue.KindOf(got)
	neitherNull := goldKind != jsonvalue.Null && gotKind != jsonvalue.Null
	switch {
	case neitherNull && goldKind != gotKind && (isNested(goldKind) || isNested(gotKind)):
		return append(m.compare(at, gold, nil), m.compare(at, nil, got)...)
	case goldKind == jsonvalue.Object, gotKind == jsonvalue.Object:
		return m.compareObjects(at, jsonvalue.Members(gold), jsonvalue.Members(got))
	case goldKind == jsonvalue.Array, gotKind == jsonvalue.Array:
		return m.compareLists(at, jsonvalue.Items(gold), jsonvalue.Items(got))
	}
	mark := Mark{at.Field, Wrong, gold, got, at.Path}
	switch {
	case goldKind == jsonvalue.Null && gotKind == jsonvalue.Null, isEmptyText(gold) && isEmptyText(got):
		return nil
	case goldKind == jsonvalue.Null:
		mark.Verdict = Invented
	case gotKind == jsonvalue.Null:
		mark.Verdict = Missed
	case jsonvalue.Equal(gold, got), goldKind == jsonvalue.String && gotKind == goldKind && m.fold(jsonvalue.Text(gold)) == m.fold(jsonvalue.Text(got)):
		mark.Verdict = right
	}
	return []Mark{mark}
}

// isEmptyText finds what some schemas have in place of null. Like null, it does not count as a right value.
func isEmptyText(value json.RawMessage) bool {
	return jsonvalue.KindOf(value) == jsonvalue.String && strings.TrimSpace(jsonvalue.Text(value)) == ""
}

func isNested(kind jsonvalue.Kind) bool { return kind == jsonvalue.Object || kind == jsonvalue.Array }

func (m Matching) fold(text string) string {
	text = norm.NFC.String(text)
	if m.Loose {
		return cases.Fold().String(strings.Join(strings.Fields(text), " "))
	}
	return text
}

func (m Matching) compareObjects(at jsonvalue.Place, gold, got []jsonvalue.Member) (marks []Mark) {
	for _, member := range gold {
		marks = append(marks, m.compare(at.Member(member.Name), member.Value, jsonvalue.Find(got, member.Name))...)
	}
	for _, member := range got {
		if jsonvalue.Find(gold, member.Name) == nil {
			marks = append(marks, m.compare(at.Member(member.Name), nil, member.Value)...)
		}
	}
	return marks
}

func (m Matching) compareLists(at jsonvalue.Place, gold, got []json.RawMessage) (marks []Mark) {
	paired, taken := map[int][]Mark{}, make([]bool, len(got))
	for _, p := range m.pair(gold, got) {
		// Items with no value in common are two mistakes, however alike they are spelt: one missed, one invented.
		if both := m.compare(at.Item(p.B), gold[p.A], got[p.B]); m.Ordered || len(both) == 0 || slices.ContainsFunc(both, Mark.isRight) {
			paired[p.A], taken[p.B] = both, true
		}
	}
	for i, item := range gold {
		both, ok := paired[i]
		if !ok {
			both = m.compare(at.Item(i), item, nil)
		}
		marks = append(marks, both...)
	}
	for j, item := range got {
		if !taken[j] {
			marks = append(marks, m.compare(at.Item(j), nil, item)...)
		}
	}
	return marks
}

func (m Matching) pair(gold, got []json.RawMessage) []align.Pair {
	if m.Ordered {
		return align.ByPosition(gold, got)
	}
	rightValues := func(a, b int) int { return lists.Count(m.compare(jsonvalue.Place{}, gold[a], got[b]), Mark.isRight) }
	return align.Options{Fold: m.fold, Worth: rightValues}.Lists(gold, got, nil)
}
