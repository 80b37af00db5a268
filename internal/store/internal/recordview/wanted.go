package recordview

import (
	"cmp"
	"slices"
	"time"

	"winnow/internal/lists"
	"winnow/internal/store/internal/db"
	"winnow/internal/tabular"
)

// A Version is one that a task uses.
type Version struct {
	Tables  []*tabular.Table
	Created time.Time
	Records int
	// Served says that a standing worker has it, and so may make a record at any moment.
	Served bool
}

// An integer is numeric too, since a record's may be too large for a bigint.
var sqlTypes = map[tabular.Type]string{
	tabular.Text: "text", tabular.Integer: "numeric", tabular.Number: "numeric", tabular.Boolean: "boolean",
	tabular.Date: "date", tabular.Timestamp: "timestamptz", tabular.JSON: "jsonb",
}

// Wanted returns the views that cover some versions, as yet without names. The version with the
// most records has the first choice of order and types, and the newest gives the descriptions.
func Wanted(task string, versions []Version) []View {
	newestFirst := slices.SortedStableFunc(slices.Values(versions), func(a, b Version) int { return b.Created.Compare(a.Created) })
	descriptions := descriptionsIn(newestFirst)
	var views []View
	for _, version := range slices.SortedStableFunc(slices.Values(newestFirst), func(a, b Version) int { return cmp.Compare(b.Records, a.Records) }) {
		for _, table := range version.Tables {
			field := db.Text(table.Field)
			i := slices.IndexFunc(views, func(v View) bool { return v.Field == field })
			if i < 0 {
				keys := lists.Map(table.Lineage(), func(t *tabular.Table) []string { return lists.Map(t.Keys, db.Text) })
				i, views = len(views), append(views, View{Task: task, Field: field, Lists: keys, Description: descriptions[table.Field]})
			}
			views[i].cover(table, version, descriptions)
		}
	}
	return views
}

// cover adds the columns of a table that the view lacks. A run that has yet to make a record
// adds no second type: it may be about to replace every record of the first.
func (v *View) cover(table *tabular.Table, of Version, descriptions map[string]string) {
	covers := Column.sameField
	if of.Records > 0 || of.Served {
		covers = Column.sameType
	}
	for _, c := range table.Columns {
		column := Column{Field: db.Text(c.Field), Keys: lists.Map(c.Keys, db.Text), Type: sqlTypes[c.Type], Description: descriptions[c.Field]}
		isWholeRecord := c.Field == ""
		if !isWholeRecord && !slices.ContainsFunc(v.Columns, func(has Column) bool { return covers(has, column) }) {
			v.Columns = append(v.Columns, column)
		}
	}
}

// descriptionsIn gives the first description of each field.
func descriptionsIn(versions []Version) map[string]string {
	descriptions := map[string]string{}
	add := func(field, text string) { descriptions[field] = cmp.Or(descriptions[field], db.Text(text)) }
	for _, version := range versions {
		for _, table := range version.Tables {
			add(table.Field, table.Description)
			for _, c := range table.Columns {
				add(c.Field, c.Description)
			}
		}
	}
	return descriptions
}
