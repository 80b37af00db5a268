package parse

import (
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
	"winnow/internal/texts"
)

const (
	bothAnswers = `found both a record and not_in_document. If the document gives every required value, send the record and set "not_in_document" to null; ` +
		`a value that may be null or left out is no reason to fill it in. Otherwise set "record" to null`
	neitherAnswer = `expected the record, or "not_in_document" with the missing field and the reason, found neither`

	maxDeclineText = 1000
)

// envelope is an object taken apart into the envelope's members, either of which may be nil, and the rest.
type envelope struct {
	record, decline *node
	details         []*node // "field" and "reason", where they stand beside not_in_document instead of in it
	rest            []*node
}

// hasPlainDecline reports whether not_in_document holds something other than null or the object that was asked for.
func (e envelope) hasPlainDecline() bool {
	return e.decline != nil && e.decline.Kind != object && e.decline.Kind != null
}

// split reports false for a value that has neither of the envelope's members.
func (r *reader) split(n *node) (e envelope, ok bool) {
	e.record = n.Get(schema.RecordKey)
	if i := slices.IndexFunc(n.Children, isDeclineMember); i >= 0 {
		e.decline = n.Children[i]
	} else if e.record == nil {
		return e, false
	}
	for _, member := range n.Children {
		switch {
		case member == e.record || member == e.decline:
		case e.hasPlainDecline() && (member.Key == "field" || member.Key == "reason") && !r.fields().Declares(member.Key):
			e.details = append(e.details, member)
		default:
			e.rest = append(e.rest, member)
		}
	}
	return e, true
}

// openEnvelope reads {"record": ..., "not_in_document": ...} and the looser forms that models make of it.
func (r *reader) openEnvelope(n *node, from origin, layers int) (answer, bool) {
	e, ok := r.split(n)
	if !ok {
		return answer{}, false
	}
	// The schema itself may have fields with these names.
	ownsRecord := e.record == nil || r.schema.Shape().Declares(e.record.Key)
	ownsDecline := e.decline == nil || r.schema.Shape().Declares(e.decline.Key)
	onlyIncidental := !slices.ContainsFunc(e.rest, func(member *node) bool { return !isIncidental(member) })
	switch {
	case ownsRecord && ownsDecline && (len(e.rest) > 0 || layers > 0 || e.hasPlainDecline()):
		return answer{}, false
	case ownsRecord && ownsDecline:
		// Either reading is possible. The one that the model was asked for comes first.
		copied := n.Map(func(*node) {}) // Fitting changes a value, so each reading needs its own.
		first, second := r.fitAndValidate(copied, from), r.recordOrDecline(e, from, layers)
		if r.opts.Wire {
			first, second = second, first
		}
		if !first.valid() && second.valid() {
			return second, true
		}
		return first, true
	case len(e.rest) == 0:
		return r.recordOrDecline(e, from, layers), true
	case e.decline == nil && (!r.opts.Wire || !onlyIncidental):
		return answer{}, false // perhaps a wrapper
	case ownsRecord || e.record.Kind == null:
		// The record's fields stand beside not_in_document.
		if ownsRecord && e.record != nil {
			e.rest = append(e.rest, e.record)
		}
		e.record = &node{Kind: object, Children: e.rest, Info: nodeInfo{at: n.Info.at}}
	case !onlyIncidental:
		return answer{violations: []schema.Violation{{Message: `expected nothing beside "record" and "not_in_document", found ` + excerpt(e.rest[0].Key)}}}, true
	}
	from.repairs |= wrapper
	return r.recordOrDecline(e, from, layers), true
}

func isDeclineMember(member *node) bool {
	key := member.Key
	return key == schema.DeclineKey || len(key) >= len("notindocument") && len(key) <= len(schema.DeclineKey) && key[0]|0x20 == 'n' && fold(key) == "notindocument"
}

// recordOrDecline decides between the two members of an envelope.
func (r *reader) recordOrDecline(e envelope, from origin, layers int) answer {
	for _, member := range []*node{e.record, e.decline} {
		if member != nil && member.Info.flaw == twoValues {
			return answer{syntaxErrors: []syntaxError{{at: member.Info.at, path: member.Key, message: flawMessages[twoValues], needsDocument: true}}}
		}
	}
	decline := r.readDecline(e.decline, e.details)
	a := answer{repairs: from.repairs, violations: []schema.Violation{{Message: neitherAnswer}}}
	if e.record != nil && e.record.Kind != null {
		inner := withoutKey(e.record)
		var ok bool
		if a, ok = r.interpret(inner, from, layers+1); !ok {
			a = r.fitAndValidate(inner, from)
		}
	}
	isEmpty := len(a.record.List()) == 0 && a.decline == nil
	switch a.trivial = false; {
	case decline == nil:
	case a.valid() && a.decline == nil && !isEmpty:
		a.violations = []schema.Violation{{Message: bothAnswers}}
	default:
		a = answer{decline: decline, repairs: from.repairs}
		a.onlyPlaceholders = placeholder.MatchString(decline.Field) && placeholder.MatchString(decline.Reason)
	}
	return a
}

// readDecline returns what not_in_document says, or nil if it says nothing.
func (r *reader) readDecline(n *node, details []*node) *Decline {
	if n == nil {
		return nil
	}
	var fields, reasons []string
	var gather func(n *node, role string)
	gather = func(n *node, role string) {
		said := strings.TrimSpace(n.Text)
		switch {
		case n.Kind == object:
			keyedByField := !n.Has("field")
			for _, member := range n.Children {
				if _, isField := r.speller.key(r.fields(), member.Key); isField && keyedByField && member.Key != "reason" && member.Kind == text {
					fields = append(fields, member.Key) // {"weight_kg": "not listed"}
				}
				gather(member, strings.ToLower(member.Key))
			}
		case n.Kind == array:
			for _, item := range n.Children {
				gather(item, role)
			}
		case n.Kind != text && n.Kind != bare, slices.Contains([]string{"", "null", "none", "n/a", "false"}, strings.ToLower(said)):
		case strings.Contains(role, "field") || role == "" && r.namesField(said):
			fields = append(fields, said)
		default:
			reasons = append(reasons, said)
		}
	}
	gather(n, "")
	if len(fields)+len(reasons) == 0 && n.Kind != jsonvalue.True {
		return nil
	}
	for _, detail := range details {
		gather(detail, detail.Key)
	}
	return &Decline{Field: storable(strings.Join(fields, ", ")), Reason: storable(strings.Join(reasons, "; "))}
}

// storable shortens a model's text and makes it valid for a Postgres text column.
func storable(s string) string {
	s = texts.TruncateBytes(s, maxDeclineText, "…")
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
