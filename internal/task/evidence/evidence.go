// Package evidence looks for a record's values in the document that they were
// taken from. It allows for case, spacing, width and the spelling of numbers,
// and for nothing that changes a meaning. It is pure.
package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/content"
)

// Span says where the document has the value at Path.
type Span struct {
	// Path is the value's place in the record, such as lines[2].sku.
	Path string `json:"path"`
	// Start and End count characters (code points) of the document. End is exclusive.
	Start int `json:"start"`
	End   int `json:"end"`
	// Page counts from 1, in a document that has pages. Otherwise it is 0.
	Page int `json:"page,omitempty"`
	// Box is where the value is printed on that page, if that is known.
	Box *content.Box `json:"box,omitempty"`
}

// Missing is a value that the document does not have.
type Missing struct{ Path, Value string }

// Find looks up the values of record that paths select, in the order of paths.
//
// The record is decoded JSON with json.Number. A path is dotted, and steps
// through arrays with or without "[]"; one that ends at an object or an array
// selects everything in it. Null and absent values are skipped.
func Find(document string, record any, paths []string) (found []Span, missing []Missing) {
	targets := selectTargets(record, paths)
	if len(targets) == 0 {
		return nil, nil
	}
	text := fold(document)
	numbers := newNumberReader(text)
	findNumbers(numbers, targets)
	findStrings(numbers, targets)

	var ranges []*byteRange
	for _, t := range targets {
		if t.at != nil {
			ranges = append(ranges, t.at)
		}
	}
	unfold(document, ranges)
	for _, t := range targets {
		if t.at == nil {
			missing = append(missing, Missing{Path: t.path, Value: t.value})
		} else {
			found = append(found, Span{Path: t.path, Start: t.at.start, End: t.at.end})
		}
	}
	numberPages(document, found)
	return found, missing
}

func numberPages(document string, spans []Span) {
	const formFeed = '\f'
	if !strings.ContainsRune(document, formFeed) {
		return
	}
	var breaks []int
	position := 0
	for _, r := range document {
		if r == formFeed {
			breaks = append(breaks, position)
		}
		position++
	}
	for i, span := range spans {
		before, _ := slices.BinarySearch(breaks, span.Start)
		spans[i].Page = before + 1
	}
}

// target is one value that the document should have.
type target struct {
	path, value string
	isNumber    bool
	// at is nil until the value is found.
	at *byteRange
}

// byteRange is a range of bytes in folded text, until unfold turns it into a range
// of the document's characters.
type byteRange struct{ start, end int }

func selectTargets(record any, paths []string) []*target {
	s := selection{seen: map[string]bool{}}
	for _, path := range paths {
		s.walk(record, "", strings.ReplaceAll(path, "[]", ""))
	}
	return s.targets
}

type selection struct {
	targets []*target
	seen    map[string]bool
}

// walk selects the targets in value, which is at path. rest is what remains of the path to select.
func (s *selection) walk(value any, path, rest string) {
	rest = strings.TrimPrefix(rest, ".")
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// Matching the key against the path lets a key hold dots.
			if after, ok := cutStep(rest, key); ok || rest == "" {
				s.walk(value[key], strings.TrimPrefix(path+"."+key, "."), after)
			}
		}
	case []any:
		for i, item := range value {
			index := "[" + strconv.Itoa(i) + "]"
			if after, ok := cutStep(rest, index); ok {
				s.walk(item, path+index, after)
			} else if !strings.HasPrefix(rest, "[") {
				s.walk(item, path+index, rest)
			}
		}
	default:
		text := fmt.Sprint(value)
		// Keys with dots can give two values one path.
		if id := path + "\x00" + text; rest == "" && !s.seen[id] {
			s.seen[id] = true
			_, isNumber := value.(json.Number)
			s.targets = append(s.targets, &target{path: path, value: text, isNumber: isNumber})
		}
	}
}

// cutStep returns what follows step, if path begins with that whole step.
func cutStep(path, step string) (after string, ok bool) {
	after, ok = strings.CutPrefix(path, step)
	if !ok || after != "" && after[0] != '.' && after[0] != '[' {
		return "", false
	}
	return after, true
}
