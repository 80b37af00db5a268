package extract

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// Checker is the name under which a task's checker is listed among its tools. No tool can have this name.
const Checker = "(verify)"

// checkerBackoff never gives up, since only the checker can pass or fail a record.
var checkerBackoff = task.Backoff{Initial: 250 * time.Millisecond, Factor: 2, Max: time.Minute, Jitter: true}

// verifyAndReview scores a valid record, and takes it to the checker and then to a person, where the task asks for them.
func (j *job) verifyAndReview(end End) Step {
	asked := end.Voting
	j.addOrigin(&end)
	if j.now.Scorer != nil {
		end.Score = j.now.Scorer.Score(end)
	}
	if g := j.doc.Growth; !j.Version.Verify && len(j.Version.Review) == 0 || g != nil && g.Corrected && g.Asked == nil {
		return end
	}
	verdicts := j.history.verdictsOn(end)
	if problems := objections(verdicts); problems != nil {
		// Only a merged record gets here. Any other is asked for again: see withObjections.
		return rejectRecord(end, InvalidOutput, task.Summarize(problems), problems)
	}

	var step Step
	switch review := lastOf(verdicts, ReviewEvent); {
	case j.Version.Verify && lastOf(verdicts, VerifyEvent).Result != Good:
		step = j.now.callTool(Checker, end.event(VerifyEvent), verdicts, checkerBackoff)
	case review.Result == Approved:
		return end
	case review.Result == Denied:
		return rejectRecord(end, Refused, "refused in review by "+review.personAndReason(), nil)
	case review.Result == Unanswered:
		step = AwaitPerson{review}
	case len(j.Version.Review) == 0:
		return end
	default:
		review = end.event(ReviewEvent)
		if review.Prompt = j.reviewReason(&end, asked); review.Prompt == "" {
			return end
		}
		review.Voting = end.Voting
		step = AwaitPerson{review}
	}
	return cmp.Or(j.now.halt(), step)
}

// IsFinal reports whether a record from [Revalidate] needs nothing more from the checker or a person.
func IsFinal(t task.Task, doc task.Document, end End, h History) bool {
	j := job{Task: t, doc: doc, history: h}
	_, ok := succeeded(j.verifyAndReview(end))
	return ok
}

// event returns an event that puts the record to the checker or to a person.
func (end End) event(kind EventKind) Event {
	return Event{Kind: kind, Attempt: end.attempt, Input: string(end.Record)}
}

func rejectRecord(record End, reason Reason, message string, problems []parse.Problem) End {
	end := Reject(reason, message)
	end.Model, end.Candidate, end.Problems = record.Model, record.Record, problems
	return end
}

// verdictsOn lists the events in which a record was put to the checker or to a person.
func (h History) verdictsOn(end End) []Event {
	return lists.Filter(h.Events, func(e Event) bool {
		return (e.Kind == VerifyEvent || e.Kind == ReviewEvent) && e.Attempt == end.attempt &&
			jsonvalue.Equal(json.RawMessage(e.Input), end.Record)
	})
}

func objections(verdicts []Event) (problems []parse.Problem) {
	for _, e := range verdicts {
		problems = append(problems, e.Objections()...)
	}
	return problems
}

// Objections returns the problems with which the checker or a person has sent a record back, or nil.
func (e Event) Objections() (problems []parse.Problem) {
	switch {
	case e.Kind == VerifyEvent && e.Result == Objected:
		_ = json.Unmarshal([]byte(e.Output), &problems) // [EncodeObjections] wrote it
	case e.Kind == ReviewEvent && e.Result == Replied:
		problems = []parse.Problem{{Kind: task.BrokenRule, Message: "a reviewer says: " + e.Output}}
	}
	return problems
}

// EncodeObjections returns the [Event.Output] of a call in which the checker has found problems.
func EncodeObjections(problems []parse.Problem) string {
	text, _ := json.Marshal(problems) // plain structs always encode
	return string(text)
}

// withObjections returns a history's attempts, with each record that the checker or a person has sent
// back turned into a reply that broke a rule. Such a reply then leads to a re-ask like any other.
func withObjections(h History) []Attempt {
	if len(h.Events) == 0 {
		return h.Attempts
	}
	attempts := slices.Clone(h.Attempts)
	for i := range attempts {
		a := &attempts[i]
		if a.Outcome != Accepted {
			continue
		}
		verdicts := h.verdictsOn(End{Record: a.Record, attempt: a.N})
		if problems := objections(verdicts); problems != nil {
			a.Outcome, a.ParsedReply = BrokenRule, task.ParsedReply{Repairs: a.Repairs, Problems: problems, Candidate: a.Record, IsPatched: a.IsPatched}
			a.Error, a.objected, a.sentBack = a.Summary(), true, lastOf(verdicts, ReviewEvent).Result == Replied
		}
	}
	return attempts
}
