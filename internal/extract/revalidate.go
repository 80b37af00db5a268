package extract

import (
	"encoding/json"
	"reflect"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// Revalidate looks for a record in a history that was made under the version was. It leaves out the
// records that was may have forced: those bent to fit a constraint that has since been loosened, and those given
// after a complaint that would no longer be made. A job that had succeeded keeps its own record or
// gets none. A reject gets the earliest of its replies that passes and was not forced.
func Revalidate(t task.Task, doc task.Document, h History, was *task.Version) (End, bool) {
	if !task.SameQuestion(was, t.Version) {
		return End{}, false // an old value could pass, and mean something else
	}
	doc = t.Version.Divide(doc)
	before, then := task.Task{Version: was.WithNoRepair(t.Version.NoRepair), Policy: t.Policy}, h
	then.Attempts, h.Attempts = Restore(before, doc, h.Attempts), Restore(t, doc, h.Attempts)
	merged, _ := recordIn(before, doc, then)
	if doc.IsSplit() && h.Record != nil && !sameJSON(merged.Record, h.Record) {
		return End{}, false // it is not known which of the replies the record was made from
	}
	// The choices of a settling call name the values of the replies that were taken then.
	onlyOwn := h.Record != nil || slices.ContainsFunc(h.Attempts, func(a Attempt) bool { return a.Part == TieBreakPart })
	judged := withObjections(then.Attempts, h.Events)

	attempts := slices.Clone(h.Attempts)
	for i, a := range h.Attempts {
		if a.Outcome != Accepted || a.Part == TieBreakPart {
			continue
		}
		change, text := task.Change{Old: was, New: t.Version}, doc
		if a.Part > 0 {
			change, text = task.Change{Old: was.ForParts, New: t.Version.ForParts}, doc.Part(a.Part)
		}
		own := judged[i].Outcome == Accepted && (a.Part > 0 || h.Record == nil || sameJSON(judged[i].Record, h.Record))
		if onlyOwn && !own || forced(change, text, then.Attempts[:i+1], h.Attempts[:i+1], h.Events) {
			attempts[i].Outcome, attempts[i].ParsedReply = Interrupted, task.ParsedReply{}
		}
	}
	h.Attempts = attempts
	if (task.Change{Old: was, New: t.Version}).RelaxesAnything() {
		// A record from a cache or an earlier round does not show what its model was told.
		h.Events = filter(h.Events, func(e Event) bool { return e.Result != Hit })
	}
	return recoverFrom(t, doc, h)
}

func sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(jsonvalue.Decode(a), jsonvalue.Decode(b))
}

// forced judges the last of some attempts, which are given as each version reads them.
func forced(c task.Change, doc task.Document, then, now []Attempt, events []Event) bool {
	last := len(now) - 1
	final, record := then[last], jsonvalue.Decode(now[last].Record)
	if c.SchemaMayHaveForced(record, final.Stage > 0) {
		return true
	}
	for i, earlier := range then[:last] {
		if earlier.Part != final.Part || earlier.Decline != nil {
			continue
		}
		// A complaint that the final reply still earned has not moved the model.
		heeded := func(p parse.Problem) bool { return !slices.Contains(final.Problems, p) }
		if slices.ContainsFunc(c.WithdrawnProblems(doc, earlier.ParsedReply, now[i].ParsedReply), heeded) || c.RuleMayHaveForced(doc, earlier.ParsedReply, record) {
			return true
		}
	}
	return c.DropsChecker() && slices.ContainsFunc(events, func(e Event) bool {
		return e.Kind == VerifyEvent && e.Result == Objected && e.Attempt < final.N
	})
}
