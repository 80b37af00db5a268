package sheet

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// A piece is anything that is shown at a place in a sheet: a cell's text, or what floats over the cells.
type piece struct {
	line, column int
	text         string
	write        func() // in place of text
	isBlock      bool   // it does not fit into a row, and comes before it
	isChart      bool
}

// The usual size of a cell, in points, for what is placed by cells alone.
const cellWidth, cellHeight = 48, 15

// drawings returns the pictures, text boxes and charts on a sheet.
func (s *Sheet) drawings(w *drawing.Writer) (pieces []piece) {
	part, err := s.part.Related("drawing")
	if err != nil {
		return []piece{{isBlock: true, write: func() { w.Unread("a drawing", err) }}}
	}
	for _, anchor := range part.Root().Children() {
		from, to := anchor.Child("from"), anchor.Child("to")
		at := piece{line: whole(from.Child("row").Text()) + 1, column: whole(from.Child("col").Text())}
		size := drawing.RectOf(nil, cmp.Or(anchor.Child("ext"), anchor.Find("xfrm").Child("ext")))
		if size.Width == 0 && to != nil {
			size.Width = cellWidth * float64(whole(to.Child("col").Text())-at.column+1)
			size.Height = cellHeight * float64(whole(to.Child("row").Text())-at.line+2)
		}
		pieces = appendShapes(pieces, w, part, anchor, at, size)
	}
	return pieces
}

func appendShapes(pieces []piece, w *drawing.Writer, part *ooxml.Part, group *ooxml.Node, at piece, size drawing.Rect) []piece {
	for n := range group.All("grpSp", "pic", "graphicFrame", "sp") {
		switch body := n.Child("txBody"); {
		case n.Find("cNvPr").Is("hidden"), n.Name() == "graphicFrame" && n.Find("slicer", "timeslicer") != nil: // buttons of a filter
			continue
		case n.Name() == "grpSp":
			pieces = appendShapes(pieces, w, part, n, at, drawing.Rect{})
			continue
		case n.Name() == "pic":
			at.isBlock, at.write = false, func() { w.Graphic(part, n, size) }
		case n.Name() == "graphicFrame":
			at.isBlock, at.write = true, func() { w.Graphic(part, n.Find("chart", "relIds"), size) }
		case drawing.HasText(body):
			at.isBlock, at.write = true, func() { w.TextBody(drawing.TextBody{Node: body}) }
		default:
			continue
		}
		at.isChart = n.Name() == "graphicFrame"
		pieces = append(pieces, at)
	}
	return pieces
}

// controls returns a sheet's check boxes, option buttons and embedded objects, and the notes that are always displayed.
func (s *Sheet) controls(w *drawing.Writer) (pieces []piece) {
	part, err := s.part.Part(s.legacyDrawing)
	if err != nil && len(s.part.IDs("ctrlProp")) > 0 {
		return []piece{{isBlock: true, write: func() { w.Unread("a form control", err) }}}
	}
	var notes map[[2]int]string
	for shape := range part.Root().All("shape") {
		data := shape.Child("ClientData")
		at := placeOfControl(data.Child("Anchor").Text())
		switch kind := data.Attr("ObjectType"); {
		case strings.Contains(strings.ReplaceAll(shape.Attr("style"), " ", ""), "visibility:hidden"):
			continue
		case kind == "Checkbox", kind == "Radio":
			if at.text = "☐"; whole(data.Child("Checked").Text()) == 1 {
				at.text = "☑"
			}
			at.text += " " + leafText(shape.Child("textbox"))
		case kind == "Note":
			if notes == nil {
				notes = s.notes()
			}
			at.line, at.column = whole(data.Child("Row").Text())+1, whole(data.Child("Column").Text())
			if at.text = strings.TrimSpace(notes[[2]int{at.line, at.column}]); at.text == "" {
				continue
			}
			at.text = "[Note: " + at.text + "]"
		case kind == "Pict":
			at.write = func() { w.Unread("an embedded object", errors.New("only its own program can show it")) }
		case kind == "Drop" && data.Child("Sel") != nil, kind == "List":
			at.write = func() { w.Unread("a drop-down list", errors.New("its choice is not saved as text")) }
		default:
			continue
		}
		pieces = append(pieces, at)
	}
	return pieces
}

// placeOfControl reads an anchor: the left, top, right and bottom edge, each as a cell and an offset in pixels.
// A control often starts in the row above the one that it is meant for, so its middle counts.
func placeOfControl(anchor string) piece {
	const rowPixels = cellHeight / draft.PointsPerPixel
	n := extended(strings.Split(anchor, ","), 8)
	offsets := min(whole(n[3]), rowPixels) + min(whole(n[7]), rowPixels)
	return piece{line: (whole(n[2])+whole(n[6])+(offsets-1)/rowPixels)/2 + 1, column: whole(n[0])}
}

// notes returns the text of each note by its line and column.
func (s *Sheet) notes() map[[2]int]string {
	notes := map[[2]int]string{}
	part, _ := s.part.Related("comments") // notes are seldom displayed, so damaged ones spoil nothing
	for note := range part.Root().All("comment") {
		column, line, _ := excelize.CellNameToCoordinates(note.Attr("ref"))
		notes[[2]int{line, column - 1}] = leafText(note)
	}
	return notes
}

func leafText(n *ooxml.Node) string {
	var text strings.Builder
	text.WriteString(n.Text())
	for _, child := range n.Children() {
		if child.Name() != "rPh" {
			text.WriteString(leafText(child))
		}
	}
	return text.String()
}

func whole(text string) int {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(n)
}
