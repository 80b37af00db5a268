package schema

import "strings"

// The limits of OpenAI's strict mode.
const (
	strictProperties = 5000
	strictLevels     = 10
	strictEnumValues = 1000
	strictCharacters = 120_000
)

var strictFormats = []string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}

func (w *wireWriter) fitsStrictMode() bool {
	return !w.needsNonStrict && w.properties <= strictProperties && w.enumValues <= strictEnumValues &&
		w.characters <= strictCharacters && w.depth <= strictLevels
}

// literal counts an enum's value or a property's name. Strict mode refuses one that JSON must escape, such as 15".
func (w *wireWriter) literal(text string) {
	w.characters += len(text)
	w.needsNonStrict = w.needsNonStrict || strings.ContainsFunc(text, func(r rune) bool { return r == '"' || r == '\\' || r < ' ' })
}
