// Package export lays outcomes out as the rows of a spreadsheet, writes them as CSV
// or xlsx, and finds what a person has changed in such a row.
package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

// maxDepth is how many levels of objects are spread over columns. Anything deeper is JSON in one cell.
const maxDepth = 4

// candidateColumn marks the rows whose fields are a reject's nearest record.
const candidateColumn = "is_candidate"

// stampColumn holds a row's [report.Outcome.Stamp].
const stampColumn = "stamp"

// replacedColumn holds a row's [report.Outcome.ReplacedRevision].
const replacedColumn = "replaced_revision"

// optionalColumns is the most that [Options] can add.
const optionalColumns = 6

// A place is one position in a record or in the meta.
type place struct {
	name     string
	shape    *schema.Shape
	required bool
	// spread says that an object here has its members in the children's columns.
	spread   bool
	children []*place
	byName   map[string]*place
	// whole says that other values stand here, so the place has a column of its own.
	whole  bool
	column Column
	index  int
}

// Column is one column of the table.
type Column struct {
	Name string
	// Text says that what is typed into it is not to be taken for a number or a date.
	Text bool
}

// A Survey finds the columns for a batch: the schema's fields, and any others that its outcomes have.
type Survey struct {
	record, meta *place
	places       int
}

// NewSurvey starts from the shape of the task's records.
func NewSurvey(shape *schema.Shape) *Survey {
	s := &Survey{record: &place{shape: shape}, meta: &place{spread: true}}
	if s.plan(s.record, 0); shape.Allows(schema.Object) {
		s.record.spread, s.record.whole = true, false
	}
	return s
}

func (s *Survey) plan(p *place, depth int) {
	names := p.shape.Names()
	p.spread = len(names) > 0 && depth < maxDepth && !p.shape.Allows(^(schema.Object | schema.Null))
	if p.whole = !p.spread; p.whole {
		return
	}
	for _, name := range names {
		if p.byName[name] == nil {
			s.plan(s.addChild(p, name), depth+1)
		}
	}
}

func (s *Survey) addChild(p *place, name string) *place {
	child := &place{name: name, shape: p.shape.Member(name), required: p.shape.Declares(name) && !p.shape.MayOmit(name), whole: true}
	if p.byName == nil {
		p.byName = map[string]*place{}
	}
	p.children, p.byName[name] = append(p.children, child), child
	s.places++
	return child
}

// Add adds the columns for one outcome's record and meta.
func (s *Survey) Add(record, meta json.RawMessage) error {
	s.addValue(s.record, record)
	s.addValue(s.meta, meta)
	if room := excelize.MaxColumns - len(leading) - len(trailing) - optionalColumns; s.places > room {
		return fmt.Errorf("the records and their meta have more than %d different fields, which no sheet has columns for; use JSON Lines", room)
	}
	return nil
}

func (s *Survey) addValue(p *place, value json.RawMessage) {
	if !p.spreads(value) {
		p.whole = p.whole || jsonvalue.KindOf(value) != jsonvalue.Null
		return
	}
	for _, m := range jsonvalue.Members(value) {
		child := p.byName[m.Name]
		if child == nil {
			child = s.addChild(p, m.Name)
		}
		s.addValue(child, m.Value)
	}
}

func (p *place) spreads(value json.RawMessage) bool {
	return p.spread && jsonvalue.KindOf(value) == jsonvalue.Object
}

// The columns that every table has, before and after those of the record and the meta.
var (
	leading  = []Column{{"id", true}, {"status", true}}
	trailing = []Column{{"reason", true}, {"error", true}, {"model", true}, {"fallback", false}, {"unchecked", true},
		{"corrected_by", true}, {"attempts", false}, {"cost_usd", false}, {stampColumn, true}, {"audit_verdict", true}}
)

// Layout is the columns of a batch's table.
type Layout struct {
	Columns      []Column
	record, meta *place
	options      Options
	// last are the columns after the trailing ones, and held and incomplete the names that two of them have or would have.
	last             []lastColumn
	held, incomplete string
}

// Options add a column each.
type Options struct {
	// Candidates makes a reject's fields show its nearest record.
	Candidates bool
	// Replaced says that the rows are revisions which have been replaced.
	Replaced bool
	// Unread says that some of the outcomes list what their model was not shown.
	Unread bool
	// Marks are those that the batch has.
	Marks report.MarkKinds
	// WithoutHeld leaves the held values out.
	WithoutHeld bool
}

// Layout ends the survey.
func (s *Survey) Layout(options Options) *Layout {
	l := &Layout{Columns: slices.Clone(leading), record: s.record, meta: s.meta, options: options}
	taken := map[string]bool{candidateColumn: true, replacedColumn: true}
	for _, c := range slices.Concat(leading, trailing) {
		taken[c.Name] = true
	}
	if options.Replaced {
		l.Columns = append(l.Columns, Column{Name: replacedColumn})
	}
	if options.Candidates {
		l.Columns = append(l.Columns, Column{Name: candidateColumn})
	}
	l.name(s.record, "", taken)
	l.name(s.meta, "meta", taken)
	l.Columns = append(l.Columns, trailing...)
	l.addLastColumns(taken)
	return l
}

// name gives each place a column whose name differs from all others in more than case.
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
		p.column, p.index = Column{name, p.shape.Allows(schema.String)}, len(l.Columns)
		l.Columns = append(l.Columns, p.column)
	}
	if path != "" {
		path += "."
	}
	for _, child := range p.children {
		l.name(child, path+child.name, taken)
	}
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
