package parse

import (
	"regexp"
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

// maxWrappers bounds the layers around a record. A tool call in a list has four.
const maxWrappers = 6

// answer is a value in a reply that claims to be the record, or to decline, and what came of reading it.
type answer struct {
	at      int
	record  *node // nil if it is broken or declines
	value   any
	decline *Decline
	repairs repairs

	faults     []fault
	violations []schema.Violation
	more       int // problems past the limit

	broken   bool // it could not be parsed
	template bool // it has blanks in place of values
	slight   bool // it is empty or like a citation, and so may be part of a sentence
	aside    bool // it is slight, and is
}

func (a *answer) sound() bool { return len(a.faults) == 0 && len(a.violations) == 0 }

// interpret reads a value as an answer. It reports false for one that is about something else.
func (r *reader) interpret(n *node, from origin, layers int) (answer, bool) {
	if layers > maxWrappers {
		return answer{}, false
	}
	if a, ok := r.openEnvelope(n, from, layers); ok {
		return a, true
	}
	if r.echoesSchema(n) {
		r.around |= schemaEcho
		return answer{}, false
	}
	if inner, from, ok := r.unwrap(n, from); ok && !r.opts.NoRepair {
		if a, claims := r.interpret(inner, from, layers+1); claims && (!a.slight || inner.Kind == array) {
			a.slight = false
			return a, true
		}
	}
	if !r.claims(n) {
		return answer{}, false
	}
	return r.judge(n, from), true
}

// judge fits a value to the schema and validates it.
func (r *reader) judge(n *node, from origin) answer {
	a := answer{template: isTemplate(n), slight: isSlight(n)}
	foreign := n.Kind == object && !r.claims(n)
	f := fitter{reader: r, origin: from}
	f.fit(n, r.schema.Shape())
	a.record, a.value, a.repairs, a.faults = n, n.Value(), f.repairs, f.faults
	if a.more = f.unseen; a.more > 0 {
		return a
	}
	a.violations, a.more = r.schema.Validate(a.value, maxProblems)
	a.violations = slices.DeleteFunc(a.violations, func(v schema.Violation) bool {
		return slices.ContainsFunc(a.faults, func(f fault) bool { return f.path == v.Path })
	})
	switch {
	case !a.sound():
	case r.echoesSchema(n):
		a.violations = []schema.Violation{{Message: echoedSchema}}
	case foreign:
		a.violations = []schema.Violation{{Message: "expected the schema's fields, found an object with none of them"}}
	case !n.IsContainer():
		a.violations = []schema.Violation{{Message: "expected the record as an object or an array, found " + excerpt(n.Text)}}
	}
	return a
}

// fields is the shape whose property names mark a value as an attempt at the record.
func (r *reader) fields() *schema.Shape {
	if r.schema.IsArray() {
		return r.schema.Shape().Item(0)
	}
	return r.schema.Shape()
}

func (r *reader) namesField(key string) bool {
	key = strings.Trim(key, ` "'`)
	_, ok := r.speller.key(r.fields(), key)
	return ok || key == schema.RecordKey || key == schema.DeclineKey
}

// claims reports whether a value is an attempt at the record, good or bad.
func (r *reader) claims(n *node) bool {
	shape := r.schema.Shape()
	switch {
	case n.Kind == object && len(n.Children) == 0:
		return shape.Allows(schema.Object)
	case n.Kind == object:
		return r.fields().Allows(schema.Object) && isMap(r.fields()) || slices.ContainsFunc(n.Children, func(member *node) bool {
			_, ok := r.speller.key(r.fields(), member.Key)
			return ok
		})
	case n.Kind != array:
		return false
	case !shape.Allows(schema.Array):
		return slices.ContainsFunc(n.Children, func(item *node) bool { return item.Kind == object && len(item.Children) > 0 && r.claims(item) })
	default:
		return len(n.Children) == 0 || slices.ContainsFunc(n.Children, func(item *node) bool { return r.mayBeItem(item) })
	}
}

func (r *reader) mayBeItem(item *node) bool {
	shape := r.schema.Shape().Item(0)
	switch item.Kind {
	case object:
		return shape.Allows(schema.Object) && (len(item.Children) == 0 || !r.schema.IsArray() || r.claims(item))
	case array:
		return shape.Allows(schema.Array)
	case bare: // as in [see above]
		_, isChoice := r.speller.choice(shape, item.Text)
		return isChoice || leadingDigits(item.Text) != "" && shape.Allows(schema.Integer|schema.Number)
	case null:
		return shape.Allows(schema.Null)
	default:
		return shape.Allows(schema.String | schema.Integer | schema.Number | schema.Boolean)
	}
}

func isSlight(n *node) bool {
	citation := n.Kind == array && len(n.Children) == 1 && n.Children[0].Kind == number && n.Children[0].Text == leadingDigits(n.Children[0].Text)
	return citation || len(n.Children) == 0
}

var blank = regexp.MustCompile(`^(?:\.{3}|…|_{2,}|<[^<>]*>|str|string|number|int|integer|float|bool|boolean)$`)

// isTemplate reports whether a value only shows the format, as {"sku": "...", "quantity": <int>} does.
func isTemplate(n *node) bool {
	if n.Kind == text || n.Kind == bare {
		return len(n.Text) < nearProse && blank.MatchString(n.Text)
	}
	if n.Kind == object && n.Key != "" && isSubschema(n) {
		return true
	}
	return len(n.Children) > 0 && !slices.ContainsFunc(n.Children, func(child *node) bool { return !isTemplate(child) })
}
