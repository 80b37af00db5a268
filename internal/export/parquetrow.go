package export

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/jsonvalue"
	"winnow/internal/tabular"
)

// convert returns a scalar as its column holds it, unless that would change it.
func (f *field) convert(value json.RawMessage) (_ parquet.Value, fits bool) {
	text, kind := jsonvalue.Text(value), jsonvalue.KindOf(value)
	switch f.scalar {
	case tabular.Integer:
		v, fits := integerValue(text)
		return v, fits && kind == jsonvalue.Number
	case tabular.Number:
		return decimalValue(text)
	case tabular.Boolean:
		return parquet.BooleanValue(kind == jsonvalue.True), kind == jsonvalue.True || kind == jsonvalue.False
	case tabular.Date:
		const secondsPerDay = 24 * 60 * 60
		day, err := time.Parse(time.DateOnly, text)
		return parquet.Int32Value(int32(day.Unix() / secondsPerDay)), err == nil
	case tabular.Timestamp:
		moment, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		return parquet.Int64Value(moment.UnixMicro()), err == nil && !finerThanMicroseconds.MatchString(text)
	case tabular.JSON:
		return parquet.ByteArrayValue(value), true
	default:
		return parquet.ByteArrayValue([]byte(text)), f.scalar == "" || kind != jsonvalue.Object && kind != jsonvalue.Array
	}
}

var finerThanMicroseconds = regexp.MustCompile(`[.,]\d{6}0*[1-9]`)

// levels are Parquet's, by which a column of scalars says where each stands. depth counts the lists around it.
type levels struct{ repetition, definition, depth int }

// misfits gathers, by path, the values of one row that its columns cannot hold.
type misfits []jsonvalue.Member

func (m *misfits) add(at jsonvalue.Place, value json.RawMessage) {
	if jsonvalue.KindOf(value) != jsonvalue.Null {
		*m = append(*m, jsonvalue.Member{Name: cmp.Or(at.Path, "record"), Value: value})
	}
}

// add spreads a value over the field's columns.
func (f *field) add(value json.RawMessage, at jsonvalue.Place, l levels, rest *misfits) {
	switch kind := jsonvalue.KindOf(value); {
	case f.members != nil && kind == jsonvalue.Object:
		l.definition++
		f.addMembers(value, at, l, rest)
		return
	case f.element != nil && kind == jsonvalue.Array:
		items := jsonvalue.Items(value)
		if l.definition++; items == nil {
			f.addNull(l)
		}
		l.definition, l.depth = l.definition+1, l.depth+1
		for i, item := range items {
			f.element.add(item, at.Item(i), l, rest)
			l.repetition = l.depth
		}
		return
	case f.members == nil && f.element == nil && kind != jsonvalue.Null:
		if v, fits := f.convert(value); fits {
			f.values = append(f.values, v.Level(l.repetition, l.definition+1, 0))
			return
		}
	}
	rest.add(at, value)
	f.addNull(l)
}

func (f *field) addMembers(object json.RawMessage, at jsonvalue.Place, l levels, rest *misfits) {
	members := jsonvalue.Members(object)
	for _, m := range f.members {
		m.add(jsonvalue.Find(members, m.key), at.Member(m.key), l, rest)
	}
	for _, m := range members {
		if f.byKey[m.Name] == nil {
			rest.add(at.Member(m.Name), m.Value)
		}
	}
}

func (f *field) addNull(l levels) {
	switch {
	case f.element != nil:
		f.element.addNull(l)
	case f.members == nil:
		f.values = append(f.values, parquet.NullValue().Level(l.repetition, l.definition, 0))
	}
	for _, m := range f.members {
		m.addNull(l)
	}
}
