package confidence

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
	"winnow/internal/task/evidence/fold"
)

// reach is how many characters beside a value are searched for its neighbours.
const reach = 40

// phrase is a value, as it stands in its document.
type phrase struct {
	path, field string
	// text is folded, and words are its tokens.
	text  string
	words []string
	// isWritten is false for a boolean, which no text could hold.
	isWritten bool

	// The rest is set if the value was found in the text.
	found bool
	// verbatim says that it is spelt the same there, and cutsWord that it begins or ends inside a word.
	verbatim, cutsWord bool
	// overlaps says that another value was found in the same characters.
	overlaps      bool
	before, after neighbour
	start, end    int
}

// neighbour is the token beside a value. It is empty at an end of the text.
type neighbour struct {
	token string
	// beyond is the token on its other side.
	beyond string
	// touches says that no space stands between it and the value.
	touches bool
	// field is that of the value which it belongs to, if any.
	field string
}

// isLoose reports whether a neighbour is a word that no value of the record accounts for.
func (n neighbour) isLoose() bool { return isWord(n.token) && n.field == "" }

// locate looks for each value of a record in a text, and lists them in the order of [jsonvalue.Values].
func locate(text string, record json.RawMessage) []phrase {
	found, _ := evidence.Check(text, jsonvalue.Decode(record), evidence.Fields{All: true})
	spans := make(map[string]evidence.Span, len(found))
	for _, span := range found {
		spans[span.Path] = span
	}
	characters, values := []rune(text), jsonvalue.Values(record)
	phrases := make([]phrase, len(values))
	for i, v := range values {
		spelling := spellingOf(v.JSON)
		words := tokens(spelling)
		phrases[i] = phrase{
			path: v.Path, field: v.Field, text: strings.Join(words, " "), words: bothEnds(words),
			isWritten: !isBoolean(v.JSON),
		}
		if span, ok := spans[dotted(v.Path)]; ok {
			phrases[i].place(characters, span, spelling)
		}
	}
	relate(phrases, characters)
	return phrases
}

func spellingOf(value json.RawMessage) string {
	if jsonvalue.KindOf(value) == jsonvalue.String {
		return jsonvalue.Text(value)
	}
	return string(value)
}

var quotedName = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]`)

// dotted spells a path as evidence does, which quotes no name.
func dotted(path string) string {
	if !strings.Contains(path, `["`) {
		return path
	}
	return strings.TrimPrefix(quotedName.ReplaceAllStringFunc(path, func(step string) string {
		return "." + jsonvalue.Text(json.RawMessage(step[1:len(step)-1]))
	}), ".")
}

func (p *phrase) place(text []rune, span evidence.Span, spelling string) {
	left, right := string(text[max(span.Start-reach, 0):span.Start]), string(text[span.End:min(span.End+reach, len(text))])
	p.found, p.start, p.end = true, span.Start, span.End
	p.verbatim = string(text[span.Start:span.End]) == spelling

	before := tokens(left)
	slices.Reverse(before)
	p.before, p.after = neighbourIn(before, !strings.HasSuffix(left, " ")), neighbourIn(tokens(right), !strings.HasPrefix(right, " "))
	inWord := func(n neighbour) bool { return n.touches && fold.InWord(fold.FirstRune(n.token)) }
	p.cutsWord = inWord(p.before) || inWord(p.after)
}

func neighbourIn(nearestFirst []string, touches bool) neighbour {
	padded := append(nearestFirst, "", "")
	return neighbour{token: strings.Clone(padded[0]), beyond: strings.Clone(padded[1]), touches: touches && padded[0] != ""}
}

// relate notes which values overlap, and which stand side by side.
func relate(phrases []phrase, text []rune) {
	var inOrder []*phrase
	for i := range phrases {
		if phrases[i].found {
			inOrder = append(inOrder, &phrases[i])
		}
	}
	slices.SortStableFunc(inOrder, func(a, b *phrase) int { return cmp.Compare(a.start, b.start) })
	var furthest *phrase
	for _, p := range inOrder {
		switch {
		case furthest == nil:
		case p.start < furthest.end:
			p.overlaps, furthest.overlaps = true, true
		case strings.Trim(string(text[furthest.end:p.start]), " ") == "":
			p.before.field, furthest.after.field = furthest.field, p.field
		}
		if furthest == nil || p.end > furthest.end {
			furthest = p
		}
	}
}

func isBoolean(value json.RawMessage) bool {
	kind := jsonvalue.KindOf(value)
	return kind == jsonvalue.True || kind == jsonvalue.False
}
