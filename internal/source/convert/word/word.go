// Package word reads docx files.
package word

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
)

// Read is the [draft.Reader] of docx files.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	archive, err := ooxml.Open(data, ".docx")
	if err != nil {
		return err
	}
	if len(ooxml.PartsNamed(archive, "word/document*.xml")) == 0 {
		return errors.New("the file is an archive, but holds no Word document")
	}
	parts := ooxml.PartsNamed(archive, "word/header*.xml", "word/document*.xml", "word/footnotes.xml", "word/endnotes.xml", "word/footer*.xml")
	most := ooxml.MaxUnpacked(d.MaxTextBytes)
	if err := ooxml.CheckUnpacked(parts, most); err != nil {
		return err
	}
	w := wordText{Flow: draft.NewFlow(d)}
	for _, part := range parts {
		w.Separate(draft.ParagraphGap)
		err := ooxml.Walk(part, most, func(token xml.Token, depth int) error {
			w.visit(token, depth)
			return cmp.Or(w.Err(), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A wordText writes a document's text as it stands with all tracked changes accepted.
type wordText struct {
	draft.Flow
	inText    bool
	skipBelow int   // the depth of an element that is being passed over, or 0
	spans     []int // of the cells that are open
}

func (w *wordText) visit(token xml.Token, depth int) {
	switch token := token.(type) {
	case xml.StartElement:
		if w.skipBelow == 0 {
			w.start(token, depth)
		}
	case xml.EndElement:
		switch w.skipBelow {
		case 0:
			w.end(token.Name.Local)
		case depth:
			w.skipBelow = 0
		}
	case xml.CharData:
		if w.inText {
			w.Words(string(token))
		}
	}
}

func (w *wordText) start(element xml.StartElement, depth int) {
	switch element.Name.Local {
	case "del", "moveFrom", "pPrChange", "tcPrChange", "tabs", "Fallback": // the last repeats a text box for old programs
		w.skipBelow = depth
	case "altChunk":
		w.Fail(errors.New("the document embeds a file that Word has yet to convert: open it in Word and save it"))
	case "t":
		w.inText = true
	case "p", "br", "cr":
		w.Separate(draft.LineGap)
	case "tab", "ptab":
		w.Separate(draft.WordGap)
	case "noBreakHyphen":
		w.Verbatim("-")
	case "numPr":
		w.Prefix = "- "
	case "footnoteReference", "endnoteReference":
		w.Verbatim("[^" + ooxml.Attribute(element, "id") + "]")
	case "footnote", "endnote":
		w.Prefix = "[^" + ooxml.Attribute(element, "id") + "]: "
	case "tbl":
		w.Separate(draft.ParagraphGap)
	case "tr":
		w.StartRow()
	case "tc":
		w.StartCell()
		w.spans = append(w.spans, 1)
	case "gridSpan":
		if len(w.spans) > 0 {
			w.spans[len(w.spans)-1] = draft.Span(ooxml.Attribute(element, "val"))
		}
	}
}

func (w *wordText) end(name string) {
	switch name {
	case "t":
		w.inText = false
	case "p":
		w.Prefix = ""
		w.Separate(draft.LineGap)
	case "tbl":
		w.Separate(draft.ParagraphGap)
	case "tr":
		w.EndRow()
	case "tc":
		last := len(w.spans) - 1
		for range w.spans[last] - 1 {
			w.StartCell()
		}
		w.spans = w.spans[:last]
	}
}
