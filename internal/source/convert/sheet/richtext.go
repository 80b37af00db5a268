package sheet

import (
	"archive/zip"
	"encoding/xml"
	"math"
	"regexp"
	"slices"
	"strconv"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/symbol"
)

// A run is a piece of a cell's text.
type run struct {
	text    []byte
	font    font
	hasFont bool // without one of its own, it has the cell's
}

// A richText collects the runs of one string from its markup. Phonetic guides are not among them.
type richText struct {
	runs          []run
	inRun, inText bool
}

func (r *richText) visit(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		if t.Name.Local == "r" {
			r.runs, r.inRun = append(r.runs, run{}), true
		} else if r.inRun {
			r.inText = t.Name.Local == "t"
			last := &r.runs[len(r.runs)-1]
			last.hasFont = last.hasFont || t.Name.Local == "rPr"
			last.font.set(t.Name.Local, ooxml.Attribute(t, "val"))
		}
	case xml.EndElement:
		r.inRun, r.inText = r.inRun && t.Name.Local != "r", false
	case xml.CharData:
		if r.inText {
			last := &r.runs[len(r.runs)-1]
			last.text = append(last.text, t...)
		}
	}
}

// A font is what matters of one to the meaning of a text.
type font struct {
	style   draft.Style
	symbols string // its name, if it draws symbols in place of letters
}

func (f *font) set(property, value string) {
	switch {
	case property == "strike" && (value == "" || isTrue(value)):
		f.style |= draft.Struck
	case property == "vertAlign" && value == "superscript":
		f.style |= draft.Raised
	case property == "vertAlign" && value == "subscript":
		f.style |= draft.Lowered
	case property == "rFont" && symbol.Drawn(value, "a") != "a":
		f.symbols = value
	}
}

func (f font) matters() bool { return f != font{} }

func isTrue(value string) bool { return value == "1" || value == "true" }

func anyFontMatters(runs []run) bool {
	return slices.ContainsFunc(runs, func(r run) bool { return r.font.matters() })
}

// readRichStrings keeps the runs of those shared strings in which they can matter. The library has the text of the others.
func (w *Workbook) readRichStrings(part *zip.File) error {
	const runBytes = 56
	anyFont := slices.ContainsFunc(w.styles, func(s style) bool { return s.font.matters() || s.isWhiteOnWhite })
	var text richText
	index, held := 0, int64(0)
	return w.walk(part, func(token xml.Token, _ int) error {
		text.visit(token)
		if end, ends := token.(xml.EndElement); ends && end.Name.Local == "si" {
			if len(text.runs) > 0 && (anyFont || anyFontMatters(text.runs)) {
				w.richStrings[index] = text.runs
				for _, r := range text.runs {
					held += int64(len(r.text)) + runBytes
				}
			}
			index, text = index+1, richText{}
		}
		if held+runBytes*int64(len(text.runs)) > w.maxBytes {
			return limit.Errorf("the formatted text in the file is longer than the limit of %s", limit.Size(w.maxBytes))
		}
		return nil
	})
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// marked writes runs in the notation for struck, raised and lowered text.
func marked(runs []run, cellFont font) string {
	d := draft.New(draft.Options{MaxTextBytes: math.MaxInt})
	flow := draft.NewFlow(d)
	for _, r := range runs {
		if !r.hasFont {
			r.font = cellFont
		}
		text := escapedCharacter.ReplaceAllStringFunc(string(r.text), func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
		flow.Style = r.font.style
		flow.Verbatim(symbol.Drawn(r.font.symbols, text))
	}
	content, _ := d.Content() // the only error is that there is no text
	return content.Text
}
