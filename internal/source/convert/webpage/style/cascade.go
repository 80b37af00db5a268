package style

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"winnow/internal/source/convert/limit"
)

// maxTries bounds the matching of selectors to a few seconds.
const maxTries = 100_000_000

// browserSheet is what a browser does without being told.
const browserSheet = `
[hidden], script, style, template, noembed, noframes, datalist, rp, dialog:not([open]), [popover], audio, video,
	svg title, desc, defs, symbol, metadata, annotation, annotation-xml, mphantom, svg [display=none] { display: none }
html, body, title, address, article, aside, blockquote, caption, center, dd, details, dialog[open], dir, div, dl, dt, fieldset,
	figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr, legend, main, menu, nav, ol, p, pre, search,
	section, summary, textarea, ul { display: block }
li { display: list-item }
table { display: table }
thead, tbody, tfoot { display: table-row-group }
tr { display: table-row }
td, th { display: table-cell }
button, label, select, svg, text, tspan[x], mtd { display: inline-block }
template[shadowrootmode] { display: inline }
[hidden] { display: none }
svg [visibility=hidden] { visibility: hidden }
s, strike { text-decoration: line-through }
pre, textarea { white-space: pre }
small { font-size: 80% }
table, font[size], button, input, select, textarea { font-size: medium }
q::before { content: "“" }
q::after { content: "”" }
ul, menu, dir { list-style: disc }
ol, li[type="1"] { list-style: decimal }
ol[type="a"], li[type="a"] { list-style: lower-alpha }
ol[type="A"], li[type="A"] { list-style: upper-alpha }
ol[type="i"], li[type="i"] { list-style: lower-roman }
ol[type="I"], li[type="I"] { list-style: upper-roman }`

// A Cascade is the style sheets of one page.
type Cascade struct {
	// HasScripts says that the page can change after it has loaded.
	HasScripts bool

	rules        map[string][]*rule // by their selectors' keys
	count, tries int
}

type rule struct {
	selector     func() *selector // most rules of a large sheet are never needed
	declarations []declaration
	origin       origin
	order        int
}

// NewCascade returns the cascade of a page without style sheets.
func NewCascade() *Cascade {
	c := &Cascade{rules: map[string][]*rule{}}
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
		key := keyOf(source)
		c.rules[key] = append(c.rules[key], &rule{sync.OnceValue(func() *selector { return compile(source) }), declarations, s.origin, c.count})
		c.count++
	}
}

// Of returns the style of an element, and those of the text that is added before and after its content, or nil.
func (c *Cascade) Of(n *html.Node, parent *Style) (own, before, after *Style, err error) {
	attributes := map[string]string{}
	for _, a := range n.Attr {
		attributes[a.Key] = a.Val
	}
	matched := c.matching(n, attributes)
	if c.tries > maxTries {
		return nil, nil, nil, limit.Errorf("the page's style sheets need more than the limit of %d million comparisons", maxTries/1_000_000)
	}
	inline := parseAttribute(attributes["style"])
	own = c.compute(n, winners(matched, "", inline), parent)
	own.paint(inline, attributes)
	pseudo := func(name string) *Style {
		if values := winners(matched, name, nil); values["content"] != "" && values["content"] != "none" {
			return c.compute(&html.Node{}, values, own)
		}
		return nil
	}
	return own, pseudo("before"), pseudo("after"), nil
}

// matching returns the rules for an element, from the weakest to the strongest.
func (c *Cascade) matching(n *html.Node, attributes map[string]string) (matched []*rule) {
	keys := []string{"", n.Data, "#" + attributes["id"]}
	for class := range strings.FieldsSeq(attributes["class"]) {
		keys = append(keys, "."+class)
	}
	for _, key := range keys {
		for _, r := range c.rules[key] {
			if c.tries++; r.selector() == nil {
				continue
			}
			if matches, _ := c.match(r.selector().steps, n); matches {
				matched = append(matched, r)
				c.tries += 10 * len(r.declarations) // sorting and applying them costs too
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
