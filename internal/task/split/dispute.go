package split

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
)

// Dispute is a place in the record for which the parts give different values.
type Dispute struct {
	Path    string
	Options []Option
	// question says what is in doubt about an item of a list, and quotes the text. It is empty for any other dispute.
	question string
}

// Option is one of a dispute's values.
type Option struct {
	// Label is a hash of the place and the value, so a stored choice can never come to mean another option.
	Label string
	partValue
	// meaning says what choosing it does to a list, or is empty.
	meaning string
}

func newOption(path, meaning string, v partValue) Option {
	hashed := []any{path, v.value}
	if meaning != "" {
		hashed = append(hashed, meaning)
	}
	sum := sha256.Sum256(jsonvalue.Encode(hashed))
	return Option{fmt.Sprintf("v%x", sum[:3]), v, meaning}
}

// choose returns the value that the parts agree on, or that has been chosen.
func (m *merger) choose(values []partValue, path string) any {
	if preferred := slices.DeleteFunc(slices.Clone(values), func(v partValue) bool { return v.overruled }); len(preferred) > 0 {
		values = preferred
	}
	dispute := Dispute{Path: path}
	for _, v := range values {
		if !slices.ContainsFunc(dispute.Options, func(o Option) bool { return same(o.value, v.value) }) {
			dispute.Options = append(dispute.Options, newOption(path, "", v))
		}
	}
	if len(dispute.Options) == 1 {
		return values[0].value
	}
	if spelling, ok := m.writtenSpelling(dispute.Options); ok {
		return spelling
	}
	if i := m.decide(dispute); i >= 0 {
		return dispute.Options[i].value
	}
	return nil
}

// decide returns the index of the option that has been chosen. If none has, it notes the dispute and returns -1.
func (m *merger) decide(dispute Dispute) int {
	i := slices.IndexFunc(dispute.Options, func(o Option) bool { return slices.Contains(m.chosen, o.Label) })
	if i < 0 {
		m.Disputes = append(m.Disputes, dispute)
	}
	return i
}

// writtenSpelling chooses between two spellings in a list's item, if the overlap has just one of them.
func (m *merger) writtenSpelling(options []Option) (string, bool) {
	a, _ := options[0].value.(string)
	b, _ := options[1].value.(string)
	if len(options) > 2 || options[0].within == everywhere || !respelled(a, b) {
		return "", false
	}
	later := m.parts[options[1].part]
	hasA, hasB := strings.Contains(later.Text[:later.Shared], a), strings.Contains(later.Text[:later.Shared], b)
	if hasA {
		return a, !hasB
	}
	return b, hasB
}

// shortestPassage is the fewest bytes of text that a settle call is shown around a value.
const shortestPassage = 300

// Question is the text that asks a model to choose. It shows the disputes with
// the text around each value. Together the passages are about as long as one part.
func Question(disputes []Dispute, parts []Part, describe func(path string) string) string {
	options := 0
	for _, d := range disputes {
		options += len(d.Options)
	}
	size := max(shortestPassage, len(parts[0].Text)/options)

	var b strings.Builder
	for _, d := range disputes {
		fmt.Fprintf(&b, "Field: %s\n", strings.TrimSpace(d.Path+" "+describe(d.Path)))
		b.WriteString(d.question)
		for _, o := range d.Options {
			fmt.Fprintf(&b, "\nOption %s: %s\n", o.Label, jsonvalue.Encode(o.value))
			if o.meaning != "" {
				b.WriteString(o.meaning + "\n")
				continue
			}
			fmt.Fprintf(&b, "From part %d of %d:\n<<<\n%s\n>>>\n", o.part+1, len(parts), passage(parts[o.part].Text, o.value, size))
		}
		b.WriteString("\n")
	}
	return strings.TrimSpace(b.String())
}

// passage is about size bytes of text around a value, or from its start if it does not spell the value.
func passage(text string, value any, size int) string {
	start, end := locate(text, value)
	from := max(0, min((start+end-size)/2, len(text)-size))
	return text[runeStart(text, from):runeStart(text, min(len(text), from+size))]
}

// locate finds the bytes of text that spell a value, or the first value inside it.
func locate(text string, value any) (start, end int) {
	spans, _ := evidence.Find(text, map[string]any{"value": value}, []string{"value"})
	if len(spans) == 0 {
		return 0, 0
	}
	characters := []rune(text)
	return len(string(characters[:spans[0].Start])), len(string(characters[:spans[0].End]))
}
