package extract

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// Checker is the name under which a task's checker stands among its tools. No tool can have it.
const Checker = "(verify)"

// checkerBackoff never gives up, since only the checker can pass or fail a record.
var checkerBackoff = task.Backoff{Initial: 250 * time.Millisecond, Factor: 2, Max: time.Minute, Jitter: true}

// verifyAndReview takes a valid record past the checker and then past a person, where the task asks for them.
func verifyAndReview(t task.Task, doc task.Document, end End, h History, now Conditions) Step {
	if !t.Version.Verify && len(t.Version.Review) == 0 {
		return end
	}
	verdicts := h.verdictsOn(end)
	if problems := objections(verdicts); problems != nil {
		// Only a merged record gets here: no single reply can be asked for again.
		return rejectRecord(end, InvalidOutput, task.Summarize(problems), problems)
	}

	var step Step
	switch review := lastOf(verdicts, ReviewEvent); {
	case t.Version.Verify && lastOf(verdicts, VerifyEvent).Result != Good:
		step = now.invoke(Checker, end.event(VerifyEvent), verdicts, checkerBackoff)
	case review.Result == Approved:
		return end
	case review.Result == Denied:
		return rejectRecord(end, Refused, strings.TrimSuffix("refused in review by "+review.By+": "+review.Output, ": "), nil)
	case review.Result == Unanswered:
		step = AwaitPerson{review}
	default:
		review = end.event(ReviewEvent)
		if review.Prompt = t.Version.ReviewReason(doc, end.Record); review.Prompt == "" {
			return end
		}
		step = AwaitPerson{review}
	}
	if halt := now.halt(); halt != nil {
		return halt
	}
	return step
}

// IsFinal reports whether a recovered record needs no further word from the checker or a person.
func IsFinal(t task.Task, doc task.Document, end End, h History) bool {
	final, _ := verifyAndReview(t, doc, end, h, Conditions{}).(End)
	return final.Status == Succeeded
}

func (end End) event(kind EventKind) Event {
	return Event{Kind: kind, Attempt: end.attempt, Input: string(end.Record)}
}

func rejectRecord(record End, reason Reason, message string, problems []parse.Problem) End {
	end := Reject(reason, message)
	end.Model, end.Candidate, end.Problems = record.Model, record.Record, problems
	return end
}

// verdictsOn lists what the checker and people have been asked about a record.
func (h History) verdictsOn(end End) []Event {
	return filter(h.Events, func(e Event) bool {
		return (e.Kind == VerifyEvent || e.Kind == ReviewEvent) && e.Attempt == end.attempt &&
			jsonvalue.Equal(json.RawMessage(e.Input), end.Record)
	})
}

func (h History) turnedDown(end End) bool {
	verdicts := h.verdictsOn(end)
	return objections(verdicts) != nil || lastOf(verdicts, ReviewEvent).Result == Denied
}

// objections lists the problems that verdicts have found in a record.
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

// EncodeObjections is the Output of a checker's call that has found problems.
func EncodeObjections(problems []parse.Problem) string {
	text, _ := json.Marshal(problems) // plain structs always encode
	return string(text)
}

// withObjections makes a record that was sent back a reply that broke a rule, to be asked for again like any other.
func withObjections(attempts []Attempt, events []Event) []Attempt {
	if len(events) == 0 {
		return attempts
	}
	attempts = slices.Clone(attempts)
	for i := range attempts {
		a := &attempts[i]
		if a.Outcome != Accepted {
			continue
		}
		verdicts := History{Events: events}.verdictsOn(End{Record: a.Record, attempt: a.N})
		if problems := objections(verdicts); problems != nil {
			a.Outcome, a.ParsedReply = BrokenRule, task.ParsedReply{Repairs: a.Repairs, Problems: problems, Candidate: a.Record}
			a.Error, a.sentBack = a.Summary(), lastOf(verdicts, ReviewEvent).Result == Replied
		}
	}
	return attempts
}
