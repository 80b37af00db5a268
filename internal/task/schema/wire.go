package schema

import (
	"slices"
	"strconv"

	"winnow/internal/jsonvalue"
)

// wireWriter turns shapes into the plain subset of JSON Schema that endpoints can make a grammar from.
type wireWriter struct {
	strict bool
	// partial writes [Schema.Partial], whose bounds are keywords and not notes.
	partial  bool
	patterns map[*node]string
	uses     map[*Form]int
	levels   map[*Form]int // of objects and arrays, itself included
	names    map[*Form]string
	defs     *node

	needsNonStrict                            bool // the schema has something that strict mode cannot express
	properties, enumValues, characters, depth int
}

func (s *Schema) newWireWriter() *wireWriter {
	w := &wireWriter{patterns: s.patterns, uses: map[*Form]int{}, levels: map[*Form]int{}, names: map[*Form]string{}, defs: newObject()}
	w.depth = 1 + w.survey(s.shape) // the envelope is a level too
	return w
}

// survey counts the uses of each form, since those that are shared or recursive become definitions.
// It returns the levels of nested objects and arrays, going round a recursion once.
func (w *wireWriter) survey(shape *Shape) (levels int) {
	if shape == nil || !shape.Allows(Object|Array) {
		return 0
	}
	for _, form := range shape.Forms {
		if w.uses[form]++; w.uses[form] == 1 {
			inside := 0
			for _, inner := range form.inner() {
				inside = max(inside, w.survey(inner))
			}
			w.levels[form] = 1 + inside
		}
		levels = max(levels, w.levels[form])
	}
	return levels
}

func (f *Form) inner() []*Shape {
	shapes := append([]*Shape{f.others, f.items}, f.prefix...)
	for _, property := range f.Properties {
		shapes = append(shapes, property.Shape)
	}
	return shapes
}

func typed(name string) *node { return newObject().Set("type", newString(name)) }

func anyOf(branches ...*node) *node { return newObject().Set("anyOf", newArray(branches...)) }

func definitionRef(name string) *node { return newObject().Set("$ref", newString("#/$defs/"+name)) }

func described(n *node, description string) *node {
	return n.Set("description", newString(description))
}

func closedObject(properties *node) *node {
	required := newArray()
	for _, property := range properties.Children {
		required.Children = append(required.Children, newString(property.Key))
	}
	return typed("object").Set("properties", properties).Set("required", required).Set("additionalProperties", newLiteral("false"))
}

// withDefinitions returns the text of a whole schema.
func (w *wireWriter) withDefinitions(root *node) string {
	if len(w.defs.Children) > 0 {
		root.Set("$defs", w.defs)
	}
	return root.String()
}

func (w *wireWriter) shape(shape *Shape, orNull bool) *node {
	if shape == nil {
		return w.anything()
	}
	orNull = orNull || shape.Allows(Null)
	var branches []*node
	for _, form := range shape.Forms {
		branches = append(branches, w.branches(form)...)
	}
	var wire *node
	switch {
	case len(branches) == 0:
		wire = typed("null")
	case len(branches) == 1 && !orNull:
		wire = branches[0]
	case len(branches) == 1 && w.takesTypeList(branches[0]):
		wire = branches[0]
		*wire.Get("type") = node{Kind: jsonvalue.Array, Key: "type", Children: []*node{newString(stringAt(wire, "type")), newString("null")}}
		if enum := wire.Get("enum"); enum != nil {
			enum.Children = append(enum.Children, newLiteral("null"))
		}
	case orNull:
		wire = anyOf(append(branches, typed("null"))...)
	default:
		wire = anyOf(branches...)
	}
	description := w.describe(shape)
	if description == "" {
		return wire
	}
	if wire.Has("$ref") { // Strict mode refuses a keyword beside $ref.
		wire = anyOf(wire)
	}
	return described(wire, description)
}

// takesTypeList reports whether null can join a branch's type. Anthropic refuses an enum that has a list of types.
func (w *wireWriter) takesTypeList(branch *node) bool {
	return !branch.Has("$ref") && (w.partial || !branch.Has("enum")) && !slices.Contains([]string{"object", "array"}, stringAt(branch, "type"))
}

// anything spells out every type, because llama.cpp reads the empty schema as "an object".
func (w *wireWriter) anything() *node {
	w.needsNonStrict = true
	if !w.defs.Has("anything") {
		w.defs.Set("anything", anyOf(typed("string"), typed("number"), typed("boolean"), typed("null"),
			typed("object").Set("additionalProperties", newLiteral("true")), typed("array").Set("items", definitionRef("anything"))))
	}
	return definitionRef("anything")
}

// branches gives one schema for each type of a form, other than null.
func (w *wireWriter) branches(form *Form) []*node {
	var branches []*node
	for _, name := range (form.Types &^ Null).names() {
		switch name {
		case "object":
			branches = append(branches, w.shared(form, name, w.object))
		case "array":
			branches = append(branches, w.shared(form, name, w.array))
		default:
			branches = append(branches, w.scalar(form, name))
		}
	}
	return branches
}

func (w *wireWriter) shared(form *Form, kind string, write func(*Form) *node) *node {
	if w.uses[form] < 2 {
		return write(form)
	}
	if w.names[form] == "" {
		w.names[form] = strconv.Itoa(len(w.names) + 1)
	}
	name := kind + w.names[form]
	if !w.defs.Has(name) {
		definition := newObject()
		w.defs.Set(name, definition) // before writing it, so that a recursion finds it
		definition.Children = write(form).Children
	}
	return definitionRef(name)
}

func (w *wireWriter) scalar(form *Form, name string) *node {
	wire := typed(name)
	if format := form.keyword("format"); name == "string" && format != nil && slices.Contains(strictFormats, format.Text) {
		wire.Set("format", newString(format.Text))
	}
	if w.partial {
		w.bound(wire, form)
	}
	if form.enum == nil {
		return wire
	}
	values := newArray()
	for _, value := range form.enum {
		if kindOf(value.Value()).names()[0] == name || value.Is(jsonvalue.Number) && name == "integer" {
			values.Children = append(values.Children, value)
			w.enumValues++
			w.literal(value.Text)
		}
	}
	return wire.Set("enum", values)
}

func (w *wireWriter) object(form *Form) *node {
	properties, required := newObject(), newArray()
	for _, property := range form.Properties {
		if !property.Shape.Allows(anyType) {
			continue
		}
		// Null stands for "absent" in either mode, so that a grammar always leaves a way to give no value.
		properties.Set(property.Name, w.shape(property.Shape, !property.Required || w.partial && !property.Shape.Allows(Object|Array)))
		if property.Required {
			required.Children = append(required.Children, newString(property.Name))
		}
		w.properties++
		w.literal(property.Name)
	}
	w.needsNonStrict = w.needsNonStrict || form.Map
	if w.strict {
		return closedObject(properties)
	}
	wire := typed("object").Set("properties", properties)
	if len(required.Children) > 0 {
		wire.Set("required", required)
	}
	switch {
	case form.Closed:
		wire.Set("additionalProperties", newLiteral("false"))
	case form.Map && form.others == nil:
		wire.Set("additionalProperties", newLiteral("true"))
	case form.Map:
		wire.Set("additionalProperties", w.shape(form.others, false))
	}
	return wire
}

// array writes a tuple as a list of any of its item types, which is the closest that strict mode can express.
func (w *wireWriter) array(form *Form) *node {
	return typed("array").Set("items", w.shape(unite(append(slices.Clone(form.prefix), form.items)), false))
}
