package recordview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
)

// Schemas are a namespace's, quoted. The SQL holds users' text, so it cannot be rewritten for a namespace as other statements are.
type Schemas struct{ Views, Private, Records string }

// Qualify quotes the name of a typed view, with its schema.
func (s Schemas) Qualify(name string) string { return s.Records + "." + identifier(name) }

// An output is a column as SQL has it. In its expression, r is the row of results,
// v has that row's record, held paths and verdict, and l1, l2 and so on are the items of the lists.
type output struct{ name, expression, comment string }

// SQL creates or replaces the two views, with their comments.
func (v *View) SQL(in Schemas) string {
	fields := lists.Map(v.Columns, func(c Column) output { return output{c.Name, v.typed(in, c), c.comment()} })
	early := len(fields) - v.Appended
	outputs := slices.Concat(v.keyColumns(), fields[:early], v.detailColumns(in), fields[early:])
	selected := strings.Join(lists.Map(outputs, func(o output) string { return o.expression + " AS " + identifier(o.name) }), ",\n")

	var sql strings.Builder
	write := func(name, record, comment string) {
		name = in.Qualify(name)
		// OFFSET 0 has these found once for a record, and not for each column or item.
		fmt.Fprintf(&sql, "CREATE OR REPLACE VIEW %s AS SELECT %s\nFROM %s.results r, LATERAL (SELECT %s AS value, r.held, r.audit_verdict OFFSET 0) v%s\nWHERE r.task = %s;\n",
			name, selected, in.Views, record, v.items(), literal(v.Task))
		fmt.Fprintf(&sql, "COMMENT ON VIEW %s IS %s;\n", name, literal(comment))
		for _, o := range outputs {
			fmt.Fprintf(&sql, "COMMENT ON COLUMN %s.%s IS %s;\n", name, identifier(o.name), literal(o.comment))
		}
	}
	write(v.Name, "r.record", v.comment())
	write(v.WithoutHeld, in.Private+".without_values(r.record, r.held)", fmt.Sprintf("The view %s, with NULL in place of each held value.", v.Name))
	return sql.String()
}

// keyColumns tell a row from all others.
func (v *View) keyColumns() []output {
	columns := []output{{"batch", "r.batch", "The batch's name."}, {"id", "r.id", "The document's id."}}
	for i, keys := range v.Lists {
		name, comment := "position", "The item's place in its list, from 0."
		if i < len(v.Lists)-1 {
			name = firstFree(listName(keys), "_position", func(name string) bool {
				return !slices.ContainsFunc(columns, func(o output) bool { return strings.EqualFold(o.name, name) })
			})
			comment = fmt.Sprintf("The position of the item of %s that holds this one.", listName(keys))
		}
		columns = append(columns, output{name, position(i + 1), comment})
	}
	return columns
}

// detailColumns say where a row is from, and how far it can be trusted. They cost nothing to a query that does not select them.
func (v *View) detailColumns(in Schemas) []output {
	held := "v.held"
	if len(v.Lists) > 0 {
		held = fmt.Sprintf("%s.paths_within(v.held, %s)", in.Private, v.path())
	}
	columns := []output{
		{"held", held, "The paths of the row's values that are held. NULL if none is."},
		{"audit_verdict", "v.audit_verdict", "right or wrong, if an audit's verdict stands for the record."},
		{"misfits", v.misfits(in), "By column, the values that are NULL there because its type cannot hold them. NULL if there are none."},
	}
	if len(v.Lists) > 0 {
		return columns
	}
	return append(columns,
		output{"corrected_by", "r.corrected_by", "Who gave the record, if a person did."},
		output{"finished_at", "r.finished_at", "When the job ended."},
		output{"task_version", "r.task_version", "The hash of all that shapes the task's records."},
		output{"meta", "r.meta", "The JSON object that came with the document."},
		output{"record", "v.value", "The whole record."})
}

