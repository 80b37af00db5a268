package task

import (
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
)

// Past is what a finished record has been through.
type Past struct {
	Origin
	Version *Version
	Record  json.RawMessage
	Edits   []Edit
	// Earlier has the record as it was before each growth, latest first.
	Earlier []Past
	// Complained says that a model was told of a broken rule, an ungrounded value or the checker's objection.
	Complained bool
}

// Edit is a person's correction. Before is empty if there was no record.
type Edit struct{ Before, After json.RawMessage }

// isPersonal reports whether a person has given, changed or removed a value of a field that the record has.
func (p *Past) isPersonal(field schema.FieldPath) bool {
	given := func(record json.RawMessage) []json.RawMessage {
		return slices.DeleteFunc(fields.Values(record, field), jsonvalue.IsEmpty)
	}
	_, isDeclared := p.Version.Schema().Field(field.String())
	return (isDeclared || len(given(p.Record)) > 0) && slices.ContainsFunc(p.Edits, func(e Edit) bool {
		return !slices.EqualFunc(given(e.Before), given(e.After), jsonvalue.Equal)
	})
}

// Personal returns those of some fields in which a person has given, changed or removed a value.
func (p *Past) Personal(of []schema.FieldPath) []schema.FieldPath {
	return slices.DeleteFunc(slices.Clone(of), func(field schema.FieldPath) bool { return !p.isPersonal(field) })
}

// restore gives a field the values that it had before it was removed, if it meant the same then, and any list around it is unchanged.
func (g *Grower) restore(growth *Growth, field schema.FieldPath, earlier []Past) bool {
	touches := func(other schema.FieldPath) bool { return field.IsWithin(other) || other.IsWithin(field) }
	for _, then := range earlier {
		c := g.from(then.Version)
		if c.fields == nil || slices.ContainsFunc(c.fields.Added, field.IsWithin) {
			continue
		}
		if c.otherQuestion != "" && !growth.Corrected ||
			slices.ContainsFunc(slices.Concat(c.fields.Added, c.fields.Reworded, c.fields.Removed, c.fields.Forced(jsonvalue.Decode(then.Record))), touches) {
			return false
		}
		only, isSame := []schema.FieldPath{field}, true
		record := fields.Copy(fields.Drop(growth.Kept, only), then.Record, only, func(_ jsonvalue.Place, items []json.RawMessage, source json.RawMessage) []json.RawMessage {
			if isSame = isSame && slices.EqualFunc(items, jsonvalue.Items(source), agreeWhereShared); !isSame {
				return nil
			}
			return jsonvalue.Items(source)
		})
		if isSame {
			growth.Kept, growth.Restored = fields.InOrder(record, g.to.Schema().Shape(), only), append(growth.Restored, field)
		}
		return isSame
	}
	return false
}

// agreeWhereShared reports whether two items have the same value in every place in which both have one.
func agreeWhereShared(a, b json.RawMessage) bool {
	theirs := jsonvalue.Values(b)
	return !slices.ContainsFunc(jsonvalue.Values(a), func(v jsonvalue.Value) bool {
		return slices.ContainsFunc(theirs, func(w jsonvalue.Value) bool { return v.Path == w.Path && !jsonvalue.Equal(v.JSON, w.JSON) })
	})
}
