package convert

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// A file's markup is many times its text, so that is how far it may unpack.
const (
	markupPerText = 8
	minUnpacked   = 16 << 20
)

func readWord(ctx context.Context, d *draft, data []byte, _ string) error {
	archive, err := openArchive(data, ".docx")
	if err != nil {
		return err
	}
	if len(partsNamed(archive, "word/document*.xml")) == 0 {
		return errors.New("the file is an archive, but holds no Word document")
	}
	parts := partsNamed(archive, "word/header*.xml", "word/document*.xml", "word/footnotes.xml", "word/endnotes.xml", "word/footer*.xml")
	limit := max(markupPerText*min(int64(d.maxText), 1<<40), minUnpacked)
	if err := checkUnpacked(parts, limit); err != nil {
		return err
	}
	w := wordText{layout: layout{draft: d}}
	for _, part := range parts {
		w.separate(paragraphGap)
		err := walkXML(part, limit, func(token xml.Token, depth int) error {
			w.visit(token, depth)
			return cmp.Or(w.err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	if utf8.RuneCountInString(d.text.String()) > stampLength {
		return nil
	}
	return readPastedScans(ctx, d, partsNamed(archive, "word/media/*"), limit)
}

// partsNamed returns the parts that match each pattern in turn, with image2 before image10.
func partsNamed(archive *zip.Reader, patterns ...string) (parts []*zip.File) {
	for _, pattern := range patterns {
		start := len(parts)
		for _, part := range archive.File {
			if matches, _ := path.Match(pattern, strings.ReplaceAll(part.Name, `\`, "/")); matches && part.UncompressedSize64 > 0 {
				parts = append(parts, part)
			}
		}
		slices.SortFunc(parts[start:], func(a, b *zip.File) int {
			x, y := strings.TrimSuffix(a.Name, path.Ext(a.Name)), strings.TrimSuffix(b.Name, path.Ext(b.Name))
			return cmp.Or(len(x)-len(y), strings.Compare(x, y))
		})
	}
	return parts
}

// readPastedScans shows the pictures of a document that has little or no text.
func readPastedScans(ctx context.Context, d *draft, pictures []*zip.File, limit int64) error {
	if err := checkUnpacked(pictures, limit); err != nil {
		return err
	}
	for _, picture := range pictures {
		content, err := picture.Open()
		if err != nil {
			return damagedPart(picture, err)
		}
		data, err := io.ReadAll(content)
		if err := errors.Join(err, content.Close()); err != nil {
			return damagedPart(picture, err)
		}
		if d.text.Len() > 0 && (TypeOf(picture.Name) == "" || isSmallImage(data)) {
			continue // a logo or a drawing beside a short note
		}
		if err := cmp.Or(ctx.Err(), readImage(ctx, d, data, "")); err != nil {
			return err
		}
	}
	return nil
}

// A wordText writes a document's text as it stands with all tracked changes accepted.
type wordText struct {
	layout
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
			w.words(string(token))
		}
	}
}

func (w *wordText) start(element xml.StartElement, depth int) {
	switch element.Name.Local {
	case "del", "moveFrom", "pPrChange", "tcPrChange", "tabs", "Fallback": // the last repeats a text box for old programs
		w.skipBelow = depth
	case "altChunk":
		w.err = errors.New("the document embeds a file that Word has yet to convert: open it in Word and save it")
	case "t":
		w.inText = true
	case "p", "br", "cr":
		w.separate(lineGap)
	case "tab", "ptab":
		w.separate(wordGap)
	case "noBreakHyphen":
		w.verbatim("-")
	case "numPr":
		w.prefix = "- "
	case "footnoteReference", "endnoteReference":
		w.verbatim("[^" + xmlAttribute(element, "id") + "]")
	case "footnote", "endnote":
		w.prefix = "[^" + xmlAttribute(element, "id") + "]: "
	case "tbl":
		w.separate(paragraphGap)
	case "tr":
		w.startRow()
	case "tc":
		w.startCell()
		w.spans = append(w.spans, 1)
	case "gridSpan":
		if len(w.spans) > 0 {
			w.spans[len(w.spans)-1] = span(xmlAttribute(element, "val"))
		}
	}
}

func (w *wordText) end(name string) {
	switch name {
	case "t":
		w.inText = false
	case "p":
		w.prefix = ""
		w.separate(lineGap)
	case "tbl":
		w.separate(paragraphGap)
	case "tr":
		w.endRow()
	case "tc":
		last := len(w.spans) - 1
		for range w.spans[last] - 1 {
			w.startCell()
		}
		w.spans = w.spans[:last]
	}
}

func xmlAttribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
