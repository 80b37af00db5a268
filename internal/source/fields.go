package source

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A field is one named value of a row, in any format of rows.
type field struct {
	name  string
	value jsontext.Value // valid JSON, as typed
}

// unquote decodes a JSON string. Half of a surrogate pair becomes U+FFFD.
func unquote(quoted []byte) []byte {
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return text
}

// rowItem takes a row's id and text out of its fields, which it reorders.
func rowItem(fields []field, s *settings) item {
	idAt, idProblem := findField(fields, s.IDField)
	var it item
	if idAt >= 0 {
		it.id, idProblem = rowID(fields[idAt])
	}
	used := append(make([]int, 0, 4), idAt)
	it.text, used, it.problem = rowText(fields, used, s)
	it.problem = cmp.Or(it.problem, idProblem)
	if s.TextField == WholeRow {
		return it
	}
	it.others = fields[:0]
	for i, f := range fields {
		if !slices.Contains(used, i) && (s.MetaFields == nil || s.isMetaField(f.name)) {
			it.others = append(it.others, f)
		}
	}
	return it
}

func (s *settings) isMetaField(name string) bool {
	return slices.ContainsFunc(s.MetaFields, func(wanted string) bool { return similarName(name, wanted) })
}

// namesField reports whether a field is the id or is named by a flag.
func (s *settings) namesField(name string) bool {
	return similarName(name, s.IDField) || s.isTextField(name) || s.isMetaField(name)
}

// needsField reports whether a document can depend on a field.
func (s *settings) needsField(name string) bool { return s.MetaFields == nil || s.namesField(name) }

// findField returns the index of the field with exactly that name or, failing
// that, with the name in another case or spaced in another way. It returns -1
// if there is none, and also a problem if there are several.
func findField(fields []field, name string) (int, *problem) {
	for _, matches := range [...]func(a, b string) bool{sameName, similarName} {
		at := -1
		for i, f := range fields {
			if !matches(f.name, name) {
				continue
			}
			if at >= 0 {
				return -1, unreadable("the fields %s could each be %q: keep only one", listNames([]string{fields[at].name, f.name}), name)
			}
			at = i
		}
		if at >= 0 {
			return at, nil
		}
	}
	return -1, nil
}

func sameName(a, b string) bool { return a == b }

func similarName(a, b string) bool {
	// A spreadsheet's byte-order mark often survives a conversion, in the first name.
	a = strings.TrimPrefix(a, "\ufeff")
	return strings.EqualFold(spaced(a), spaced(b))
}

func spaced(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(name))
}

func hasField(fields []field, name string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return similarName(f.name, name) })
}

// scalar is a string's content, a number as typed, or nothing for null.
func scalar(f field) ([]byte, *problem) {
	var kind string
	switch f.value.Kind() {
	case '"':
		return unquote(f.value), nil
	case '0':
		return slices.Clone(f.value), nil
	case 'n':
		return nil, nil
	case '{':
		kind = "an object"
	case '[':
		kind = "an array"
	default:
		kind = string(f.value)
	}
	return nil, unreadable("the field %q is %s, not a string or a number", f.name, kind)
}

// rowID returns "" for an id that is empty, as well as for one with a problem.
func rowID(f field) (string, *problem) {
	id, p := scalar(f)
	switch {
	case p != nil:
		return "", p
	case len(id) > MaxIDBytes:
		return "", unreadable("the id is longer than the limit of %d bytes", MaxIDBytes)
	case slices.Contains(id, 0):
		return "", unreadable("the id holds a NUL character")
	case !utf8.Valid(f.value):
		return "", unreadable("the id is not valid UTF-8")
	case blank(id):
		return "", nil
	}
	return string(id), nil
}

// meta joins fields into a compact object, with each value as it was typed.
func meta(fields []field) json.RawMessage {
	if len(fields) == 0 {
		return nil
	}
	size := 1
	for _, f := range fields {
		size += len(f.name) + len(f.value) + len(`"":,`)
	}
	object := append(make([]byte, 0, size), '{')
	for _, f := range fields {
		object, _ = jsontext.AppendQuote(object, f.name) // decoded, so valid UTF-8
		object = append(appendCompact(append(object, ':'), f.value), ',')
	}
	object[len(object)-1] = '}'
	return object
}

func appendCompact(dst []byte, value jsontext.Value) []byte {
	if kind := value.Kind(); kind == '{' || kind == '[' {
		value = value.Clone()
		_ = value.Compact() // it has been parsed
	}
	return append(dst, value...)
}
