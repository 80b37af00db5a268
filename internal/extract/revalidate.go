package extract

import (
	"encoding/json"
	"reflect"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// Revalidate looks for a record that passes the task's version in a history that was made under an old one.
//
// It leaves out the records that the old version may have forced (see [task.Change]): those that may have
// been bent to fit a constraint that is now looser, and those that followed a complaint that would no longer
// be made. A job that had succeeded keeps its own record or gets none. A rejected job gets the earliest of
// its replies that passes and was not forced.
func Revalidate(t task.Task, doc task.Document, h History, old *task.Version) (End, bool) {
	if !task.SameQuestion(old, t.Version) {
		return End{}, false // an old value could pass, and mean something else
	}
	// A parked batch gives the record that its replies hold, and starts no call.
	now := newJob(t, doc, h, Conditions{Batch: BatchParked})
	then := now
	then.Version = old.WithNoRepair(t.Version.NoRepair) // the setting for repairs forces no value
	then.history.Attempts, now.history.Attempts = Restore(then.Task, then.doc, h.Attempts), Restore(t, now.doc, h.Attempts)

	if now.combinesReadings() && h.Record != nil {
		if merged, _ := then.storedRecord(); !sameJSON(merged.Record, h.Record) {
			return End{}, false // it is not known which of the replies the record was made from
		}
	}
	change := task.Change{Old: old, New: t.Version}
	now.history.Attempts = withoutForced(change, then, now)
	if change.RelaxesAnything() {
		// A record from a cache or an earlier round does not show what its model was told.
		now.history.Events = lists.Filter(h.Events, func(e Event) bool { return e.Result != Hit })
	}

	// A record that the checker has not objected to is preferred. If there is none, the checker is given one again.
	if t.Version.Verify {
		if end, ok := now.storedRecord(); ok {
			return end, true
		}
	}
	now.history.Events = lists.Filter(now.history.Events, func(e Event) bool { return e.Kind != VerifyEvent })
	return now.storedRecord()
}

// storedRecord returns the first record in the job's history that nobody objected to.
// There is none once a reviewer has refused one: an earlier reply must not get round that.
func (j *job) storedRecord() (End, bool) {
	if slices.ContainsFunc(j.history.Events, func(e Event) bool { return e.Kind == ReviewEvent && e.Result == Denied }) {
		return End{}, false
	}
	var (
		end End
		ok  bool
	)
	if j.combinesReadings() {
		end, ok = succeeded(j.recordFromModels())
	} else {
		end, ok = firstAccepted(withObjections(j.history))
	}
	if !ok {
		end, ok = j.reusedRecord()
	}
	if own := j.history.Record; j.Policy.Readers != nil && own != nil && !sameJSON(end.Record, own) {
		return End{}, false // the same readings have led to another record
	}
	return end, ok && objections(j.history.verdictsOn(end)) == nil
}

func (j *job) combinesReadings() bool { return j.doc.IsSplit() || j.Policy.Readers != nil }

// withoutForced returns the attempts of now, with the replies that must not be reused discarded.
// then and now are the same job under the old and the new version.
func withoutForced(change task.Change, then, now job) []Attempt {
	h := now.history
	// The call that settled the parts chose among the values of the replies that were accepted then, so no other reply can replace them.
	onlyUsedBefore := h.Record != nil || len(h.ofPart(SettlePart)) > 0
	before := withObjections(then.history)

	attempts := slices.Clone(h.Attempts)
	for i, a := range h.Attempts {
		if a.Outcome != Accepted || a.Part == SettlePart {
			continue
		}
		change, doc := change, now.doc
		if a.Part > 0 {
			change, doc = task.Change{Old: change.Old.ForParts, New: change.New.ForParts}, doc.Part(a.Part)
		}
		usedBefore := before[i].Outcome == Accepted && (a.Part > 0 || h.Record == nil || sameJSON(before[i].Record, h.Record))
		if now.Policy.Readers != nil && h.Record != nil {
			if usedBefore = true; then.history.Attempts[i].Outcome != Accepted {
				attempts[i] = then.history.Attempts[i] // the vote was taken without it
				continue
			}
		}
		if onlyUsedBefore && !usedBefore || mayBeForced(change, doc, then.history.Attempts[:i+1], h.Attempts[:i+1], h.Events) {
			attempts[i].discardReply()
		}
	}
	return attempts
}

// mayBeForced reports whether the old version may have forced the record of the last attempt.
// then and now are the same attempts, as the old and the new version judge them.
func mayBeForced(c task.Change, doc task.Document, then, now []Attempt, events []Event) bool {
	last := len(now) - 1
	final, record := then[last], jsonvalue.Decode(now[last].Record)
	if c.SchemaMayHaveForced(record, final.Stage > 0) {
		return true
	}
	// A problem that the final reply still has did not change what the model wrote.
	wasFixed := func(p parse.Problem) bool { return !slices.Contains(final.Problems, p) }
	for i, earlier := range then[:last] {
		if earlier.Reading != final.Reading || earlier.Part != final.Part || earlier.Decline != nil {
			continue
		}
		withdrawn := c.WithdrawnProblems(doc, earlier.ParsedReply, now[i].ParsedReply)
		if slices.ContainsFunc(withdrawn, wasFixed) || c.RuleMayHaveForced(doc, earlier.ParsedReply, record) {
			return true
		}
	}
	return c.DropsChecker() && slices.ContainsFunc(events, func(e Event) bool {
		return e.Kind == VerifyEvent && e.Result == Objected && e.Attempt < final.N
	})
}

func sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(jsonvalue.Decode(a), jsonvalue.Decode(b))
}
