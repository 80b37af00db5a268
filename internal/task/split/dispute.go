package split

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// Dispute is a place in the record for which the parts give different values.
type Dispute struct {
	Path    string
	Options []Option
}

// Option is one of a dispute's values.
type Option struct {
	// Label is a hash of the place and the value, so a stored choice can never come to mean another option.
	Label string
	partValue
}

// choose returns the value that the parts agree on, or that has been chosen.
func (m *merger) choose(values []partValue, path string) any {
	dispute := Dispute{Path: path}
	for _, v := range values {
		if !slices.ContainsFunc(dispute.Options, func(o Option) bool { return same(o.value, v.value) }) {
			sum := sha256.Sum256(jsonvalue.Encode([]any{path, v.value}))
			dispute.Options = append(dispute.Options, Option{fmt.Sprintf("v%x", sum[:3]), v})
		}
	}
	for _, option := range dispute.Options {
		if len(dispute.Options) == 1 || slices.Contains(m.chosen, option.Label) {
			return option.value
		}
	}
	m.Disputes = append(m.Disputes, dispute)
	return nil
}

// Question is the text that asks a model to choose. It shows the disputes with
// the text around each value. Together the passages are about as long as one part.
func Question(disputes []Dispute, parts []Part, describe func(path string) string) string {
	const shortestPassage = 300
	options := 0
	for _, d := range disputes {
		options += len(d.Options)
	}
	size := max(shortestPassage, len(parts[0].Text)/options)

	var b strings.Builder
	for _, d := range disputes {
		fmt.Fprintf(&b, "Field: %s\n", strings.TrimSpace(d.Path+" "+describe(d.Path)))
		for _, o := range d.Options {
			fmt.Fprintf(&b, "\nOption %s: %s\nFrom part %d of %d:\n<<<\n%s\n>>>\n",
				o.Label, jsonvalue.Encode(o.value), o.part+1, len(parts), passage(parts[o.part].Text, o.value, size))
		}
		b.WriteString("\n")
	}
	return strings.TrimSpace(b.String())
}

// passage is about size bytes of text around a value, or from its start if it does not spell the value.
func passage(text string, value any, size int) string {
	start, end, _ := locate(text, value)
	from := max(0, min((start+end-size)/2, len(text)-size))
	return text[runeStart(text, from):runeStart(text, min(len(text), from+size))]
}
