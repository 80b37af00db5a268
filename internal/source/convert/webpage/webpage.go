// Package webpage reads HTML as a browser would show it, without running or fetching anything.
package webpage

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Read is the [draft.Reader] of HTML.
func Read(_ context.Context, d *draft.Draft, data []byte, charset string) error {
	// A page that was saved again as UTF-8 often keeps its old declaration.
	if charset == "" && !utf8.Valid(data) {
		charset = declaredCharset(data)
	}
	text, err := draft.Decode(data, charset)
	if err != nil {
		return err
	}
	if err := checkTreeSize(text); err != nil {
		return err
	}
	root, err := html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return fmt.Errorf("the page cannot be parsed: %w", err)
	}
	page := htmlPage{Flow: draft.NewFlow(d)}
	page.children(root)
	return page.Err()
}

var charsetDeclaration = regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:-]+)`)

func declaredCharset(page []byte) string {
	if match := charsetDeclaration.FindSubmatch(page[:min(len(page), 64<<10)]); match != nil {
		return string(match[1])
	}
	return ""
}

// checkTreeSize bounds the parser's memory. After any tag, it may copy every formatting element that was left open.
func checkTreeSize(page []byte) error {
	const maxElements, maxDepth = 3_000_000, 512
	formatting := []atom.Atom{atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I,
		atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U}
	tokens := html.NewTokenizer(bytes.NewReader(page))
	open := make([]int, len(formatting))
	elements, allOpen := 0, 0
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			continue
		}
		name, _ := tokens.TagName()
		switch i := slices.Index(formatting, atom.Lookup(name)); {
		case i >= 0 && kind != html.EndTagToken:
			open[i], allOpen = open[i]+1, allOpen+1
		case i >= 0 && open[i] > 0:
			open[i], allOpen = open[i]-1, allOpen-1
		}
		if elements += 1 + min(allOpen, maxDepth); elements > maxElements {
			return limit.Errorf("the page has more than the limit of %d million tags", maxElements/1_000_000)
		}
	}
	return nil
}

// An htmlPage writes what a browser would show, without running or fetching anything.
type htmlPage struct {
	draft.Flow
	preformatted bool
}

func (p *htmlPage) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil && p.Err() == nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode && p.preformatted:
			p.Verbatim(n.Data)
		case n.Type == html.TextNode:
			p.Words(strings.ReplaceAll(n.Data, "\u00ad", "")) // a soft hyphen is not shown
		case n.Type == html.ElementNode && !isHidden(n):
			p.element(n)
		}
	}
}

func (p *htmlPage) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Iframe, atom.Noembed, atom.Noframes, atom.Datalist:
	case atom.Img:
		if alt := strings.TrimSpace(attribute(n, "alt")); alt != "" {
			p.Words(" [image: " + alt + "] ")
		}
	case atom.Input:
		p.Words(inputValue(n))
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.block(n, draft.ParagraphGap, strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case atom.Li:
		p.block(n, draft.LineGap, "- ")
	case atom.Pre, atom.Textarea:
		outer := p.preformatted
		p.preformatted = true
		p.block(n, draft.ParagraphGap, "")
		p.preformatted = outer
	case atom.Table:
		p.table(n)
	case atom.Sup:
		p.marked(n, "^", "") // or 10² would read as 102
	case atom.Del, atom.S, atom.Strike:
		p.marked(n, "~~", "~~") // an old price is not the price
	case atom.P, atom.Title, atom.Blockquote, atom.Hr, atom.Dl, atom.Figure, atom.Section, atom.Article:
		p.block(n, draft.ParagraphGap, "")
	case atom.Br, atom.Div, atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Caption, atom.Option,
		atom.Header, atom.Footer, atom.Main, atom.Nav, atom.Aside, atom.Address, atom.Form, atom.Fieldset, atom.Legend,
		atom.Details, atom.Summary, atom.Figcaption, atom.Center:
		p.block(n, draft.LineGap, "")
	case atom.Button, atom.Label, atom.Svg:
		p.block(n, draft.WordGap, "")
	default:
		p.children(n)
	}
}

func (p *htmlPage) block(n *html.Node, around draft.Gap, prefix string) {
	p.Separate(around)
	if prefix != "" {
		p.Prefix = prefix
		defer func() { p.Prefix = "" }()
	}
	p.children(n)
	p.Separate(around)
}

func (p *htmlPage) marked(n *html.Node, before, after string) {
	outer := p.Prefix
	p.Prefix += before
	if p.children(n); p.Prefix == "" {
		p.Write(after)
	} else {
		p.Prefix = outer // it held no text
	}
}

func inputValue(n *html.Node) string {
	switch strings.ToLower(attribute(n, "type")) {
	case "hidden", "password":
		return ""
	case "checkbox", "radio":
		if hasAttribute(n, "checked") {
			return " [x] "
		}
		return " [ ] "
	default:
		return " " + attribute(n, "value") + " "
	}
}

var hidingStyle = regexp.MustCompile(`(?i)(^|[;\s])display\s*:\s*none`)

// isHidden is false for a hidden body, which a script shows once the page has loaded.
func isHidden(n *html.Node) bool {
	return n.DataAtom != atom.Body && n.DataAtom != atom.Html &&
		(hasAttribute(n, "hidden") || hidingStyle.MatchString(attribute(n, "style")))
}

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
