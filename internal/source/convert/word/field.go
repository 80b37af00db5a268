package word

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// A field has a code, which is not seen, and then a result. Word draws some that have no result from their code.
type field struct {
	code     strings.Builder
	form     *ooxml.Node
	inCode   bool
	inOuter  bool // it is part of another field's code
	isHidden bool
	// start is where its result starts, if that is in the paragraph that is being collected.
	paragraph *paragraph
	start     int
}

func (s story) innermostField() *field {
	if len(*s.fields) == 0 {
		return nil
	}
	return (*s.fields)[len(*s.fields)-1]
}

// inFieldCode looks no further than a paragraph, so that a field with no end cannot hide the rest of the
// document. Code that does go on is in instrText elements, which are never written.
func (s story) inFieldCode(p *paragraph) bool {
	f := s.innermostField()
	return f != nil && f.paragraph == p && (f.inCode || f.inOuter)
}

func (s story) addFieldCode(text string) { s.innermostField().code.WriteString(text) }

func (s story) fieldCharacter(p *paragraph, n *ooxml.Node, isHidden bool) {
	switch kind := n.Attr("fldCharType"); {
	case kind == "begin":
		s.beginField(p, n).isHidden = isHidden
	case s.innermostField() == nil:
	case kind == "separate":
		s.separateField()
	case kind == "end":
		s.endField(p)
	}
}

func (s story) beginField(p *paragraph, n *ooxml.Node) *field {
	f := &field{form: n.Child("ffData"), inCode: true, inOuter: s.inFieldCode(p), paragraph: p, start: len(p.pieces)}
	*s.fields = append(*s.fields, f)
	return f
}

func (s story) separateField() { s.innermostField().inCode = false }

func (s story) endField(p *paragraph) {
	f := s.innermostField()
	if f == nil {
		return
	}
	*s.fields = (*s.fields)[:len(*s.fields)-1]
	if f.inOuter || f.isHidden || f.paragraph != p || f.start > len(p.pieces) {
		return
	}
	if choice, isChoice := formChoice(f.form); isChoice {
		p.pieces = append(p.pieces[:f.start], piece{text: choice})
	} else if len(p.pieces) == f.start {
		s.drawField(p, strings.TrimSpace(f.code.String()))
	}
}

// formChoice returns the state of a check box or the chosen entry of a drop-down list, in an old-style form.
func formChoice(form *ooxml.Node) (choice string, isChoice bool) {
	if box := form.Child("checkBox"); box != nil {
		return checkBox(cmp.Or(box.Child("checked"), box.Child("default")).On()), true
	}
	list := form.Child("ddList")
	entries := slices.Collect(list.All("listEntry"))
	if i := cmp.Or(list.Child("result"), list.Child("default")).Int("val", 0); i >= 0 && i < len(entries) {
		return entries[i].Val(), true
	}
	return "", false
}

func checkBox(isChecked bool) string {
	if isChecked {
		return "☒"
	}
	return "☐"
}

var (
	symbolFont = regexp.MustCompile(`\\f\s*(?:"([^"]*)"|(\S+))`)

	eqFraction = regexp.MustCompile(`(?i)\\f\s*\(([^(),;]*)[,;]([^()]*)\)`)
	eqRuby     = regexp.MustCompile(`(?i)\\o(?:\\a\w)?\(\\s\\up\s*\d+\(([^()]*)\)[,;]([^()]*)\)`)
)

// drawField adds what Word shows for a field with no result.
func (s story) drawField(p *paragraph, code string) {
	name, rest, _ := strings.Cut(code, " ")
	argument, text, _ := strings.Cut(strings.TrimSpace(rest), " ")
	switch strings.ToUpper(name) {
	case "SYMBOL":
		character, _ := strconv.ParseUint(argument, 0, 16)
		var font string
		if match := symbolFont.FindStringSubmatch(text); match != nil {
			font = match[1] + match[2]
		}
		p.addText(inserted(font, rune(character)))
	case "MACROBUTTON", "GOTOBUTTON":
		p.addText(text)
	case "EQ":
		if match := eqRuby.FindStringSubmatch(rest); match != nil {
			p.addText(match[2] + "(" + match[1] + ")")
		} else if match := eqFraction.FindStringSubmatch(rest); match != nil && match[0] == strings.TrimSpace(rest) {
			p.add(func() { s.Equation(ooxml.Fraction(match[1], match[2])) })
		} else {
			p.add(func() { s.Unread("an equation", errors.New("it is an EQ field")) })
		}
	case "AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM":
		p.add(func() { s.Unread("a number", errors.New("it is a field with no saved result")) })
	}
}
