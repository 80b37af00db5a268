package word

import (
	"slices"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// controls has what content controls change about the text in them.
type controls struct {
	// placeholders are the runs in controls that nobody has filled in.
	placeholders map[*ooxml.Node]bool
	// bound has the text that Word shows in place of that of a t element.
	bound  map[*ooxml.Node]string
	stores stores
}

// findControls looks at the controls in an element, which may be around runs, paragraphs, cells or rows.
func (c controls) findControls(n *ooxml.Node) {
	for control := range n.All("sdt") {
		properties, content := control.Child("sdtPr"), control.Child("sdtContent")
		switch value := c.stores.value(properties); {
		case value != "":
			c.bind(content, value)
		case properties.Child("showingPlcHdr").On():
			for run := range content.All("r") {
				c.placeholders[run] = true
			}
		default:
			c.findControls(content)
		}
	}
}

// bind keeps the saved text, with its formatting and its lines, if it is up to date.
func (c controls) bind(content *ooxml.Node, value string) {
	var saved strings.Builder
	for t := range content.All("t") {
		saved.WriteString(t.Text())
	}
	if strings.Join(strings.Fields(saved.String()), "") == strings.Join(strings.Fields(value), "") {
		return
	}
	for t := range content.All("t") {
		c.bound[t], value = value, ""
	}
}

// control collects a content control that stands within a paragraph.
func (s story) control(p *paragraph, n *ooxml.Node) {
	properties, content, start := n.Child("sdtPr"), n.Child("sdtContent"), len(p.pieces)
	s.inline(p, content)
	start = min(start, len(p.pieces))
	isEmpty := content.Find("t", "sym", "del") == nil
	hasBox := slices.ContainsFunc(p.pieces[start:], func(p piece) bool { return strings.ContainsAny(p.text, "☐☑☒") })
	if box := properties.Child("checkbox"); box != nil && !hasBox && (isEmpty || start < len(p.pieces)) {
		p.pieces = append(p.pieces[:start], piece{text: checkBox(box.Child("checked").On())})
	} else if isEmpty {
		p.addText(s.stores.value(properties))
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
