package form

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/task/schema"
	"winnow/internal/texts"
)

// Labels gives, by name, the labels that a form has for the properties of a shape.
func Labels(shape *schema.Shape) map[string]string {
	var properties []schema.Property
	byName := map[string]string{}
	for _, form := range shape.Forms {
		for _, p := range form.Properties {
			if _, seen := byName[p.Name]; !seen {
				properties, byName[p.Name] = append(properties, p), ""
			}
		}
	}
	for i, label := range labels(properties, len(properties)) {
		byName[properties[i].Name] = label
	}
	return byName
}

// labels names a group's fields, of which the first so many are the schema's. The names of the others are
// data, and so are shown as they are. So is a name whose label would be the same as another's.
func labels(properties []schema.Property, declared int) []string {
	labels, uses := make([]string, len(properties)), map[string]int{}
	for i, p := range properties {
		if labels[i] = p.Name; i < declared {
			labels[i] = cmp.Or(strings.TrimSpace(p.Title), humanise(p.Name))
		}
		uses[labels[i]]++
	}
	for i, p := range properties {
		if uses[labels[i]] > 1 {
			labels[i] = p.Name
		}
		if strings.TrimSpace(labels[i]) == "" {
			labels[i] = "(no name)"
		}
	}
	return labels
}

var acronyms = strings.Fields("id url uri vat sku iban bic isbn ean gtin po ssn pdf usd eur gbp chf")

// humanise turns unit_price and unitPrice into "Unit price".
func humanise(name string) string {
	var spaced strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		startsWord := i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || unicode.IsDigit(letters[i-1]) ||
			unicode.IsUpper(letters[i-1]) && i+1 < len(letters) && unicode.IsLower(letters[i+1]))
		if startsWord {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) })
	for i, word := range words {
		if lower := strings.ToLower(word); slices.Contains(acronyms, lower) {
			words[i] = strings.ToUpper(word)
		} else if word != strings.ToUpper(word) {
			words[i] = lower
		}
	}
	return cmp.Or(texts.Capitalise(strings.Join(words, " ")), name)
}

// FullLabel says where a field is in the whole record, such as "Lines, row 4, Quantity".
func (f *Field) FullLabel() string {
	var parts []string
	for ; f.parent != nil; f = f.parent {
		if f.IsRow() && f.parent.parent != nil {
			parts = append(parts, strings.ToLower(f.Label))
		} else {
			parts = append(parts, f.Label)
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, ", ")
}

// NearestDescription is the field's description or, for a row that has none, its list's.
func (f *Field) NearestDescription() string {
	if f.Description == "" && f.IsRow() {
		return f.parent.NearestDescription()
	}
	return f.Description
}
