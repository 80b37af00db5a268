package extract

import (
	"encoding/json"
	"slices"

	"winnow/internal/accuracy/vote"
	"winnow/internal/lists"
	"winnow/internal/task"
)

// Voting is what stands behind a record that was made from several readings. Its JSON form is stored.
type Voting struct {
	// Readings has the lead first.
	Readings []vote.Reading `json:"readings"`
	Agreed   vote.Agreement `json:"agreed"`
}

func (j *job) readingsDiffer(ends []End) bool {
	readings := make([]vote.Reading, len(ends))
	for i, end := range ends {
		readings[i].Record = end.Record
	}
	return vote.Differ(readings, j.Version.Schema().Shape())
}

// vote makes the job's outcome from those of its readings, which are in the order of [task.Policy.Readings].
func (j *job) vote(ends []End) Step {
	lead, readings := ends[0], j.describe(ends)
	records := lists.Count(ends, func(e End) bool { return e.Status == Succeeded })
	declines := lists.Count(ends, func(e End) bool { return e.Reason == NotInDocument })
	if records == 0 {
		return lead
	}
	shape := j.Version.Schema().Shape()
	record, from := vote.Combine(readings, shape, func(r json.RawMessage) bool { return j.Version.CheckRecord(j.doc, r).Record != nil })
	if lead.Reason == NotInDocument && records <= declines {
		lead.Candidate = record
		return lead
	}

	end := ends[from]
	if !sameJSON(record, end.Record) {
		end = success(j.Version.CheckRecord(j.doc, record))
	}
	end.Model, end.Fallback, end.attempt = readings[from].Model, lead.Fallback, lead.attempt

	step := j.afterObjection(end, lead)
	if end, ok := succeeded(step); ok {
		end.Voting = &Voting{readings, vote.Count(end.Record, readings, shape)}
		return end
	}
	return step
}

func (j *job) describe(ends []End) []vote.Reading {
	readings := make([]vote.Reading, len(ends))
	for i, n := range j.Policy.Readings()[:len(ends)] {
		r := vote.Reading{Role: RoleOf(n), Model: ends[i].Model, Record: ends[i].Record}
		if r.Model == "" { // it ended with no reply
			r.Model = j.Policy.ForReading(n).Models[0].Name
		}
		readings[i] = r
	}
	return readings
}

// RoleOf is the role of one of [task.Policy.Readings].
func RoleOf(reading int) vote.Role {
	switch reading {
	case task.LeadReading:
		return vote.Lead
	case task.TieBreakReading:
		return vote.TieBreak
	default:
		return vote.Reader
	}
}

// afterObjection returns the combined record, unless the checker or a person has sent a record back. From then
// on the lead alone decides, since the readers are never told and would outvote the correction. It is re-asked as
// if the combined record were its own reply. If it gave no single reply, [job.verifyAndReview] rejects the document.
func (j *job) afterObjection(combined, lead End) Step {
	if lead.attempt == 0 || objections(j.history.Events) == nil {
		return combined
	}
	alone := j.seenBy(task.LeadReading)
	alone.history = j.history
	objected := lastOrZero(lists.Filter(j.history.Events, func(e Event) bool { return e.Attempt == lead.attempt && e.Objections() != nil }))
	if record := json.RawMessage(objected.Input); objected.Input != "" && !sameJSON(record, lead.Record) {
		reply := j.history.Attempts[slices.IndexFunc(j.history.Attempts, func(a Attempt) bool { return a.N == lead.attempt })]
		reply.Reply, reply.Record = objected.Input, record
		alone.history = j.history.With(reply)
	}
	return alone.recordFromModels()
}
