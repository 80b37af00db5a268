package extract

import (
	"encoding/json"
	"slices"

	"winnow/internal/task"
	"winnow/internal/task/split"
)

// Each part of a split document is a job in small, with the task's policy and a
// looser schema. So is the call that settles what the parts dispute.

// DocumentMessage returns the message in which a call showed a document, or "" if its tail holds all that it showed.
func DocumentMessage(v *task.Version, doc task.Document, call Call) (string, error) {
	if call.OmitsDocument || call.Part == TieBreakPart {
		return "", nil
	}
	if doc = v.Divide(doc); doc.HasPart(call.Part) {
		doc = doc.Part(call.Part)
	}
	return v.Render(doc)
}

// combine makes one record of the records of a job's readings. Where parts give
// different values, it needs one more reading first, the tie-break.
func combine(t task.Task, doc task.Document, records []End, h History, now Conditions) Step {
	if !doc.IsSplit() {
		return records[0]
	}
	model, byPart := records[len(records)-1].Model, groupByPart(h.Attempts)
	merged := merge(t.Version, doc, byPart, nil)
	if merged.Disputes != nil {
		chosen, step := advance(t, []reading{tieBreak(t, doc, merged, byPart[TieBreakPart])}, h, now)
		if step != nil {
			return step
		}
		merged, records = merge(t.Version, doc, byPart, chosen[0].Record), append(records, chosen...)
	}
	end := conclude(t.Version, doc, merged)
	end.Model = model
	end.Fallback = end.Status == Succeeded && slices.ContainsFunc(records, func(r End) bool { return r.Fallback })
	return end
}

func groupByPart(attempts []Attempt) map[int][]Attempt {
	byPart := map[int][]Attempt{}
	for _, a := range attempts {
		byPart[a.Part] = append(byPart[a.Part], a)
	}
	return byPart
}

// nameReject says in a reject which reading it came from. It leaves any other step as it is.
func nameReject(step Step, name string) Step {
	end, ok := step.(End)
	if !ok || end.Status != Rejected {
		return step
	}
	// To take a decline as "nothing here" could lose the items of a list unseen.
	if end.Reason == NotInDocument {
		end.Reason = InvalidOutput
	}
	end.Error, end.Candidate = name+": "+end.Error, nil
	return end
}

// merge joins the parts' records. It gives nothing while one is missing.
func merge(v *task.Version, doc task.Document, byPart map[int][]Attempt, tieBreak json.RawMessage) split.Merged {
	var records []json.RawMessage
	for n := 1; doc.HasPart(n); n++ {
		end, ok := accepted(byPart[n])
		if !ok {
			return split.Merged{}
		}
		records = append(records, end.Record)
	}
	return v.Merge(doc, records, tieBreak)
}

// conclude holds a merged record against the whole schema, the rules and the whole document.
func conclude(v *task.Version, doc task.Document, merged split.Merged) End {
	if merged.Gaps != nil {
		end := End{Status: Rejected, Reason: NotInDocument, Candidate: merged.Record}
		end.Problems = task.MissingValues(merged)
		end.Error = task.Summarize(end.Problems)
		return end
	}
	reading := v.CheckRecord(doc, merged.Record)
	if reading.Record == nil {
		return End{
			Status: Rejected, Reason: InvalidOutput, Error: "the parts' records, merged: " + reading.Summary(),
			Problems: reading.Problems, Candidate: merged.Record,
		}
	}
	return End{Status: Succeeded, Record: reading.Record, Evidence: reading.Evidence}
}
