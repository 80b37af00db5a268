package draft

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"winnow/internal/llm"
)

// Inner returns an empty draft for a file inside this one, such as an attachment. If reading that
// file fails, this draft is untouched. Otherwise [Draft.Append] adds it.
func (d *Draft) Inner() *Draft {
	return &Draft{Options: d.Options, images: d.images, imageBytes: d.imageBytes, letters: maps.Clone(d.letters), looks: d.looks}
}

// Append adds an inner draft as a paragraph. name is what its pictures are said to be in, or "".
// The outer file has no pages of its own, so the inner one's pages become paragraphs.
func (d *Draft) Append(inner *Draft, name string) error {
	if d.Len() > 0 && inner.Len() > 0 {
		if err := d.Write("\n\n"); err != nil {
			return err
		}
	}
	within := func(what string) string {
		if what == "" || name == "" {
			return what
		}
		return fmt.Sprintf("%s: %s", name, what)
	}
	d.letters, d.labelLetters = inner.letters, d.labelLetters+inner.labelLetters
	for _, at := range inner.scans {
		d.scans = append(d.scans, d.Len()+at)
	}
	for _, what := range inner.unread {
		d.NoteUnread(within(what))
	}
	for _, p := range inner.pictures {
		p.At, p.Name, p.Unread = d.Len()+p.At, cmp.Or(within(p.Name), name), within(p.Unread)
		if !p.IsDrawn() {
			d.pictures = append(d.pictures, p)
		} else if err := d.AddPicture(p, func() (llm.Image, error) { return p.Image, nil }); err != nil {
			return err
		}
	}
	return d.Write(strings.ReplaceAll(inner.text.String(), "\f", "\n"))
}

// Append adds an inner draft as a paragraph or, in a row, as words in the cell.
func (f *Flow) Append(inner *Draft) {
	if f.InRow() {
		f.Words(" " + inner.text.String() + " ")
		for i := range inner.pictures {
			inner.pictures[i].At, inner.scans = -1, nil // at the end of those words
		}
		inner.text.Reset()
	}
	f.Fail(f.draft.Append(inner, ""))
	f.started = f.started || inner.Len() > 0
	f.Separate(ParagraphGap)
}
