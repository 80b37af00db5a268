package web

import (
	"regexp"
	"slices"
	"strings"

	"winnow/internal/content"
)

// longestShared is the most characters that are shown of a start that all the ids of a page share.
const longestShared = 20

// name is a document's id, in the parts that it shares with the others of its page and the part that tells it apart.
type name struct{ Start, Own, End string }

// namesOf splits ids between words, and shortens nothing but a long start that all of them have.
func namesOf(ids []string) []name {
	words := make([][]string, len(ids))
	for i, id := range ids {
		words[i] = idWord.FindAllString(id, -1)
	}
	start, end := 0, 0
	if len(ids) > 1 {
		shortest := len(slices.MinFunc(words, func(a, b []string) int { return len(a) - len(b) }))
		for start < shortest-1 && !slices.ContainsFunc(words, func(w []string) bool { return w[start] != words[0][start] }) {
			start++
		}
		last := func(w []string) string { return w[len(w)-1-end] }
		for start+end < shortest-1 && !slices.ContainsFunc(words, func(w []string) bool { return last(w) != last(words[0]) }) {
			end++
		}
	}
	names := make([]name, len(ids))
	for i, w := range words {
		names[i] = name{lastWords(w[:start]), strings.Join(w[start:len(w)-end], ""), strings.Join(w[len(w)-end:], "")}
	}
	return names
}

var idWord = regexp.MustCompile(`(?s)[\pL\pM\pN]+|.`)

func lastWords(words []string) string {
	text := []rune(strings.Join(words, ""))
	if len(text) <= longestShared {
		return string(text)
	}
	text = text[len(text)-longestShared:]
	return "…" + string(text[max(0, slices.Index(text, '/')):])
}

// marked is a text around the first match of a search. With no match, all of it is Before.
type marked struct{ Before, Match, After string }

func mark(text string, search *regexp.Regexp) marked {
	text = content.SeparatePages(text)
	if search != nil {
		if at := search.FindStringIndex(text); at != nil {
			return marked{text[:at[0]], text[at[0]:at[1]], text[at[1]:]}
		}
	}
	return marked{Before: text}
}
