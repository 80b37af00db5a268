package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxErrors keeps a file that is no config at all from filling the terminal.
const maxErrors = 20

// Error is one thing that is wrong with a config, or with a file that it names.
// It never holds a value that may be a key.
type Error struct {
	File string
	// Line counts from 1, and is 0 when the fault is the whole file's.
	Line int
	// Key is a path such as tasks.products.rules[0].check, or empty.
	Key   string
	Cause string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Cause
}

// joinErrors lists errors one to a line, the config file's first, in line order.
func joinErrors(configFile string, found []*Error) error {
	rank := func(e *Error) string {
		if e.File == configFile {
			return ""
		}
		return e.File
	}
	slices.SortStableFunc(found, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Line, b.Line))
	})
	var listed []error
	for _, e := range found[:min(len(found), maxErrors)] {
		listed = append(listed, e)
	}
	if more := len(found) - maxErrors; more > 0 {
		listed = append(listed, &Error{File: configFile, Cause: fmt.Sprintf("and %d more", more)})
	}
	return errors.Join(listed...)
}

// suggest offers the choices of which word may be a misspelling, or else all of them.
func suggest(word string, choices []string) string {
	if near := similarChoices(word, choices); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}

// similarChoices returns the choice that word misspells, or else those that it
// shortens, as budget does budget_usd.
func similarChoices(word string, choices []string) []string {
	fold := strings.NewReplacer("_", "", "-", "", " ", "")
	word = strings.ToLower(word)
	var misspelt, shortened []string
	least := min(len(word)/2, 2) + 1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(fold.Replace(word), fold.Replace(strings.ToLower(choice))); distance < least {
			misspelt, least = []string{choice}, distance
		}
		parts := strings.Split(choice, "_")
		if !slices.ContainsFunc(strings.Split(word, "_"), func(part string) bool { return !slices.Contains(parts, part) }) {
			shortened = append(shortened, choice)
		}
	}
	if misspelt != nil {
		return misspelt
	}
	return shortened
}

var (
	// keyLike matches an API key by its prefix, or by a long run with a digit in it.
	keyLike = regexp.MustCompile(`\b(sk-|gsk_|hf_|AIza)|[[:alnum:]]*(\d[[:alnum:]]{19}|[[:alnum:]]{19}\d)`)
	// credentialName matches the names under which people put an API key.
	credentialName = regexp.MustCompile(`(?i)^[\w-]*(key|key_env|token|secret|password|authorization|bearer)\b`)
)

// shownName is a name from the file as an error may print it. With a colon left
// out, as in {api_key sk-1}, YAML takes the value for a part of the name.
func shownName(name string) string {
	if credential := credentialName.FindString(name); credential != "" && strings.IndexAny(name, " :=：") == len(credential) {
		return credential + "…"
	}
	if found := keyLike.FindStringIndex(name); found != nil {
		return name[:found[0]] + "…"
	}
	return name
}
