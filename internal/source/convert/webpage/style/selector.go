package style

import (
	"bytes"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
)

// A selector is a chain of compound selectors, such as p.note. The library matches those. The
// chain is followed here, because the library takes time that is exponential in its length.
type selector struct {
	steps       []step // from the last to the first
	specificity cascadia.Specificity
	pseudo      string // "before", "after" or the like, or "" for the element itself
}

type step struct {
	cascadia.Sel
	positions  []position
	counts     bool   // whether the library still counts siblings for it
	combinator string // to the step that is written before it: " ", ">", "+" or "~"
}

func isCombinator(t css.Token) bool {
	return t.TokenType == css.WhitespaceToken || t.TokenType == css.DelimToken && bytes.ContainsAny(t.Data, ">+~")
}

// compile returns nil for a selector that the library does not know.
func compile(source tokens) *selector {
	var s selector
	start, combinator := 0, " "
	add := func(end int) bool {
		text, positions := cutPositions(respell(source[start:end]))
		compound, err := cascadia.ParseWithPseudoElement(text)
		if err != nil || isCostly(source[start:end]) {
			return false
		}
		s.steps = append(s.steps, step{compound, positions, positionClass.MatchString(text), combinator})
		s.specificity, s.pseudo, combinator = s.specificity.Add(compound.Specificity()), compound.PseudoElement(), " "
		return true
	}
	for i, t := range source.outermost {
		if !isCombinator(t) {
			continue
		}
		if i > start && !add(i) {
			return nil
		}
		if start = i + 1; t.TokenType == css.DelimToken {
			combinator = string(t.Data)
		}
	}
	if !add(len(source)) {
		return nil
	}
	slices.Reverse(s.steps)
	return &s
}

// isCostly reports whether a compound selector has so long a chain in its brackets that one match could take hours.
func isCostly(compound tokens) bool {
	const mostLinks, mostTokens = 2, 500
	links := 0
	for _, t := range compound {
		if data := string(t.Data); data == " " || data == "~" || data == "has(" {
			links++
		}
	}
	return links > mostLinks || len(compound) > mostTokens
}

// respell writes the pseudo-classes that are newer than the library in terms of those that it knows.
func respell(compound tokens) string {
	var text strings.Builder
	var closers []string
	for i, t := range compound {
		data := string(t.Data)
		switch isPseudo := i > 0 && compound[i-1].TokenType == css.ColonToken; {
		case isPseudo && (data == "is(" || data == "where("):
			data, closers = "not(:not(", append(closers, "))")
		case isPseudo && (data == "focus-within" || data == "focus-visible"):
			data = "focus"
		case t.TokenType == css.FunctionToken:
			closers = append(closers, ")")
		case data == ")" && len(closers) > 0:
			data, closers = closers[len(closers)-1], closers[:len(closers)-1]
		}
		text.WriteString(data)
	}
	return text.String()
}

// keyOf returns "#id", ".class" or the tag that an element must have to match a selector, or "".
// It fails if the selector needs an id or a class that is nowhere on the page.
func (c *Cascade) keyOf(source tokens) (key string, canMatch bool) {
	before := " "
	for _, t := range source.outermost {
		data := string(t.Data)
		switch {
		case isCombinator(t):
			key, data = "", " "
		case t.TokenType == css.HashToken:
			key = unescape(data)
		case t.TokenType == css.IdentToken && before == ".":
			key = "." + unescape(data)
		case t.TokenType == css.IdentToken && before == " ":
			key = strings.ToLower(data)
		}
		if before = data; key != "" && (key[0] == '#' || key[0] == '.') && !c.names[key] {
			return "", false
		}
	}
	return key, true
}

// match reports whether an element matches a chain, and if not, whether none further up can either.
func (c *Cascade) match(steps []step, n *html.Node) (matches, hopeless bool) {
	if c.tries++; c.tries > maxTries || !c.matchStep(steps[0], n) {
		return false, c.tries > maxTries
	}
	if len(steps) == 1 {
		return true, false
	}
	combinator := steps[0].combinator
	for n = related(n, combinator); n != nil; n = related(n, combinator) {
		matches, hopeless = c.match(steps[1:], n)
		if matches || hopeless || combinator == ">" || combinator == "+" {
			return matches, hopeless
		}
	}
	return false, combinator == " "
}

func (c *Cascade) matchStep(s step, n *html.Node) bool {
	if s.counts {
		c.tries += int(c.placeOf(n).ofAll.count)
	}
	return s.Match(n) && !slices.ContainsFunc(s.positions, func(p position) bool { return !p.matches(c.placeOf(n)) })
}

// related returns the element that a combinator leads to first, or nil.
func related(n *html.Node, combinator string) *html.Node {
	if combinator == " " || combinator == ">" {
		return n.Parent
	}
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}
