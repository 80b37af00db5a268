package form

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// maxEmptyDepth is how many groups without a value open inside each other unasked. It ends a recursive schema.
const maxEmptyDepth = 3

func (e edits) fillGroup(f *Field) {
	f.value = f.base
	redo := e.has(redoName, f.Key)
	if f.IsClosed = e.isClosed(f); !f.IsClosed {
		e.addMembers(f)
	}
	changed := slices.ContainsFunc(f.Fields, func(member *Field) bool { return !bytes.Equal(member.value, member.base) })
	if !changed && !redo {
		return
	}
	isEmpty := !slices.ContainsFunc(f.Fields, func(member *Field) bool { return !jsonvalue.IsEmpty(member.value) })
	if isEmpty && f.mayHaveNoValue() {
		f.value = f.noValue()
	} else {
		f.value = f.joinMembers()
	}
}

func (f *Field) mayHaveNoValue() bool {
	return f.parent != nil && (!f.Required || f.shape.Allows(schema.Null))
}

// isClosed reports whether a group or a tuple has no value, and waits to be asked for its fields.
func (e edits) isClosed(f *Field) bool {
	if !isNone(f.base) || f.CanMove() || e.has(openName, f.Key) {
		return false
	}
	depth := 0
	for above := f.parent; above != nil && isNone(above.base); above = above.parent {
		depth++
	}
	return f.mayHaveNoValue() || depth >= maxEmptyDepth
}

// addMembers adds the schema's fields in its order, and then any others that the record has or was given.
func (e edits) addMembers(f *Field) {
	members, base, stored := jsonvalue.Members(f.base), byName(f.base), byName(f.stored)
	properties := e.properties(f, base)
	named := map[string]bool{}
	for _, p := range properties {
		named[p.Name] = true
	}
	others := lists.Map(members, func(m jsonvalue.Member) string { return m.Name })
	declared := len(properties)
	for _, name := range append(others, e[addedPrefix+f.Key]...) {
		if !named[name] {
			named[name], properties = true, append(properties, schema.Property{Name: name, Shape: f.shape.Member(name)})
		}
	}
	for i, label := range labels(properties, declared) {
		p := properties[i]
		member := &Field{
			Key: f.childKey(p.Name), Label: label, Description: p.Description, Required: p.Required, parent: f, name: p.Name,
			shape: p.Shape, base: base[p.Name], stored: stored[p.Name], place: f.place.Member(p.Name), isStored: f.isStored,
		}
		e.fill(member)
		f.Fields = append(f.Fields, member)
	}
}

func byName(object json.RawMessage) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, m := range jsonvalue.Members(object) {
		values[m.Name] = m.Value
	}
	return values
}

// joinMembers keeps the order of the base's keys. A new group also gets what its required fields hold when blank.
func (f *Field) joinMembers() json.RawMessage {
	members, positions := jsonvalue.Members(f.base), map[string]int{}
	for i, m := range members {
		positions[m.Name] = i
	}
	for _, field := range f.Fields {
		value := field.value
		if value == nil && isNone(f.base) {
			value = field.blank()
		}
		if i, ok := positions[field.name]; ok {
			members[i].Value = value
		} else {
			members = append(members, jsonvalue.Member{Name: field.name, Value: value})
		}
	}
	return jsonvalue.Join(slices.DeleteFunc(members, func(m jsonvalue.Member) bool { return m.Value == nil }))
}

// properties lists the fields of the alternatives that a group may be. In a tagged union the tag
// chooses among them, and until it does, only the fields that they share are listed.
func (e edits) properties(f *Field, base map[string]json.RawMessage) []schema.Property {
	if f.shape == nil {
		return nil
	}
	forms := slices.DeleteFunc(slices.Clone(f.shape.Forms), func(form *schema.Form) bool { return form.Types&schema.Object == 0 })
	all := merge(forms)
	at := slices.IndexFunc(all, func(p schema.Property) bool { return isTag(p, forms) })
	if at < 0 {
		return all
	}
	tag, value := all[at], base[all[at].Name]
	if typed, ok := e.text(choicePrefix + f.childKey(tag.Name)); ok {
		value = compact(json.RawMessage(typed))
	}
	chosen := merge(slices.DeleteFunc(slices.Clone(forms), func(form *schema.Form) bool {
		own, _ := form.Property(tag.Name)
		return !slices.ContainsFunc(own.Shape.Options(), func(o schema.Option) bool { return jsonvalue.Equal(o.Value, value) })
	}))
	if chosen == nil {
		return slices.DeleteFunc(all, func(p schema.Property) bool { return len(declaring(forms, p.Name)) < len(forms) })
	}
	chosen[slices.IndexFunc(chosen, func(p schema.Property) bool { return p.Name == tag.Name })] = tag
	return chosen
}

// isTag reports whether every alternative gives a property fixed values, and not all the same ones.
func isTag(p schema.Property, forms []*schema.Form) bool {
	if len(forms) < 2 {
		return false
	}
	own, all := declaring(forms, p.Name), len(p.Shape.Options())
	return len(own) == len(forms) && slices.ContainsFunc(own, func(o schema.Property) bool { return len(o.Shape.Options()) < all })
}

func declaring(forms []*schema.Form, name string) (properties []schema.Property) {
	for _, form := range forms {
		if p, ok := form.Property(name); ok {
			properties = append(properties, p)
		}
	}
	return properties
}

// merge lists each property once. It is required only if every alternative requires it.
func merge(forms []*schema.Form) (merged []schema.Property) {
	if len(forms) == 1 {
		return slices.Clone(forms[0].Properties)
	}
	seen := map[string]bool{}
	for _, form := range forms {
		for _, p := range form.Properties {
			if seen[p.Name] {
				continue
			}
			seen[p.Name] = true
			namesakes := declaring(forms, p.Name)
			p.Required = len(namesakes) == len(forms)
			for _, other := range namesakes {
				p.Required, p.Shape = p.Required && other.Required, schema.Unite(p.Shape, other.Shape)
				p.Description = cmp.Or(p.Description, other.Description)
			}
			merged = append(merged, p)
		}
	}
	return merged
}

// TakesNames reports whether a person may add fields of her own naming to a group.
func (f *Field) TakesNames() bool {
	return f.Kind == Group && !f.IsClosed && f.shape != nil && f.shape.IsMap()
}

// NameInput is the name of the control that the action AddName reads.
func (f *Field) NameInput() string { return namePrefix + f.Key }
