package export

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/tabular"
	"winnow/internal/task/schema"
)

// A row group is held in memory until it has this many rows, or has been given this many bytes of values.
const (
	groupRows  = 100_000
	groupBytes = 32 << 20
)

const (
	misfitsColumn    = "misfits"
	confidenceColumn = "confidence"
)

// parquetColumns hold, as JSON, what other tables spread over columns or leave out.
var parquetColumns = []ownColumn{
	{Column: Column{Name: "meta"}, at: afterRecord, cell: func(o report.Outcome) json.RawMessage { return o.Meta }},
	{Column: Column{Name: "candidate"}, at: afterMeta, cell: func(o report.Outcome) json.RawMessage { return o.Candidate }},
	{Column: Column{Name: confidenceColumn}, at: afterMeta, inLists: afterMeta, cell: confidences},
	{Column: Column{Name: misfitsColumn}, at: afterMeta, inLists: afterMeta},
}

func confidences(o report.Outcome) json.RawMessage {
	if len(o.Confidence) == 0 {
		return nil
	}
	return jsonvalue.Encode(o.Confidence)
}

// IsParquet reports whether a row has the columns of a Parquet export, and not of this table.
func (l *Layout) IsParquet(cells Cells) bool {
	_, hasCandidate := cells["candidate"]
	return hasCandidate && l.isForeign(cells, misfitsColumn)
}

// Parquet writes a typed table. Its columns depend only on the schema and the flags, so that files can be read together.
type Parquet struct {
	list    *List
	options Options
	// row has every column, of which record has the fields.
	row, record *field
	own         []parquetColumn
	scalars     []*field

	out         *parquet.GenericWriter[any]
	values      parquet.Row
	bytes       int
	misfits     int
	firstMisfit string
}

type parquetColumn struct {
	ownColumn
	field *field
}

// NewParquet starts a table of records, or of a list's items.
func NewParquet(out io.Writer, shape *schema.Shape, list *List, options Options) *Parquet {
	options.Marks, options.Unread = report.MarkKinds{Confidence: true, Held: true}, true
	p := &Parquet{list: list, options: options, row: &field{}}
	if list == nil {
		p.record = fieldOf(tabular.Tables(shape)[0], 0)
	} else {
		p.record = fieldOf(list.table, 0)
	}
	own, taken := list.ownColumns(), map[string]bool{}
	own = slices.DeleteFunc(slices.Clone(own), func(c ownColumn) bool { return c.cell == nil && c.ofItem == nil })
	for _, c := range parquetColumns {
		if list == nil || c.inLists != 0 {
			own = append(own, c)
		}
	}
	for _, c := range own {
		taken[fold(c.Name)] = true
	}
	p.record.nameMembers(list.noun(), taken)
	for at := first; at <= afterMeta; at++ {
		for _, c := range own {
			if c.at == at && c.isIn(options) {
				p.own = append(p.own, parquetColumn{c, ownField(c.Column)})
				p.row.members = append(p.row.members, p.own[len(p.own)-1].field)
			}
		}
		if at == beforeRecord && p.record.members == nil {
			p.record.name, p.row.members = list.wholeColumn(), append(p.row.members, p.record)
		} else if at == beforeRecord {
			p.row.members = append(p.row.members, p.record.members...)
		}
	}
	p.scalars = p.row.scalars()
	// A page's header would repeat two whole texts, uncompressed. The index has their starts.
	p.out = parquet.NewGenericWriter[any](out, parquet.NewSchema("winnow", p.row.node()),
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(groupRows), parquet.DataPageStatistics(false))
	return p
}

func ownField(c Column) *field {
	f := &field{name: c.Name, scalar: c.Type}
	if c.Name == heldColumn {
		f.element = &field{}
	}
	return f
}

// Write adds an outcome's rows.
func (p *Parquet) Write(o report.Outcome) (err error) {
	for _, e := range p.list.entriesOf(o, p.options) {
		if _, err := p.out.WriteRows([]parquet.Row{p.rowOf(e)}); err != nil {
			return err
		}
		if p.bytes += len(e.value) + len(o.Meta) + len(o.Candidate) + len(o.Error); p.bytes >= groupBytes {
			if p.bytes, err = 0, p.out.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// rowOf is valid until the next call.
func (p *Parquet) rowOf(e entry) parquet.Row {
	var rest misfits
	if p.record.members == nil {
		p.record.add(e.value, e.Place, levels{}, &rest)
	} else if p.record.addMembers(e.value, e.Place, levels{}, &rest); jsonvalue.KindOf(e.value) != jsonvalue.Object {
		rest.add(e.Place, e.value)
	}
	for _, c := range p.own {
		value := c.of(e)
		if c.Name == misfitsColumn && rest != nil { // it is the last
			if p.misfits += len(rest); p.firstMisfit == "" {
				p.firstMisfit = rest[0].Name + " of " + e.outcome.ID
			}
			value = jsonvalue.Join(rest)
		}
		c.field.add(value, jsonvalue.Place{Path: c.Name}, levels{}, &rest)
	}
	p.values = p.values[:0]
	for column, f := range p.scalars {
		for _, v := range f.values {
			p.values = append(p.values, v.Level(v.RepetitionLevel(), v.DefinitionLevel(), column))
		}
		f.values = f.values[:0]
	}
	return p.values
}

// Finish completes the file, and returns what its reader should be told.
func (p *Parquet) Finish() (notes []string, err error) {
	if p.misfits > 0 {
		notes = append(notes, fmt.Sprintf("No column has the type for %s, such as %s. The column %s has each, as JSON.",
			display.Count(p.misfits, "value"), p.firstMisfit, misfitsColumn))
	}
	return notes, p.out.Close()
}
