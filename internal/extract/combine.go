package extract

import (
	"encoding/json"
	"slices"

	"winnow/internal/task"
	"winnow/internal/task/split"
)

// combine makes one record of the records of a job's readings. Where the parts of a
// document give different values, it needs one more reading first, to settle them.
func (j *job) combine(records []End) Step {
	if !j.doc.IsSplit() {
		return records[0]
	}
	model := records[len(records)-1].Model
	merged := j.mergeParts(nil)
	if merged.Disputes != nil {
		choices, step := j.advance([]reading{j.settleReading(merged)})
		if step != nil {
			return step
		}
		merged, records = j.mergeParts(choices[0].Record), append(records, choices...)
	}
	end := j.checkMerged(merged)
	end.Model = model
	end.Fallback = end.Status == Succeeded && slices.ContainsFunc(records, func(r End) bool { return r.Fallback })
	return end
}

// mergeParts joins the parts' records, using the choices that settle them, if there are any.
// It returns the zero value while a part has no record.
func (j *job) mergeParts(choices json.RawMessage) split.Merged {
	var records []json.RawMessage
	byPart := j.ownHistory().byPart()
	for n := 1; j.doc.HasPart(n); n++ {
		end, ok := firstAccepted(byPart[n])
		if !ok {
			return split.Merged{}
		}
		records = append(records, end.Record)
	}
	return j.Version.Merge(j.doc, records, choices)
}

// checkMerged checks a merged record against the whole schema, the rules and the whole document.
func (j *job) checkMerged(merged split.Merged) End {
	record := End{Record: merged.Record}
	if open := task.OpenQuestions(merged); open != nil {
		return rejectRecord(record, InvalidOutput, "the parts' records cannot be merged: "+task.Summarize(open), open)
	}
	if missing := task.MissingValues(merged); missing != nil {
		return rejectRecord(record, NotInDocument, task.Summarize(missing), missing)
	}
	checked := j.Version.CheckRecord(j.doc, merged.Record)
	if checked.Record == nil {
		return rejectRecord(record, InvalidOutput, "the parts' records, merged: "+checked.Summary(), checked.Problems)
	}
	return success(checked)
}
