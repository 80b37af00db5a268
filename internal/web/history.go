package web

import (
	"encoding/json"
	"slices"
	"time"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/task/schema"
)

// historyStep is one thing that a person has done to a job.
type historyStep struct {
	By string
	At time.Time
	// Did follows her name, to make a sentence.
	Did string
	// Words are her reply or her reason, and Note is what she left for her colleagues.
	Words, Note string
	Changes     differences
	isAnswer    bool
}

// historyOf lists what people have done to a job, and the fields that it has gained or lost, oldest first.
// The schema, which may be nil, gives the labels.
func historyOf(story *app.Story, s *schema.Schema) (steps []historyStep) {
	editedAt := map[int64]bool{}
	for _, e := range story.Events {
		if e.By == "" || e.EndedAt == nil {
			continue
		}
		step := historyStep{By: e.By, At: *e.EndedAt, Did: answerInWords(e), Note: e.Note, isAnswer: true}
		switch {
		case e.Result != extract.Edited:
			step.Words = e.Output
		case e.Kind == extract.ReviewEvent:
			step.Changes, editedAt[step.At.UnixMicro()] = differencesOf(s, json.RawMessage(e.Input), json.RawMessage(e.Output)), true
		default:
			step.Changes = differencesOf(nil, json.RawMessage(e.Input), json.RawMessage(e.Output))
		}
		steps = append(steps, step)
	}
	for _, v := range story.Verdicts {
		steps = append(steps, historyStep{By: v.By, At: v.At, Did: "judged the record " + string(v.Verdict)})
	}
	for _, c := range story.Corrections {
		step := historyStep{By: c.By, At: c.At, Did: "corrected the record"}
		if c.PreviousRecord != nil {
			step.Changes = differencesOf(s, c.PreviousRecord, c.Record)
		}
		if !editedAt[c.At.UnixMicro()] { // an edit in review is an answer and a correction at once
			steps = append(steps, step)
		}
	}
	for _, g := range story.Growths {
		steps = append(steps, historyStep{By: "Winnow", At: g.At, Did: "took the record to a new version of the task", Words: g.Summary()})
	}
	slices.SortStableFunc(steps, func(a, b historyStep) int { return a.At.Compare(b.At) })
	return steps
}

func answerInWords(e app.Event) string {
	subject := "the action “" + e.Name + "”"
	switch e.Kind {
	case extract.ReviewEvent:
		subject = "the record"
	case extract.ResendEvent:
		subject = "sending the document again"
	case extract.InterruptionEvent:
		subject = "running “" + e.Name + "” again"
	case extract.QuestionEvent:
		subject = "to answer the model's question"
	default:
	}
	switch e.Result {
	case extract.Approved:
		return "approved " + subject
	case extract.Edited:
		return "approved " + subject + " with changes"
	case extract.Replied:
		return "replied to the model"
	default:
		return "refused " + subject
	}
}
