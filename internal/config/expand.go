package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"winnow/internal/llm"
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// expanded replaces the variables in text, where v allows them.
func (v value) expanded(text string) (string, error) {
	if !v.expands {
		return text, nil
	}
	return expand(text, func(name string) (string, bool) {
		replacement, set := v.loader.lookupEnv(name)
		// A credential can stand where nothing marks it as one, as in a path or a command.
		asSetting := llm.Endpoint{BaseURL: strings.TrimSpace(replacement), Headers: map[string]string{name: replacement}}
		v.loader.config.noteSecrets(asSetting)
		return replacement, set
	})
}

// expand replaces ${VAR} and ${VAR:-default}, whose default may hold more of
// them. A variable's value is never expanded again, and any other $ is text.
func expand(text string, lookupEnv func(string) (string, bool)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		reference, after, closed := cutAtClosingBrace(rest)
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if !closed || !variableName.MatchString(name) {
			return "", errors.New("write a variable as ${NAME} or ${NAME:-default}")
		}
		replacement, set := lookupEnv(name)
		replacement = strings.TrimSpace(replacement) // a file of variables saved on Windows leaves a \r
		switch {
		case replacement == "" && hasFallback:
			var err error
			if replacement, err = expand(fallback, lookupEnv); err != nil {
				return "", err
			}
		case !set:
			return "", fmt.Errorf("the variable %[1]s is not set; set it, or write ${%[1]s:-default}", shownName(name))
		}
		out.WriteString(replacement)
		text = after
	}
}

func cutAtClosingBrace(text string) (inside, after string, found bool) {
	depth := 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth == 0:
			return text[:i], text[i+1:], true
		case r == '}':
			depth--
		}
	}
	return "", "", false
}
