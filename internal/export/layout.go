// Package export lays outcomes out as the rows of a spreadsheet, writes them as CSV
// or xlsx, and finds what a person has changed or approved in such a row.
package export

import (
	"slices"
	"strconv"
	"strings"

	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

// Column is one column of the table.
type Column struct {
	Name string
	// Text says that what is typed into it is not to be taken for a number or a date.
	Text bool
	// Description says what it holds, and Choices what may be typed into it, if that is one of a few values.
	Description string
	Choices     []string
	// Width is in characters, or 0 for the usual.
	Width int
}

// Options say which columns a table has.
type Options struct {
	// Candidates makes the fields of a reject, or of a job that waits for review, show its candidate.
	Candidates bool
	// Replaced says that the rows are revisions which have been replaced.
	Replaced bool
	// Unread says that some of the outcomes list what their model was not shown.
	Unread bool
	// Marks are those that the batch has.
	Marks report.MarkKinds
	// WithoutHeld leaves the held values out.
	WithoutHeld bool
	// Documents adds each document's text.
	Documents bool
	// ForReview puts first the columns that a person needs to check a row.
	ForReview bool
	// Batches names each row's batch, and Increment gives it the time of the export.
	Batches, Increment bool
}

// Layout is the columns of a batch's table.
type Layout struct {
	Columns      []Column
	record, meta *place
	options      Options
	own          []placedColumn
	// ownName has the name that each of ownColumns has in this table, or would have.
	ownName map[string]string
}

type placedColumn struct {
	ownColumn
	index int
}

// Layout ends the survey.
func (s *Survey) Layout(options Options) *Layout {
	l := &Layout{record: s.record, meta: s.meta, options: options, ownName: map[string]string{}}
	l.nameColumns()
	l.addOwn(first)
	l.addOwn(beforeRecord)
	l.record.eachColumn(l.add)
	l.addOwn(afterRecord)
	l.meta.eachColumn(l.add)
	l.addOwn(afterMeta)
	return l
}

func (l *Layout) positionOf(c ownColumn) position {
	if l.options.ForReview && c.inReview != 0 {
		return c.inReview
	}
	return c.at
}

func (l *Layout) add(p *place) {
	p.index, l.Columns = len(l.Columns), append(l.Columns, p.column)
}

func (l *Layout) addOwn(at position) {
	for _, c := range ownColumns {
		if l.positionOf(c) == at && (c.wanted == nil || c.wanted(l.options)) {
			l.own = append(l.own, placedColumn{c, len(l.Columns)})
			c.Name = l.ownName[c.Name]
			l.Columns = append(l.Columns, c.Column)
		}
	}
}

// indexOf finds one of ownColumns, or returns -1.
func (l *Layout) indexOf(name string) int {
	if i := slices.IndexFunc(l.own, func(c placedColumn) bool { return c.Name == name }); i >= 0 {
		return l.own[i].index
	}
	return -1
}

// nameColumns gives every column a name that differs from all others in more than case, whichever of them the table has.
func (l *Layout) nameColumns() {
	taken := map[string]bool{}
	for _, c := range ownColumns {
		taken[c.Name] = c.suffix == "" || c.isRead && !slices.ContainsFunc(l.record.shape.Names(), func(n string) bool { return fold(n) == c.Name })
	}
	l.name(l.record, "", taken)
	l.name(l.meta, "meta", taken)
	isField := map[string]bool{}
	l.record.eachColumn(func(p *place) { isField[fold(p.column.Name)] = true })
	for _, c := range ownColumns {
		name := c.Name
		for isField[name] {
			name += c.suffix
		}
		l.ownName[c.Name] = name
	}
}

func (l *Layout) name(p *place, path string, taken map[string]bool) {
	if p.whole {
		name := path
		if p == l.record {
			name = "record"
		} else if taken[fold(name)] || fold(name) == "" {
			name = "record." + path
		}
		for n := 2; taken[fold(name)]; n++ {
			name = "record." + path + "_" + strconv.Itoa(n)
		}
		taken[fold(name)] = true
		p.column = Column{Name: name, Text: p.shape.Allows(schema.String), Choices: choicesOf(p.shape)}
		if p.shape != nil {
			p.column.Description = p.shape.Description
		}
	}
	if path != "" {
		path += "."
	}
	for _, child := range p.children {
		l.name(child, path+child.name, taken)
	}
}

// choicesOf lists the values that a shape allows, if those are all named texts or truth values.
func choicesOf(shape *schema.Shape) (choices []string) {
	if shape.Allows(^(schema.String | schema.Boolean | schema.Null)) {
		return nil
	}
	for _, form := range shape.Forms {
		if form.Types&schema.String != 0 && form.Choices == nil {
			return nil
		}
		choices = append(choices, form.Choices...)
	}
	if shape.Allows(schema.Boolean) {
		choices = append(choices, "true", "false")
	}
	return choices
}

func (p *place) eachColumn(use func(*place)) {
	if p.whole {
		use(p)
	}
	for _, child := range p.children {
		child.eachColumn(use)
	}
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
