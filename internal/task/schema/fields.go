package schema

import (
	"maps"
	"slices"
	"strings"
)

// FieldPath names a field by the keys that lead to it. It passes through lists, so it stands for that field in every item.
type FieldPath []string

func (p FieldPath) String() string { return strings.Join(p, ".") }

// IsWithin reports whether a field is another, or lies inside it.
func (p FieldPath) IsWithin(outer FieldPath) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// FieldChanges lists the fields in which a schema differs from an earlier one. It is not safe for concurrent use.
type FieldChanges struct {
	// OtherDescription says that the schema itself has another title, description or examples.
	OtherDescription bool
	// Reworded fields have another title, description or examples, or other fields inside that cannot be told apart.
	Added, Reworded, Removed []FieldPath

	change *Change
	root   *sharedField
}

// sharedField is a field that both schemas have, in the same words.
type sharedField struct {
	place
	path FieldPath
	// inner is nil for a field that is compared whole.
	inner map[string]*sharedField
	// noLongerNeeded says that the field had to have a value, and may now be left out.
	noLongerNeeded bool
}

// CompareFields returns nil if the fields cannot be compared one by one, or if the words for the whole record have changed.
func CompareFields(was, now *Schema) *FieldChanges {
	if was.recursive || now.recursive {
		return nil
	}
	c := &FieldChanges{change: Compare(was, now)}
	if c.root = c.compare(nil, c.change.root(), c.change.root(), was.shape, now.shape); c.root == nil || c.root.inner == nil {
		return nil
	}
	return c
}

// IsEmpty reports whether no field is added, reworded or removed.
func (c *FieldChanges) IsEmpty() bool { return len(c.Added)+len(c.Reworded)+len(c.Removed) == 0 }

// compare returns nil for a field that is reworded. words has the subschemas of conditions too, which p has not.
func (c *FieldChanges) compare(path FieldPath, p, words place, was, now *Shape) *sharedField {
	field := &sharedField{place: p, path: path}
	before, wasList := was.fields()
	after, isList := now.fields()
	x, y := wordingOf(words.was), wordingOf(words.now)
	hasOtherText := !maps.Equal(x.text, y.text)
	if path == nil {
		c.OtherDescription, hasOtherText = hasOtherText, false
	}
	if before == nil || after == nil || wasList != isList || hasOtherText ||
		len(x.properties) != len(before.Properties) || len(y.properties) != len(after.Properties) {
		if !sameWording(words.was, words.now, map[string]bool{}) {
			return nil
		}
		return field
	}
	field.inner = map[string]*sharedField{}
	for _, property := range after.Properties {
		name, inner := property.Name, append(slices.Clip(path), property.Name)
		old, existed := before.Property(name)
		if !existed {
			c.Added = append(c.Added, inner)
			continue
		}
		member := place{schemasOfMember(before.parts, name), schemasOfMember(after.parts, name)}
		shared := c.compare(inner, member, place{x.properties[name], y.properties[name]}, old.Shape, property.Shape)
		if shared == nil {
			c.Reworded = append(c.Reworded, inner)
			continue
		}
		shared.noLongerNeeded, field.inner[name] = old.Required && !property.Required && !old.Shape.Allows(Null), shared
	}
	for _, property := range before.Properties {
		if _, stays := after.Property(property.Name); !stays {
			c.Removed = append(c.Removed, append(slices.Clip(path), property.Name))
		}
	}
	return field
}

// Forced lists the fields in which a constraint that is now looser may have forced a value of a record. See [Change.MayHaveForced].
// An empty path stands for the whole record.
func (c *FieldChanges) Forced(record any) []FieldPath { return c.forced(c.root, c.root.place, record) }

func (c *FieldChanges) forced(field *sharedField, p place, value any) (found []FieldPath) {
	switch {
	case !c.change.loosens(p):
		return nil
	case field.inner == nil && c.change.mayHaveForced(p, value, nil, nil), c.change.flat.gaveUp:
		return []FieldPath{field.path}
	case field.inner == nil, value == nil:
		return nil
	}
	before, after := c.change.branches(p.was), c.change.branches(p.now)
	was, now := ofKind(before, kindOf(value)), ofKind(after, kindOf(value))
	if len(was) != 1 || len(now) != 1 || len(ofKind(after, Null)) > len(ofKind(before, Null)) ||
		slices.ContainsFunc(c.change.loosenings(was[0], now[0]), func(l loosening) bool {
			return l.keyword != "required" && l.keyword != "additionalProperties" && l.mayHaveAffected(value) // those two are about single fields
		}) {
		return []FieldPath{field.path}
	}
	items, _ := value.([]any)
	for i, item := range items {
		found = append(found, c.forced(field, itemPlace(was[0], now[0], i), item)...)
	}
	if members, ok := value.(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(field.inner)) {
			inner := field.inner[name]
			if member, present := members[name]; present && !inner.noLongerNeeded {
				found = append(found, c.forced(inner, inner.place, member)...)
			} else if present || c.change.addsChoices(inner.place, map[string]bool{}) {
				found = append(found, inner.path)
			}
		}
	}
	return found
}

// sole returns the only form of a shape that is not null, or nil.
func (s *Shape) sole() (form *Form) {
	if s == nil {
		return nil
	}
	for _, f := range s.Forms {
		if f.Types != Null && form != nil {
			return nil
		} else if f.Types != Null {
			form = f
		}
	}
	return form
}

// fields returns the form that names the fields of an object, or of each item of a list. It is nil if there is no single one.
func (s *Shape) fields() (form *Form, isList bool) {
	form = s.sole()
	if isList = form != nil && form.Types&^Null == Array && len(form.prefix) == 0; isList {
		form = form.items.sole()
	}
	if form == nil || form.Types&Object == 0 || len(form.Properties) == 0 || s.Item(0).Declares(ItemKey) {
		return nil, false
	}
	return form, isList
}
