package webpage

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
)

func (w *writer) control(b *box) {
	w.unwritten -= b.length
	if !b.ShowsText() && !isDrawnByLabel(b.node) {
		return
	}
	switch kind := strings.ToLower(b.attribute("type")); {
	case b.is(atom.Select):
		w.choices(b.node)
	case kind == "checkbox", kind == "radio":
		w.Words(tick(hasAttribute(b.node, "checked")))
	case kind != "hidden" && kind != "password" && kind != "file":
		w.Words(" " + b.attribute("value") + " ")
	}
}

func tick(isChosen bool) string {
	if isChosen {
		return " [x] "
	}
	return " [ ] "
}

// isDrawnByLabel reports whether an element is a check box or a radio button with a label. Pages hide those to draw their own.
func isDrawnByLabel(n *html.Node) bool {
	if kind := strings.ToLower(attribute(n, "type")); n.DataAtom != atom.Input || kind != "checkbox" && kind != "radio" {
		return false
	}
	next := n.NextSibling
	if next != nil && next.Type == html.TextNode {
		next = next.NextSibling
	}
	return n.Parent.DataAtom == atom.Label || next != nil && next.DataAtom == atom.Label
}

// choices writes the chosen option of a drop-down, or all those of a list box.
func (w *writer) choices(list *html.Node) {
	var options []*html.Node
	var chosen, first *html.Node
	for n := range list.Descendants() {
		if n.DataAtom != atom.Option {
			continue
		}
		if options = append(options, n); hasAttribute(n, "selected") {
			chosen = n
		} else if first == nil && !hasAttribute(n, "disabled") {
			first = n
		}
	}
	if lines, _ := strconv.Atoi(attribute(list, "size")); lines > 1 || hasAttribute(list, "multiple") {
		for _, option := range options {
			w.Separate(draft.LineGap)
			w.Words(tick(hasAttribute(option, "selected")) + optionLabel(option))
		}
		w.Separate(draft.LineGap)
	} else if shown := cmp.Or(chosen, first); shown != nil {
		w.Words(" " + optionLabel(shown) + " ")
	}
}

func optionLabel(option *html.Node) string {
	var text strings.Builder
	for n := range option.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return cmp.Or(attribute(option, "label"), text.String())
}
