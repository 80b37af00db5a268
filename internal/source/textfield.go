package source

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// WholeRow is the TextField that makes each row's text a JSON object of all its fields, in their order.
const WholeRow = "*"

// splitFields reads a list of names as a line of CSV, so that one with a comma can be quoted.
func splitFields(list string) ([]string, error) {
	if list == WholeRow {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(list))
	reader.LazyQuotes, reader.TrimLeadingSpace = true, true
	names, err := reader.Read()
	if err != nil || slices.Contains(names, "") || slices.Contains(names, WholeRow) {
		return nil, fmt.Errorf("--text-field takes a name, several with commas between them, or '*' for the whole row, not %q", list)
	}
	return names, nil
}

// textFieldsOf returns the names of the fields that make a row's text, or none for the whole row.
func (s *settings) textFieldsOf(row []field) []string {
	if len(s.textFields) > 1 && hasField(row, s.TextField) {
		return []string{s.TextField} // one name with a comma in it
	}
	return s.textFields
}

// hasText reports whether a row has a field that was named as its text.
func (s *settings) hasText(row []field) bool {
	return slices.ContainsFunc(s.textFieldsOf(row), func(name string) bool { return hasField(row, name) })
}

// isTextField reports whether a name is one of those that make a row's text.
func (s *settings) isTextField(name string) bool { return s.hasText([]field{{name: name}}) }

// rowText returns a row's text, and adds the indexes of the fields that it was made from to used.
func rowText(row []field, used []int, s *settings) (text []byte, _ []int, p *problem) {
	names := s.textFieldsOf(row)
	start := len(used)
	for _, name := range names {
		at, ambiguous := findField(row, name)
		if p = cmp.Or(p, ambiguous); at >= 0 {
			used = append(used, at)
		}
	}
	switch found := used[start:]; {
	case p != nil:
	case names == nil && len(row) == 0:
		p = unreadable("the row has no fields")
	case names == nil:
		text = unescaped(jsontext.Value(meta(row)))
	case len(found) == 0:
		p = unreadable("the row has no field %q; it has %s", s.TextField, listNames(appendNames(nil, row)))
	case len(names) > 1:
		text, p = labelledText(row, found)
	default:
		if text, p = scalar(row[found[0]]); p == nil && blank(text) {
			p = unreadable("the field %q holds no text", row[found[0]].name)
		}
	}
	if p == nil && int64(len(text)) > s.MaxTextBytes {
		p = tooLong("the text", s.MaxTextBytes)
	}
	return text, used, p
}

// labelledText gives each field that is not empty a line that starts with its name.
func labelledText(row []field, chosen []int) ([]byte, *problem) {
	var text []byte
	for _, at := range chosen {
		value, notScalar := scalar(row[at])
		if notScalar != nil {
			value = unescaped(row[at].value.Clone())
		}
		if !blank(value) {
			text = fmt.Appendf(text, "%s: %s\n", row[at].name, value)
		}
	}
	if text == nil {
		return nil, unreadable("none of the fields that --text-field names holds any text")
	}
	return text[:len(text)-1], nil
}

// unescaped rewrites JSON, in place, with letters for escapes such as \u00e9. Numbers stay as typed.
func unescaped(value jsontext.Value) []byte {
	_ = value.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it has been parsed
	return value
}
