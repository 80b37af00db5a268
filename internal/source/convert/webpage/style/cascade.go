package style

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/limit"
)

// maxTries bounds the work on a page's styles, counted in comparisons of a selector with an element, to a few seconds.
const maxTries = 100_000_000

// A Cascade is the style sheets of one page.
type Cascade struct {
	// HasScripts says that the page can change after it has loaded.
	HasScripts bool

	rules        map[string][]*rule // by their selectors' keys
	names        map[string]bool    // every "#id" and ".class" on the page
	places       map[*html.Node]place
	computed     map[circumstances]styles
	count, tries int
}

type rule struct {
	selector     func() *selector // most rules of a large sheet are never needed
	declarations []declaration
	origin       origin
	order        int
}

// NewCascade returns the cascade of a page, as yet without its style sheets.
func NewCascade(document *html.Node) *Cascade {
	c := &Cascade{rules: map[string][]*rule{}, names: map[string]bool{}, places: map[*html.Node]place{}, computed: map[circumstances]styles{}}
	for n := range document.Descendants() {
		for _, name := range namesOf(n) {
			c.names[name] = true
		}
	}
	c.addSheet(browserSheet, fromBrowser)
	return c
}

// Add adds the page's next style sheet. What cannot be parsed is passed over, as in a browser.
func (c *Cascade) Add(sheet string) { c.addSheet(sheet, fromSheet) }

func (c *Cascade) addRules(s *scope) {
	declarations := s.pending
	if s.pending = nil; !s.applies || len(declarations) == 0 {
		return
	}
	for _, source := range s.selectors {
		key, canMatch := c.keyOf(source)
		if !canMatch {
			continue
		}
		c.rules[key] = append(c.rules[key], &rule{sync.OnceValue(func() *selector { return compile(source) }), declarations, s.origin, c.count})
		c.count, c.tries = c.count+1, c.tries+50+5*len(source) // this bounds the memory that rules take
	}
}

// circumstances are all that an element's style depends on.
type circumstances struct {
	parent *Style
	tag    atom.Atom
	rules  string // their orders
	paintAttributes
}

// styles are those of an element, and of the text that is added before and after its content.
type styles struct{ own, before, after *Style }

// Of returns the style of an element, and those of the text that is added before and after its content, or nil.
func (c *Cascade) Of(n *html.Node, parent *Style) (own, before, after *Style, err error) {
	const mostKept = 10_000
	matched := c.matching(n)
	if c.tries > maxTries {
		return nil, nil, nil, limit.Errorf("the page's style sheets need more than the limit of %d million comparisons", maxTries/1_000_000)
	}
	var orders []byte
	for _, r := range matched {
		orders = binary.AppendVarint(orders, int64(r.order))
	}
	key := circumstances{parent, n.DataAtom, string(orders), paintAttributesOf(n)}
	found, isKnown := c.computed[key]
	if !isKnown {
		if found = c.stylesOf(n, key, matched); len(c.computed) < mostKept {
			c.computed[key] = found
		}
	}
	return found.own, found.before, found.after, nil
}

func (c *Cascade) stylesOf(n *html.Node, given circumstances, matched []*rule) styles {
	inline := parseAttribute(given.style)
	own := c.compute(n, winners(matched, "", inline), given.parent)
	own.paint(inline, given.paintAttributes)
	pseudo := func(name string) *Style {
		if values := winners(matched, name, nil); values["content"] != "" && values["content"] != "none" {
			return c.compute(&html.Node{}, values, own)
		}
		return nil
	}
	return styles{own, pseudo("before"), pseudo("after")}
}

func namesOf(n *html.Node) (names []string) {
	for _, a := range n.Attr {
		switch a.Key {
		case "id":
			names = append(names, "#"+a.Val)
		case "class":
			for class := range strings.FieldsSeq(a.Val) {
				names = append(names, "."+class)
			}
		}
	}
	return names
}

// matching returns the rules for an element, from the weakest to the strongest.
func (c *Cascade) matching(n *html.Node) (matched []*rule) {
	for _, key := range append(namesOf(n), "", n.Data) {
		for _, r := range c.rules[key] {
			if c.tries++; c.tries > maxTries {
				return nil
			}
			if r.selector() == nil {
				continue
			}
			if matches, _ := c.match(r.selector().steps, n); matches {
				matched = append(matched, r)
				for _, d := range r.declarations {
					c.tries += 10 + len(d.value) // applying it costs too
				}
			}
		}
	}
	slices.SortFunc(matched, func(a, b *rule) int {
		return cmp.Or(cmp.Compare(a.origin, b.origin), slices.Compare(a.selector().specificity[:], b.selector().specificity[:]), a.order-b.order)
	})
	return matched
}

// winners returns the value that each property ends up with.
func winners(matched []*rule, pseudo string, inline []declaration) values {
	won := values{}
	for _, important := range []bool{false, true} {
		apply := func(declarations []declaration) {
			for _, d := range declarations {
				if d.important == important {
					won[d.property] = d.value
				}
			}
		}
		for _, r := range matched {
			if r.selector().pseudo == pseudo {
				apply(r.declarations)
			}
		}
		apply(inline)
	}
	return won
}
