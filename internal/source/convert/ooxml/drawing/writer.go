// Package drawing writes what Word and PowerPoint files have in common: pictures, charts, diagrams and the text of shapes.
package drawing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/symbol"
)

// A Writer is a flow that also takes drawings.
type Writer struct {
	draft.Flow
	ctx   context.Context
	draft *draft.Draft
	// InMargin says that pictures are now those of a header, a footer or a slide's design.
	InMargin bool
	// Aside says that they are now at the top or the bottom of a sheet or a slide.
	Aside bool

	endsInDigit, endsInEquation bool
}

// NewWriter returns a writer to a draft.
func NewWriter(ctx context.Context, d *draft.Draft) *Writer {
	return &Writer{Flow: draft.NewFlow(d), ctx: ctx, draft: d}
}

// Err is the first error, or that of the context.
func (w *Writer) Err() error { return cmp.Or(w.Flow.Err(), context.Cause(w.ctx)) }

var marks = strings.NewReplacer("☐", "[ ]", "☑", "[x]", "☒", "[x]", string(symbol.Unknown), "[Symbol]")

// Text writes words in a style. A character that means nothing without its font is marked and listed.
func (w *Writer) Text(text string, style draft.Style) {
	text = strings.Map(func(r rune) rune {
		if r == symbol.Unknown || unicode.Is(unicode.Co, r) {
			w.draft.NoteUnread("a symbol: its font is not known")
			return symbol.Unknown
		}
		return r
	}, text)
	if text == "" {
		return
	}
	if w.endsInEquation && w.endsInDigit && isDigit(text[0]) {
		w.Separate(draft.WordGap)
	}
	w.endsInDigit, w.endsInEquation = isDigit(text[len(text)-1]), false
	w.Style = style
	w.Words(marks.Replace(text))
	w.Style = 0
}

// Equation keeps an equation's digits apart from those around it: a 1 before three quarters is not 13/4.
func (w *Writer) Equation(linear string) {
	w.endsInEquation = true
	w.Text(linear, 0)
	w.endsInEquation = true
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// Capitals returns text as it is shown when it is set in capitals. The µ of a unit stays, or µg would read as MG.
func Capitals(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 'µ' {
			return r
		}
		return unicode.ToUpper(r)
	}, text)
}

// Unread marks the place of something that no model can be shown, and lists it. what is a noun with its article.
func (w *Writer) Unread(what string, cause error) {
	if errors.Is(cause, limit.ErrTooLong) {
		w.Fail(cause)
		return
	}
	_, noun, _ := strings.Cut(what, " ")
	w.Label("[" + strings.ToUpper(noun[:1]) + noun[1:] + " not shown]")
	w.draft.NoteUnread(fmt.Sprintf("%s: %v", what, cause))
}

// Row writes a row of plain cells.
func (w *Writer) Row(cells ...string) {
	w.StartRow()
	for _, cell := range cells {
		w.StartCell()
		w.Text(cell, 0)
	}
	w.EndRow()
}

// Line writes plain text on a line of its own.
func (w *Writer) Line(text string) {
	w.Separate(draft.LineGap)
	w.Text(text, 0)
	w.Separate(draft.LineGap)
}

// Item writes the bullet or the number of a list's item, whose outermost level is 0.
func (w *Writer) Item(level int, mark string) {
	const deepest = 8
	if strings.TrimSpace(mark) == "" {
		return
	}
	if !w.InRow() && w.Prefix == "" {
		w.Prefix = strings.Repeat("  ", min(max(level, 0), deepest))
	}
	if w.InRow() && mark == "-" {
		mark = "•" // a dash in the middle of a line could pass for a minus sign
	}
	w.Text(mark+" ", 0)
}
