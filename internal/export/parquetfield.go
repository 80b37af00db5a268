package export

import (
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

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
	// scalar is empty for any value as text.
	scalar tabular.Type
	// values gathers a scalar's part of one row.
	values []parquet.Value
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
			f.scalar = c.Type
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

// scalars are in the order of the file's columns.
func (f *field) scalars() (all []*field) {
	switch {
	case f.element != nil:
		return f.element.scalars()
	case f.members == nil:
		return []*field{f}
	}
	for _, m := range f.members {
		all = append(all, m.scalars()...)
	}
	return all
}

func (f *field) node() parquet.Node {
	switch {
	case f.members != nil:
		return groupOf(f.members)
	case f.element != nil:
		return parquet.List(parquet.Optional(f.element.node()))
	case f.scalar == tabular.Integer:
		return parquet.Int(64)
	case f.scalar == tabular.Number:
		return parquet.Decimal(decimalPlaces, decimalDigits, parquet.FixedLenByteArrayType(decimalBytes))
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
