package parse

import (
	"regexp"
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

// maxWrappers bounds the layers around a record. A tool call in a list has four.
const maxWrappers = 6

// answer is a value in a reply that looks like the record or like a decline, with the result of reading it.
type answer struct {
	at      int
	record  *node // nil if it is broken or a decline
	value   any
	decline *Decline
	repairs repairs

	syntaxErrors []syntaxError
	violations   []schema.Violation
	more         int // how many problems are not listed

	broken           bool // it could not be parsed
	onlyPlaceholders bool // it only shows the format, as {"sku": "..."} does
	trivial          bool // it is empty or like the citation [1], so it may be part of a sentence
	inSentence       bool // it is trivial, and has prose on its line
}

func (a *answer) valid() bool { return len(a.syntaxErrors) == 0 && len(a.violations) == 0 }

// interpret takes any envelope and wrappers off a value, and reads what is inside as an answer.
// It reports false for a value that is about something else.
func (r *reader) interpret(n *node, from origin, layers int) (answer, bool) {
	if layers > maxWrappers {
		return answer{}, false
	}
	if a, ok := r.openEnvelope(n, from, layers); ok {
		return a, true
	}
	if r.echoesSchema(n) {
		r.outerRepairs |= schemaEcho
		return answer{}, false
	}
	if inner, from, ok := r.unwrap(n, from); ok && !r.opts.NoRepair {
		if a, ok := r.interpret(inner, from, layers+1); ok && (!a.trivial || inner.Kind == array) {
			a.trivial = false
			return a, true
		}
	}
	if !r.looksLikeRecord(n) {
		return answer{}, false
	}
	return r.fitAndValidate(n, from), true
}

// fitAndValidate fits a value to the schema and validates it.
func (r *reader) fitAndValidate(n *node, from origin) answer {
	a := answer{onlyPlaceholders: hasOnlyPlaceholders(n), trivial: isTrivial(n)}
	foreign := n.Kind == object && !r.looksLikeRecord(n)
	f := fitter{reader: r, origin: from}
	f.fit(n, r.schema.Shape())
	a.record, a.value, a.repairs, a.syntaxErrors = n, n.Value(), f.repairs, f.syntaxErrors
	if a.more = f.moreErrors; a.more > 0 {
		return a
	}
	a.violations, a.more = r.schema.Validate(a.value, maxProblems)
	a.violations = slices.DeleteFunc(a.violations, func(v schema.Violation) bool {
		return slices.ContainsFunc(a.syntaxErrors, func(f syntaxError) bool { return f.path == v.Path })
	})
	switch {
	case !a.valid():
	case r.echoesSchema(n):
		a.violations = []schema.Violation{{Message: echoedSchema}}
	case foreign:
		a.violations = []schema.Violation{{Message: "expected the schema's fields, found an object with none of them"}}
	case !n.IsContainer():
		a.violations = []schema.Violation{{Message: "expected the record as an object or an array, found " + excerpt(n.Text)}}
	}
	return a
}

// fields is the shape whose property names show that a value is meant as the record.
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

// looksLikeRecord reports whether a value is meant as the record, whether or not it is valid.
func (r *reader) looksLikeRecord(n *node) bool {
	shape := r.schema.Shape()
	switch {
	case n.Kind == object && len(n.Children) == 0:
		return shape.Allows(schema.Object)
	case n.Kind == object:
		return r.fields().Allows(schema.Object) && r.fields().IsMap() || slices.ContainsFunc(n.Children, func(member *node) bool {
			_, ok := r.speller.key(r.fields(), member.Key)
			return ok
		})
	case n.Kind != array:
		return false
	case !shape.Allows(schema.Array):
		return slices.ContainsFunc(n.Children, func(item *node) bool { return item.Kind == object && len(item.Children) > 0 && r.looksLikeRecord(item) })
	default:
		return len(n.Children) == 0 || slices.ContainsFunc(n.Children, r.mayBeItem)
	}
}

func (r *reader) mayBeItem(item *node) bool {
	shape := r.schema.Shape().Item(0)
	switch item.Kind {
	case object:
		return shape.Allows(schema.Object) && (len(item.Children) == 0 || !r.schema.IsArray() || r.looksLikeRecord(item))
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

func isTrivial(n *node) bool {
	citation := n.Kind == array && len(n.Children) == 1 && n.Children[0].Kind == number && n.Children[0].Text == leadingDigits(n.Children[0].Text)
	return citation || len(n.Children) == 0
}

var placeholder = regexp.MustCompile(`^(?:\.{3}|…|_{2,}|<[^<>]*>|str|string|number|int|integer|float|bool|boolean)$`)

// hasOnlyPlaceholders reports whether a value only shows the format, as {"sku": "...", "quantity": <int>} does.
func hasOnlyPlaceholders(n *node) bool {
	if n.Kind == text || n.Kind == bare {
		return len(n.Text) < nearProse && placeholder.MatchString(n.Text)
	}
	if n.Kind == object && n.Key != "" && isSubschema(n) {
		return true
	}
	return len(n.Children) > 0 && !slices.ContainsFunc(n.Children, func(child *node) bool { return !hasOnlyPlaceholders(child) })
}