// alwaysFits has the JSON type whose every value a column's type holds. It spares those a second conversion.
var alwaysFits = map[string]string{"text": "string", "numeric": "number", "boolean": "boolean"}

// misfits first asks whether a row has any, since the subquery that lists them costs more than all its columns.
func (v *View) misfits(in Schemas) string {
	var conditions, values []string
	for _, c := range v.Columns {
		if c.Type != "jsonb" {
			value := member(len(v.Lists), c.Keys)
			isMisfit := fmt.Sprintf("jsonb_typeof(%s) NOT IN ('null', '%s') AND %s IS NULL", value, alwaysFits[c.Type], v.typed(in, c))
			conditions, values = append(conditions, isMisfit), append(values, fmt.Sprintf("(%s, %s, %s)", literal(c.Name), value, isMisfit))
		}
	}
	if values == nil {
		return "NULL::jsonb"
	}
	return fmt.Sprintf("CASE WHEN %s THEN (SELECT jsonb_object_agg(name, value) FROM (VALUES %s) m(name, value, misfit) WHERE misfit) END",
		strings.Join(conditions, " OR "), strings.Join(values, ", "))
}

func (v *View) typed(in Schemas, c Column) string {
	return fmt.Sprintf("%s.as_%s(%s)", in.Private, c.Type, member(len(v.Lists), c.Keys))
}

// items joins each list's items. A record of another version may have something else in a list's place.
func (v *View) items() string {
	var sql strings.Builder
	for i, keys := range v.Lists {
		fmt.Fprintf(&sql, ",\nLATERAL jsonb_array_elements(CASE WHEN jsonb_typeof(%[1]s) = 'array' THEN %[1]s END) WITH ORDINALITY l%d(value, n)",
			member(i, keys), i+1)
	}
	return sql.String()
}

// path spells the place of a row, such as lines[3].taxes[0].
func (v *View) path() string {
	var (
		at    jsonvalue.Place
		parts []string
	)
	for i, keys := range v.Lists {
		before := at.Field
		for _, key := range keys {
			at = at.Member(key)
		}
		parts = append(parts, literal(strings.TrimPrefix(at.Field, before)+"["), position(i+1)+"::text", "']'")
		at = at.Item(0)
	}
	return strings.Join(parts, " || ")
}

func position(depth int) string { return fmt.Sprintf("(l%d.n - 1)::integer", depth) }

// member reaches a value from the record, at depth 0, or from an item.
func member(depth int, keys []string) string {
	row := "v.value"
	if depth > 0 {
		row = fmt.Sprintf("l%d.value", depth)
	}
	return strings.Join(append([]string{row}, lists.Map(keys, literal)...), " -> ")
}

func (v *View) comment() string {
	comment := fmt.Sprintf("One row for each record of the task %s.", v.Task)
	if v.Field != "" {
		comment = fmt.Sprintf("One row for each item of %s in the task %s.", cmp.Or(strings.TrimSuffix(v.Field, "[]"), "a record"), v.Task)
	}
	if v.Omitted > 0 {
		comment += fmt.Sprintf(" It has no room for %d more fields, which are only in the whole record.", v.Omitted)
	}
	return strings.TrimSpace(comment + " " + v.Description)
}

func (c Column) comment() string {
	switch {
	case c.Outdated:
		return fmt.Sprintf("The task no longer has the field %s as %s. The column stays while something depends on this view.", c.Field, c.Type)
	case c.Description == "":
		return fmt.Sprintf("The field %s.", c.Field)
	case c.Name != strings.Join(c.Keys, "_"):
		return fmt.Sprintf("The field %s: %s", c.Field, c.Description)
	default:
		return c.Description
	}
}

func identifier(name string) string { return pgx.Identifier{name}.Sanitize() }

var escapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

// literal quotes a text. With the E it means the same whatever standard_conforming_strings is.
func literal(text string) string { return "E'" + escapes.Replace(text) + "'" }
