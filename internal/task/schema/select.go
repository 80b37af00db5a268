package schema

import (
	"cmp"
	"regexp"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
)

// ItemKey is the member by which an item of [Schema.Select] says which item of the record it is about, counting from 1.
const ItemKey = "_item"

// Select returns the schema of an answer that gives only some fields, at any depth. They are paths of [CompareFields]
// or [Schema.FieldAt]. Each item of a list on the way to one has an [ItemKey].
// With keyed, such a list is an object that has its items under those numbers.
func (s *Schema) Select(fields []FieldPath, keyed bool) string {
	return selectIn(s.shape, fields, keyed, false).String()
}

func selectIn(shape *Shape, fields []FieldPath, keyed, inList bool) *node {
	form, isList := shape.fields()
	properties, required := newObject(), newArray()
	if isList && !keyed {
		properties.Set(ItemKey, described(typed("integer"), "The number that the item has in the list after the document."))
		required.Children = append(required.Children, newString(ItemKey))
	}
	for _, property := range form.Properties {
		inner, isWhole := Inside(fields, property.Name)
		switch {
		case isWhole:
			properties.Set(property.Name, allOf(schemasOfMember(form.parts, property.Name)))
		case inner != nil:
			properties.Set(property.Name, selectIn(property.Shape, inner, keyed, inList || isList))
		default:
			continue
		}
		if property.Required || !isWhole {
			required.Children = append(required.Children, newString(property.Name))
		}
	}
	selected := typed("object").Set("properties", properties).Set("required", required)
	if isList && keyed {
		selected = typed("object").Set("additionalProperties", selected)
	} else if isList {
		selected = typed("array").Set("items", selected)
	}
	if inList { // some items may lack it
		selected = anyOf(selected, typed("null"))
	}
	if shape.Description != "" {
		described(selected, shape.Description)
	}
	return selected
}

// Inside returns what some fields name inside a member, and whether they name that member itself.
func Inside(fields []FieldPath, member string) (inner []FieldPath, isWhole bool) {
	for _, path := range fields {
		if path[0] == member && len(path) == 1 {
			return nil, true
		} else if path[0] == member {
			inner = append(inner, path[1:])
		}
	}
	return inner, false
}

// allOf joins copies of subschemas that can stand outside their schema, which must not be recursive.
func allOf(schemas []*node) *node {
	copies := lists.Map(schemas, standAlone)
	if len(copies) == 1 {
		return copies[0]
	}
	return newObject().Set("allOf", newArray(copies...))
}

// standAlone copies a subschema with its author's patterns, and with what each $ref leads to in its place.
func standAlone(n *node) *node {
	return n.Map(func(part *node) {
		if own := part.Info.written; own != nil {
			part.Key, part.Text = own.Key, own.Text
		}
		if part.Info.ref == nil {
			return
		}
		part.Remove("$ref")
		target := standAlone(part.Info.ref)
		target.Remove("$id")
		target.Remove("$anchor")
		if target.Is(jsonvalue.Object) && !slices.ContainsFunc(target.Children, func(keyword *node) bool { return part.Has(keyword.Key) }) {
			part.Children = append(part.Children, target.Children...)
		} else {
			part.Set("allOf", newArray(append(part.Get("allOf").List(), target)...))
		}
	})
}

var leadingIndex = regexp.MustCompile(`^\[\d+\]`)

// FieldAt returns the smallest field that holds a place such as lines[3].qty, and that can be selected. It is empty for the whole record.
func (s *Schema) FieldAt(place string) (field FieldPath) {
	shape, at := s.shape, ""
	for {
		form, _ := shape.fields()
		at += leadingIndex.FindString(place[len(at):])
		properties := cmp.Or(form, &Form{}).Properties
		i := slices.IndexFunc(properties, func(p Property) bool { return jsonvalue.IsWithin(place, JoinPath(at, p.Name)) })
		if i < 0 {
			return field
		}
		field, shape, at = append(field, properties[i].Name), properties[i].Shape, JoinPath(at, properties[i].Name)
	}
}
