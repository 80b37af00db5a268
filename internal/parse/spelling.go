package parse

import (
	"strings"
	"unicode"

	"winnow/internal/task/schema"
)

// fold drops what does not tell two names apart: case, blanks at the ends, and the way that
// words are joined. A sign, as in A- or -1, and a separator between digits are kept.
func fold(name string) string {
	runes := []rune(strings.TrimFunc(name, isBlank))
	folded := make([]rune, 0, len(runes))
	for i, r := range runes {
		joinsWords := (r == '_' || r == '-' || r == ' ') && i > 0 && i < len(runes)-1 &&
			(unicode.IsLetter(runes[i-1]) && unicode.IsLetter(runes[i+1]) || r == '_' && unicode.IsLetter(runes[i-1]))
		if !joinsWords && (r == ' ' || !isBlank(r) || r == '\n') {
			folded = append(folded, unicode.ToLower(r))
		}
	}
	return string(folded)
}

// speller finds the schema's spelling of a key or an enum value. It folds each list once for a reply.
type speller struct {
	keys    map[*schema.Form]map[string]string
	choices map[*schema.Form]map[string]string
}

// byFold maps folded names to names, and to "" where two fold alike.
func byFold(names []string) map[string]string {
	index := make(map[string]string, len(names))
	for _, name := range names {
		folded := fold(name)
		if other, taken := index[folded]; taken && other != name {
			name = ""
		}
		index[folded] = name
	}
	return index
}

// lookUp returns the one name, among those of all forms, that folds as written does.
func lookUp(cache *map[*schema.Form]map[string]string, shape *schema.Shape, written string, names func(*schema.Form) []string) (string, bool) {
	if shape == nil {
		return "", false
	}
	if *cache == nil {
		*cache = map[*schema.Form]map[string]string{}
	}
	folded, found := fold(written), ""
	for _, form := range shape.Forms {
		if (*cache)[form] == nil {
			(*cache)[form] = byFold(names(form))
		}
		name, ok := (*cache)[form][folded]
		if ok && (name == "" || found != "" && found != name) {
			return "", false
		}
		if ok {
			found = name
		}
	}
	return found, found != ""
}

func (s *speller) key(shape *schema.Shape, written string) (string, bool) {
	if shape.Declares(written) {
		return written, true
	}
	return lookUp(&s.keys, shape, written, func(form *schema.Form) []string {
		names := make([]string, len(form.Properties))
		for i, property := range form.Properties {
			names[i] = property.Name
		}
		return names
	})
}

func (s *speller) choice(shape *schema.Shape, written string) (string, bool) {
	choice, ok := lookUp(&s.choices, shape, written, func(form *schema.Form) []string { return form.Choices })
	if ok && choice != written && casedSymbol.MatchString(choice) && casedSymbol.MatchString(written) {
		return "", false
	}
	return choice, ok
}
