package app

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"winnow/internal/form"
	"winnow/internal/jsonvalue"
)

// ShownValue is a value as a person would write it, under its field's label.
type ShownValue struct {
	Label, Text string
	// IsAsked marks, in a row, the value that is to be judged.
	IsAsked bool
}

// putInWords fills in what a person who is no programmer is shown.
func (v *ValueToJudge) putInWords() {
	v.Label, v.Text = v.Path, jsonvalue.Text(v.Value)
	record := form.New(v.schema, v.Story.Record, nil)
	field := record.Find(v.Path)
	if field == nil { // the record is too large for a form
		return
	}
	v.Label, v.Text = field.FullLabel(), textOf(field)
	for row := range record.Fields() {
		if cells := row.Cells(); row.IsRow() && len(cells) > 1 && slices.Contains(cells, field) {
			for _, cell := range cells {
				v.Row = append(v.Row, ShownValue{Label: cell.Label, Text: cmp.Or(textOf(cell), "–"), IsAsked: cell == field})
			}
		}
	}
}

func textOf(field *form.Field) string {
	if i := slices.IndexFunc(field.Options, func(o form.Option) bool { return o.Value == field.Text }); i >= 0 {
		return field.Options[i].Label
	}
	return cmp.Or(field.DateInWords(), field.Text)
}

// RecordWith returns the value's record with some text in its place, read as the field's control on the review page would read it.
func (v *ValueToJudge) RecordWith(typed string) (string, error) {
	field := form.New(v.schema, v.Story.Record, nil).Find(v.Path)
	if field == nil {
		return "", Invalidf("%s: the record is too large to be corrected here; use `winnow correct`", v.ID)
	}
	if i := slices.IndexFunc(field.Options, func(o form.Option) bool {
		return strings.EqualFold(o.Label, typed) || jsonvalue.Text([]byte(o.Value)) == typed
	}); i >= 0 {
		typed = field.Options[i].Value
	}
	edited := form.New(v.schema, v.Story.Record, url.Values{field.Name(): {typed}})
	if faults := edited.Faults(); len(faults) > 0 {
		return "", Invalidf("%s: %s", v.Path, faults[0].Message)
	}
	return edited.Text, nil
}
