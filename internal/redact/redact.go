// Package redact removes keys and passwords from text before it is logged,
// printed or stored.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// Redactor removes a fixed set of secrets. Goroutines may share it, and a nil
// Redactor removes nothing.
type Redactor struct {
	// keys cannot occur by chance. Each is there in every spelling, longest
	// first, so that a key that holds another is removed whole.
	keys []string
	// words are secrets that could also be ordinary text.
	words []string
}

// New returns a Redactor for the secrets. Placeholders, such as "none" or
// "ollama", and anything shorter than three bytes are not treated as secret.
func New(secrets ...string) *Redactor {
	return (*Redactor)(nil).With(secrets...)
}

// With returns a Redactor for r's secrets and these too.
func (r *Redactor) With(secrets ...string) *Redactor {
	var all Redactor
	if r != nil {
		all = Redactor{keys: slices.Clone(r.keys), words: slices.Clone(r.words)}
	}
	for _, secret := range secrets {
		switch secret = strings.TrimSpace(secret); {
		case isPlaceholder(secret):
		case couldBeText(secret):
			all.words = append(all.words, spellings(secret)...)
		default:
			all.keys = append(all.keys, spellings(secret)...)
		}
	}
	all.keys, all.words = longestFirst(all.keys), longestFirst(all.words)
	return &all
}

// String removes every secret from a message: plain, JSON-escaped, URL-encoded,
// cut short, or partly masked as in "sk-ab****wxyz".
func (r *Redactor) String(text string) string {
	if r == nil {
		return text
	}
	text = r.removeKeys(text, shownInMessage)
	for _, key := range r.keys {
		text = removeCut(text, key)
	}
	for _, word := range r.words {
		text = removeWord(text, word)
	}
	return text
}

// Data is String for text that may become a record. It leaves what could be a
// coincidence: a secret that is an ordinary word, or a card number "****1234"
// that ends as a key does.
func (r *Redactor) Data(text string) string {
	if r == nil {
		return text
	}
	return r.removeKeys(text, shownInData)
}

func (r *Redactor) removeKeys(text string, shown int) string {
	if len(r.keys) == 0 {
		return text
	}
	for _, key := range r.keys {
		text = strings.ReplaceAll(text, key, Mark)
	}
	return removeMasked(text, r.keys, shown)
}

// removeWord removes word wherever it is not part of a longer one.
func removeWord(text, word string) string {
	var out strings.Builder
	kept := 0
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return out.String() + text[kept:]
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end])) {
			out.WriteString(text[kept:start] + Mark)
			kept = end
		}
		from = end
	}
}

// isPlaceholder recognises what people type when a server wants no key.
func isPlaceholder(secret string) bool {
	switch strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(secret)) {
	case "ollama", "lmstudio", "llamacpp", "nokey", "notneeded", "notrequired", "notused", "unused",
		"anything", "whatever", "placeholder", "apikey", "password", "postgres", "winnow",
		"none", "null", "empty", "dummy", "local", "test", "key", "token", "true", "false":
		return true
	}
	return len(secret) < 3
}

// couldBeText reports whether a document might well hold the same characters.
func couldBeText(secret string) bool {
	isWord := strings.TrimFunc(secret, unicode.IsLetter) == ""
	isNumber := strings.TrimFunc(secret, unicode.IsDigit) == ""
	return len(secret) < 8 || len(secret) < 16 && (isWord || isNumber)
}

// spellings lists the ways in which JSON and URL encoders write secret.
func spellings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	escaped := string(quoted[1 : len(quoted)-1])
	minimal := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(escaped)
	forms := []string{
		secret, escaped, minimal,
		strings.ReplaceAll(minimal, "/", `\/`),     // PHP
		strings.ReplaceAll(escaped, "=", `\u003d`), // Gson
		strings.ReplaceAll(escaped, "+", `\u002B`), // .NET
	}
	query := url.QueryEscape(secret)
	for _, encoded := range []string{
		query, strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"),
		url.PathEscape(secret), url.User(secret).String(),
	} {
		forms = append(forms, encoded, lowerEscapes(encoded))
	}
	return forms
}

// lowerEscapes turns each %2F into %2f.
func lowerEscapes(encoded string) string {
	parts := strings.Split(encoded, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToLower(parts[i][:2]) + parts[i][2:]
	}
	return strings.Join(parts, "%")
}

func longestFirst(forms []string) []string {
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(forms)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
