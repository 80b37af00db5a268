package schema

import (
	"cmp"
	"fmt"
	"slices"

	"winnow/internal/jsonvalue"
)

// form returns the form of the values that fit all the parts.
func (f *flattener) form(parts alternative) *Form {
	key := addresses(parts)
	if form := f.forms[key]; form != nil {
		return form
	}
	form := newForm(parts)
	f.forms[key], form.options = form, optionsOf(form)
	if form.Types&Object != 0 {
		f.fillObject(form)
	}
	if form.Types&Array != 0 {
		f.fillArray(form)
	}
	return form
}

// newForm works out a form's types and values, but not its members or items.
func newForm(parts alternative) *Form {
	form := &Form{parts: parts, Types: anyType}
	for _, part := range parts {
		form.narrow(part)
	}
	if form.Types == anyType {
		form.Types = impliedType(form)
	}
	return form
}

// narrow applies a subschema's type, enum and const.
func (f *Form) narrow(part *node) {
	if declared := part.Get("type"); declared != nil {
		var types Type
		for _, name := range oneOrMany(declared) {
			if i := slices.Index(typeNames, name.Text); i >= 0 {
				types |= 1 << i
			}
		}
		if types&Number != 0 {
			types |= Integer
		}
		f.Types &= types
	}
	values := part.Get("enum").List()
	if constant := part.Get("const"); constant != nil {
		values = []*node{constant}
	}
	if values == nil {
		values = f.enum
	} else if f.enum != nil {
		values = slices.DeleteFunc(slices.Clone(values), func(v *node) bool {
			return !slices.ContainsFunc(f.enum, func(e *node) bool {
				return (!v.Is(jsonvalue.String) || sameText(e, v)) && kindOf(e.Value()) == kindOf(v.Value())
			})
		})
	}
	if values == nil {
		return
	}
	allowed := f.Types
	f.Types, f.enum, f.Choices = 0, []*node{}, nil
	for _, value := range values {
		if kind := typeOfValue(value); kind&allowed != 0 {
			f.Types |= kind & allowed
			f.enum = append(f.enum, value)
			if kind == String {
				f.Choices = append(f.Choices, value.Text)
			}
		}
	}
}

func typeOfValue(value *node) Type {
	if !value.Is(jsonvalue.Number) {
		return kindOf(value.Value())
	}
	if toRat(value.Text).IsInt() {
		return Integer
	}
	return Number
}

// impliedType reads "properties" without a "type" as its author meant it.
func impliedType(form *Form) Type {
	switch {
	case form.keyword("properties") != nil:
		return Object
	case form.keyword("items") != nil:
		return Array
	default:
		return anyType
	}
}

func (f *flattener) fillObject(form *Form) {
	form.positions = map[string]int{}
	declare := func(name string) *Property {
		if _, ok := form.positions[name]; !ok {
			form.positions[name] = len(form.Properties)
			form.Properties = append(form.Properties, Property{Name: name})
		}
		return &form.Properties[form.positions[name]]
	}
	for _, property := range entries(form.parts, "properties") {
		declare(property.Key)
	}
	for _, name := range entries(form.parts, "required") {
		declare(name.Text).Required = true
	}
	for i, property := range form.Properties {
		schemas := schemasOfMember(form.parts, property.Name)
		property.Shape = f.shape(schemas)
		for _, n := range schemas {
			property.Title = cmp.Or(property.Title, stringAt(n, "title"))
		}
		if description := annotation(schemas, "description"); description != nil {
			property.Description = description.Text
		}
		form.Properties[i] = property
	}

	var others []*node
	var patterned, conditional bool
	for _, part := range form.parts {
		rest := part.Get("additionalProperties")
		conditional = conditional || declaresConditionally(part, form)
		if part.Has("patternProperties") {
			patterned = true
		} else if rest != nil {
			others = append(others, rest)
		}
	}
	if rest := form.keyword("unevaluatedProperties"); rest != nil && len(others) == 0 && !patterned && !conditional {
		others = append(others, rest)
	}
	form.others = f.shape(others)
	form.Closed = form.others != nil && len(form.others.Forms) == 0
	form.Map = !form.Closed && (patterned || conditional || len(others) > 0 || len(form.Properties) == 0)
}

func schemasOfMember(parts alternative, name string) []*node {
	var all []*node
	for _, part := range parts {
		if own := part.Get("properties").Get(name); own != nil {
			all = append(all, own)
		} else if rest := part.Get("additionalProperties"); rest != nil && !part.Has("patternProperties") {
			all = append(all, rest)
		}
	}
	return all
}

// declaresConditionally reports whether a condition of part brings in a property that form lacks.
func declaresConditionally(part *node, form *Form) bool {
	pending := slices.Concat([]*node{part.Get("then"), part.Get("else")},
		part.Get("dependentSchemas").List(), part.Get("dependencies").List(), part.Get("dependentRequired").List())
	unknown := func(name string) bool { _, known := form.positions[name]; return !known }
	for seen := map[*node]bool{nil: true}; len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		required := n.Get("required")
		if n.Is(jsonvalue.Array) {
			required = n
		}
		if slices.ContainsFunc(n.Get("properties").List(), func(p *node) bool { return unknown(p.Key) }) ||
			slices.ContainsFunc(required.List(), func(name *node) bool { return unknown(name.Text) }) {
			return true
		}
		pending = append(pending, appliedInPlace(n)...)
	}
	return false
}

func (f *flattener) fillArray(form *Form) {
	for _, item := range form.keyword("prefixItems").List() {
		form.prefix = append(form.prefix, f.shape([]*node{item}))
	}
	var rest []*node
	for _, part := range form.parts {
		if items := part.Get("items"); items != nil && len(part.Get("prefixItems").List()) <= len(form.prefix) {
			rest = append(rest, items)
		}
	}
	form.items = f.shape(rest)
	if most := form.keyword("maxItems"); most != nil && len(form.prefix) > 0 && most.Text == fmt.Sprint(len(form.prefix)) {
		form.items = &Shape{} // Pydantic closes a tuple this way.
	}
}
