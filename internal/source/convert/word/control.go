package word

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// control collects a content control that stands within a paragraph.
func (s story) control(p *paragraph, n *ooxml.Node) {
	properties, start := n.Child("sdtPr"), len(p.pieces)
	s.inline(p, n.Child("sdtContent"))
	shown := p.pieces[min(start, len(p.pieces)):]
	isHidden := len(shown) == 0 && n.Child("sdtContent").Find("t", "sym", "del") != nil
	if box := properties.Child("checkbox"); box != nil && !isHidden {
		if !slices.ContainsFunc(shown, func(p piece) bool { return strings.ContainsAny(p.text, "☐☑☒") }) {
			p.pieces = append(p.pieces[:len(p.pieces)-len(shown)], piece{text: checkBox(box.Child("checked").On())})
		}
	} else if value := s.boundValue(properties); value != "" && !isHidden {
		bound := piece{text: value}
		if len(shown) > 0 {
			bound.style = shown[0].style
		}
		if !strings.EqualFold(joined(shown), strings.Join(strings.Fields(value), "")) {
			p.pieces = append(p.pieces[:len(p.pieces)-len(shown)], bound)
		}
	}
}

// joined returns the text of pieces without its white space.
func joined(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(strings.Join(strings.Fields(p.text), ""))
	}
	return text.String()
}

func (d *document) findPlaceholders(n *ooxml.Node) {
	for control := range n.All("sdt") {
		if !control.Child("sdtPr", "showingPlcHdr").On() {
			d.findPlaceholders(control)
			continue
		}
		for run := range control.All("r") {
			d.placeholders[run] = true
		}
	}
}

// looksLikePrompt tells the grey "Click to enter a date" from the headings of templates, which are placeholders too.
func (f runFormat) looksLikePrompt() bool {
	return f.direct.Val("rStyle") == "PlaceholderText" || f.styles[0].name() == "placeholder text"
}

// markPrompts keeps a prompt, which may be all that says what a place is for, from passing for a value.
func markPrompts(pieces []piece) (marked []piece) {
	for i, p := range pieces {
		if p.isPrompt && (i == 0 || !pieces[i-1].isPrompt) {
			p.text = "[Not filled in: " + p.text
		}
		if p.isPrompt && (i == len(pieces)-1 || !pieces[i+1].isPrompt) {
			p.text += "]"
		}
		marked = append(marked, p)
	}
	return marked
}

// readStores returns the custom XML that controls can be bound to, by its id.
func (d *document) readStores() map[string]*ooxml.Node {
	stores := map[string]*ooxml.Node{}
	for _, id := range d.main.IDs("customXml") {
		// Other programs keep data here too, often in UTF-16. Without it, a control shows its saved text.
		store, _ := d.main.Part(id)
		if properties, _ := store.Related("customXmlProps"); properties != nil {
			stores[strings.ToUpper(properties.Root().Attr("itemID"))] = store.Root()
		}
	}
	return stores
}

var pathStep = regexp.MustCompile(`^(?:[^:]+:)?([^:\[\]]+)(?:\[(\d+)\])?$`)

// boundValue returns the data that a plain text control is bound to. Word shows that in place of the
// saved text, so report generators often change only the data.
func (d *document) boundValue(properties *ooxml.Node) string {
	binding := properties.Child("dataBinding")
	root := d.stores[strings.ToUpper(binding.Attr("storeItemID"))]
	if root == nil || properties.Child("text") == nil {
		return ""
	}
	var n *ooxml.Node
	candidates := []*ooxml.Node{root}
	for step := range strings.SplitSeq(strings.TrimPrefix(binding.Attr("xpath"), "/"), "/") {
		match := pathStep.FindStringSubmatch(step)
		if match == nil {
			return ""
		}
		position, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		n = nth(candidates, match[1], position)
		candidates = n.Children()
	}
	return strings.TrimSpace(n.Text())
}

func nth(nodes []*ooxml.Node, name string, position int) *ooxml.Node {
	for _, n := range nodes {
		if n.Name() == name {
			if position--; position == 0 {
				return n
			}
		}
	}
	return nil
}
