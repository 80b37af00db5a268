package export

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/jsonvalue"
	"winnow/internal/tabular"
)

// maxFieldDepth keeps a file within what readers take. Anything deeper is JSON.
const maxFieldDepth = 24

// A field is a struct, a list or a scalar of a Parquet file. Any may be null.
type field struct {
	// key is the field's in JSON, and name its own.
	key, name string
	members   []*field
	byKey     map[string]*field
	element   *field
	// scalar is empty for any value as text, and number is set for a number.
	scalar tabular.Type
	number *numberColumn
	// values gathers a scalar's part of one row.
	values []parquet.Value
}

func scalarField(name string, t tabular.Type) *field {
	f := &field{name: name, scalar: t}
	switch t {
	case tabular.Integer:
		f.number = newNumberColumn(integerTypes...)
	case tabular.Number:
		f.number = newNumberColumn(decimalTypes...)
	}
	return f
}

// fieldOf nests a table's columns again, and the tables of its lists in them.
func fieldOf(table *tabular.Table, depth int) *field {
	root := &field{}
	for _, c := range table.Columns {
		f, keys := root, c.Keys[:min(len(c.Keys), max(maxFieldDepth-depth, 0))]
		for _, key := range keys {
			f = f.member(key)
		}
		switch {
		case len(keys) < len(c.Keys):
			f.scalar = tabular.JSON
		case c.List != nil && depth+len(keys) < maxFieldDepth:
			f.element = fieldOf(c.List, depth+len(keys)+1)
		default:
			f.scalar, f.number = c.Type, scalarField("", c.Type).number
		}
	}
	return root
}

func (f *field) member(key string) *field {
	if f.byKey == nil {
		f.byKey = map[string]*field{}
	}
	if f.byKey[key] == nil {
		f.byKey[key] = &field{key: key}
		f.members = append(f.members, f.byKey[key])
	}
	return f.byKey[key]
}

// nameMembers gives names that differ in more than case, as readers need. One that is taken gets a prefix.
func (f *field) nameMembers(prefix string, taken map[string]bool) {
	for _, m := range f.members {
		if m.name = m.key; taken[fold(m.name)] || fold(m.name) == "" {
			m.name = prefix + "_" + m.key
		}
		for n := 2; taken[fold(m.name)]; n++ {
			m.name = prefix + "_" + m.key + "_" + strconv.Itoa(n)
		}
		taken[fold(m.name)] = true
		m.nameMembers("field", map[string]bool{})
	}
	if f.element != nil {
		f.element.nameMembers("field", map[string]bool{})
	}
}

// eachScalar goes in the order of the file's columns.
func (f *field) eachScalar(at jsonvalue.Place, use func(*field, jsonvalue.Place)) {
	switch {
	case f.element != nil:
		f.element.eachScalar(at.Item(0), use)
	case f.members == nil:
		use(f, at)
	}
	for _, m := range f.members {
		m.eachScalar(at.Member(m.name), use)
	}
}

// survey shows a value's numbers to their columns.
func (f *field) survey(value json.RawMessage) {
	switch {
	case f.number != nil:
		if d, ok := jsonvalue.ParseDecimal(jsonvalue.Text(value)); ok {
			f.number.add(d)
		}
	case f.element != nil:
		for _, item := range jsonvalue.Items(value) {
			f.element.survey(item)
		}
	case f.members != nil:
		for _, m := range jsonvalue.Members(value) {
			if member := f.byKey[m.Name]; member != nil {
				member.survey(m.Value)
			}
		}
	}
}

func (f *field) node() parquet.Node {
	switch {
	case f.members != nil:
		return groupOf(f.members)
	case f.element != nil:
		return parquet.List(parquet.Optional(f.element.node()))
	case f.number != nil:
		return f.number.numberType().node()
	case f.scalar == tabular.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case f.scalar == tabular.Date:
		return parquet.Date()
	case f.scalar == tabular.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	default:
		return parquet.String()
	}
}

// An orderedGroup keeps the schema's order. The library's own sorts its fields by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

func groupOf(fields []*field) parquet.Node {
	g := orderedGroup{Group: parquet.Group{}}
	for _, f := range fields {
		g.Group[f.name] = parquet.Optional(f.node())
		g.fields = append(g.fields, parquet.Group{f.name: g.Group[f.name]}.Fields()...)
	}
	return g
}
