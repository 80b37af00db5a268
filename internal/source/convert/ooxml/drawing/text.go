package drawing

import (
	"cmp"
	"strconv"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/numeral"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/symbol"
)

const listLevels = 9

// A TextBody is the text of a shape or a cell, in DrawingML.
type TextBody struct {
	*ooxml.Node
	// Inherited has the list styles of the layout and the master, the nearest first.
	Inherited []*ooxml.Node
	// Heading is the mark before its first line, if it is a title.
	Heading string
	// SlideNumber takes the place of what a field for it has stored.
	SlideNumber string
}

// HasText reports whether an element holds any DrawingML text.
func HasText(n *ooxml.Node) bool {
	for t := range n.All("t") {
		if strings.TrimSpace(t.Text()) != "" {
			return true
		}
	}
	return false
}

// plainText returns the words of a title or a label.
func plainText(body *ooxml.Node) string {
	var text strings.Builder
	for p := range body.All("p") {
		for n := range p.All("r", "fld", "br") {
			if properties := n.Child("rPr"); n.Name() == "br" {
				text.WriteString(" ")
			} else {
				text.WriteString(runText(n.Child("t").Text(), inheritance{properties}))
			}
		}
		text.WriteString(" ")
	}
	return strings.TrimSpace(text.String())
}

// An inheritance is the properties that apply to something, the nearest first.
type inheritance []*ooxml.Node

func (in inheritance) attr(name string) string {
	for _, n := range in {
		if value := n.Attr(name); value != "" {
			return value
		}
	}
	return ""
}

// child returns the nearest property of those that exclude one another.
func (in inheritance) child(names ...string) *ooxml.Node {
	for _, n := range in {
		for _, name := range names {
			if found := n.Child(name); found != nil {
				return found
			}
		}
	}
	return nil
}

// TextBody writes paragraphs with their bullets and numbers.
func (w *Writer) TextBody(body TextBody) {
	var counts listCounts
	heading := body.Heading
	for p := range body.All("p") {
		if !HasText(p) || w.Err() != nil {
			continue
		}
		level := min(max(p.Child("pPr").Int("lvl", 0), 0), listLevels-1)
		paragraph, run := inheritance{p.Child("pPr")}, inheritance{nil}
		for _, styles := range append([]*ooxml.Node{body.Child("lstStyle")}, body.Inherited...) {
			style := styles.Child("lvl" + strconv.Itoa(level+1) + "pPr")
			paragraph, run = append(paragraph, style), append(run, style.Child("defRPr"))
		}
		w.Separate(draft.LineGap)
		w.Prefix, heading = heading, ""
		w.Item(level, counts.mark(paragraph, level))
		for n := range p.All("r", "fld", "br", "oMath") {
			run[0] = n.Child("rPr")
			w.run(n, run, body)
		}
		w.Prefix = ""
		w.Separate(draft.LineGap)
	}
}

func (w *Writer) run(n *ooxml.Node, properties inheritance, body TextBody) {
	switch {
	case n.Name() == "br" && body.Heading != "":
		w.Separate(draft.WordGap)
	case n.Name() == "br":
		w.Separate(draft.LineGap)
	case n.Name() == "oMath":
		w.Equation(ooxml.Equation(n))
	case n.Attr("type") == "slidenum" && body.SlideNumber != "":
		w.Text(body.SlideNumber, 0)
	case properties.child("noFill", "solidFill", "gradFill").Name() != "noFill" || properties.child("ln").Child("solidFill") != nil:
		w.Text(runText(n.Child("t").Text(), properties), runStyle(properties))
	}
}

func runText(text string, properties inheritance) string {
	font := properties.child("latin").Attr("typeface")
	if strings.ContainsFunc(text, symbol.IsCode) {
		var drawn strings.Builder
		symbolFont := cmp.Or(properties.child("sym").Attr("typeface"), font)
		for _, r := range text {
			if symbol.IsCode(r) {
				drawn.WriteString(symbol.Drawn(symbolFont, string(r)))
			} else {
				drawn.WriteString(symbol.Drawn(font, string(r)))
			}
		}
		return drawn.String()
	}
	if properties.attr("cap") == "all" {
		text = Capitals(text)
	}
	return symbol.Drawn(font, text)
}

func runStyle(properties inheritance) (style draft.Style) {
	if strike := properties.attr("strike"); strike != "" && strike != "noStrike" {
		style = draft.Struck
	}
	// Less than this only aligns text. Programs that import PDFs write such shifts.
	const leastShift = 0.1
	switch shift := fraction(properties.attr("baseline")); {
	case shift >= leastShift:
		style |= draft.Raised
	case shift <= -leastShift:
		style |= draft.Lowered
	}
	return style
}

// listCounts is the state of each level's automatic numbers. Any other paragraph at that level or above ends a list.
type listCounts [listLevels]struct {
	scheme       string
	start, count int
}

// mark returns a paragraph's bullet or number.
func (c *listCounts) mark(paragraph inheritance, level int) string {
	bullet := paragraph.child("buNone", "buAutoNum", "buChar", "buBlip")
	list, scheme, start := c[level], bullet.Attr("type"), bullet.Int("startAt", 1)
	clear(c[level:])
	switch bullet.Name() {
	case "buAutoNum":
		if list.scheme != scheme || list.start != start {
			list.scheme, list.start, list.count = scheme, start, 0
		}
		list.count++
		c[level] = list
		return autoNumber(scheme, start+list.count-1)
	case "buChar":
		return symbol.Bullet(paragraph.child("buFont").Attr("typeface"), bullet.Attr("char"))
	case "buBlip":
		return "-"
	}
	return ""
}

// schemes has Word's format for the start of each of PowerPoint's, such as alphaLcParenR. The others are digits.
var schemes = map[string]string{
	"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
	"circleNum": "decimalEnclosedCircle", "ea1Ch": "chineseCounting", "ea1Jpn": "japaneseCounting", "hebrew2": "hebrew2",
	"arabic1": "arabicAlpha", "arabic2": "arabicAbjad", "thaiAlpha": "thaiLetters", "thaiNum": "thaiNumbers",
}

func autoNumber(scheme string, n int) string {
	number := strconv.Itoa(n)
	for start, format := range schemes {
		if strings.HasPrefix(scheme, start) {
			number = numeral.Format(format, n)
		}
	}
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return number + ")"
	case strings.HasSuffix(scheme, "Period"):
		return number + "."
	}
	return number
}
