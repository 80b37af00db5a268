// Package style works out what a page's own CSS does to its text on a desktop screen:
// what it hides, strikes, raises, sets apart and adds.
package style

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// A declaration sets one property that bears on text.
type declaration struct {
	property, value string
	important       bool
}

// An origin ranks declarations before their specificity does.
type origin int

const (
	fromBrowser origin = iota
	fromLayer
	fromSheet
)

// A scope is a block of a style sheet that is still open.
type scope struct {
	selectors []tokens // of the innermost rule
	origin    origin
	applies   bool
	pending   []declaration
}

func (c *Cascade) addSheet(sheet string, from origin) {
	const maxDepth = 32
	parser := css.NewParser(parse.NewInputString(sheet), false)
	open, tooDeep := []scope{{origin: from, applies: true}}, 0
	for c.tries <= maxTries {
		grammar, _, name := parser.Next()
		inner := &open[len(open)-1]
		switch grammar {
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				return
			}
		case css.DeclarationGrammar:
			if tooDeep == 0 {
				inner.pending = append(inner.pending, declarationsOf(string(name), parser.Values())...)
			}
		case css.BeginRulesetGrammar, css.BeginAtRuleGrammar:
			if c.addRules(inner); len(open) == maxDepth {
				tooDeep++
			} else {
				open = append(open, inner.enter(string(name), slices.Clone(parser.Values())))
				c.tries += len(open[len(open)-1].selectors)
			}
		case css.EndRulesetGrammar, css.EndAtRuleGrammar:
			if c.addRules(inner); tooDeep > 0 {
				tooDeep--
			} else if len(open) > 1 {
				open = open[:len(open)-1]
			}
		default:
		}
	}
}

// enter returns the scope of a rule, or of an at-rule with some keyword, inside this one.
func (s scope) enter(keyword string, prelude tokens) scope {
	switch keyword {
	case "":
		s.selectors = nest(s.selectors, prelude.split(css.CommaToken))
	case "@media":
		s.applies = s.applies && MatchesScreen(prelude.String())
	case "@supports":
		s.applies = s.applies && !strings.HasPrefix(prelude.String(), "not") && !strings.Contains(prelude.String(), "-ms-")
	case "@layer":
		s.origin = fromLayer
	default:
		s.applies = false
	}
	return s
}

// nest spells out the selectors of a rule inside another, in which & stands for the outer one's.
func nest(outer, inner []tokens) (all []tokens) {
	const most, longest = 1000, 200
	if outer == nil {
		return inner
	}
	for _, parent := range outer {
		for _, child := range inner {
			if len(all) == most || len(parent)+len(child) > longest {
				return all
			}
			if at := slices.IndexFunc(child, func(t css.Token) bool { return string(t.Data) == "&" }); at >= 0 {
				all = append(all, slices.Concat(child[:at], parent, child[at+1:]))
			} else {
				all = append(all, slices.Concat(parent, tokens{{TokenType: css.WhitespaceToken, Data: []byte(" ")}}, child))
			}
		}
	}
	return all
}

func parseAttribute(attribute string) (all []declaration) {
	parser := css.NewParser(parse.NewInputString(attribute), true)
	for {
		switch grammar, _, name := parser.Next(); {
		case grammar == css.DeclarationGrammar:
			all = append(all, declarationsOf(string(name), parser.Values())...)
		case grammar == css.ErrorGrammar && !parser.HasParseError():
			return all
		}
	}
}

// declarationsOf expands a shorthand, and drops a property that does not bear on text.
func declarationsOf(property string, value tokens) (all []declaration) {
	last := len(value) - 1
	important := last > 0 && string(value[last-1].Data) == "!"
	if important {
		value = value[:last-1]
	}
	set := func(property, value string) { all = append(all, declaration{property, value, important}) }
	switch property {
	case "content", "counter-reset", "counter-increment":
		set(property, value.String())
	case "margin", "padding":
		if sides := value.split(css.WhitespaceToken); len(sides) > 0 && len(sides) <= 4 {
			from := [...][4]int{{0, 0, 0, 0}, {0, 1, 0, 1}, {0, 1, 2, 1}, {0, 1, 2, 3}}[len(sides)-1]
			for i, side := range []string{"-top", "-right", "-bottom", "-left"} {
				set(property+side, strings.ToLower(sides[from[i]].String()))
			}
		}
	default:
		if name, bears := properties[property]; bears {
			set(name, strings.ToLower(value.String()))
		}
	}
	return all
}

// properties has those that bear on text, each with the name that it is kept under.
var properties = func() map[string]string {
	names := map[string]string{
		"text-decoration-line": "text-decoration", "list-style-type": "list-style", "font": "font-size",
		"background-color": "background", "background-image": "background", "overflow-y": "overflow",
		"animation-name": "animation", "transition-property": "transition", "flex-flow": "flex-direction",
		"margin-inline-start": "margin-left", "margin-inline-end": "margin-right",
		"padding-inline-start": "padding-left", "padding-inline-end": "padding-right",
	}
	for name := range strings.FieldsSeq(`display visibility content-visibility opacity font-size width height max-width max-height min-height
		overflow position float left top bottom text-indent clip clip-path transform animation transition color background
		text-decoration vertical-align white-space list-style flex-direction grid-template-columns
		margin-left margin-right padding-left padding-right padding-top padding-bottom`) {
		names[name] = name
	}
	return names
}()
