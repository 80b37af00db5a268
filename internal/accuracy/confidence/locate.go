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
	// pattern and shape are what it has in common with values like it.
	pattern, shape string
	// isWritten is false for a boolean, which no text could hold.
	isWritten bool

	// The rest is set if the value was found in the text.
	found bool
	// verbatim says that it is spelt the same there, and cutsWord that it begins or ends inside a word.
	verbatim, cutsWord bool
	// overlaps says that another value was found in the same characters.
	overlaps      bool
	before, after neighbour
	// start and end count characters, and position is the share of the text that comes before it.
	start, end int
	position   float64
}

// neighbour is the token beside a value. It is empty at an end of the text.
type neighbour struct {
	token string
	// word is the nearest token that is no mark, such as the "total" of "Total: $5".
	word string
	// isValue says that the token belongs to another value of the record.
	isValue bool
}

func (p *phrase) neighbours() []neighbour { return []neighbour{p.before, p.after} }

// first and last need a value that was found, which is never blank.
func (p *phrase) first() string { return p.words[0] }
func (p *phrase) last() string  { return p.words[len(p.words)-1] }

// isLoose reports whether a neighbour is a word that no value of the record accounts for.
func (n neighbour) isLoose() bool { return isWord(n.token) && !n.isValue }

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
		all := tokens(spelling)
		words := bothEnds(all)
		phrases[i] = phrase{
			path: v.Path, field: v.Field, text: strings.Join(all, " "), words: words,
			pattern: patternOf(words), shape: shapeOf(words), isWritten: !isBoolean(v.JSON),
		}
		if span, ok := spans[dotted(v.Path)]; ok && len(words) > 0 {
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
	p.position = float64(span.Start) / float64(len(text))
	p.verbatim = string(text[span.Start:span.End]) == spelling

	before := tokens(left)
	slices.Reverse(before)
	p.before, p.after = neighbourIn(before), neighbourIn(tokens(right))
	p.cutsWord = fold.InWord(fold.LastRune(fold.Text(left))) || fold.InWord(fold.FirstRune(fold.Text(right)))
}

func neighbourIn(nearestFirst []string) (n neighbour) {
	if len(nearestFirst) > 0 {
		n.token = nearestFirst[0]
	}
	if i := slices.IndexFunc(nearestFirst, isWord); i >= 0 {
		n.word = nearestFirst[i]
	}
	return n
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
			p.before.isValue, furthest.after.isValue = true, true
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
