package web

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"winnow/internal/app"
	"winnow/internal/extract"
)

const waitingTab = "waiting"

// questionView is what a job waits for, with what the visitor has typed so far.
type questionView struct {
	app.Question
	questionWords
	Typed typedWords
}

// typedWords are what a question's three boxes hold.
type typedWords struct{ Note, Reply, Reason string }

func typedIn(posted url.Values) typedWords {
	return typedWords{Note: posted.Get("note"), Reply: posted.Get("reply"), Reason: posted.Get("reason")}
}

// questionWords put a kind of question to somebody who does not know how Winnow works.
type questionWords struct {
	Title string
	// Explanation takes the place of the stored prompt, unless it is empty.
	Explanation string
	// Approve is a button's label. The hints say what a reply and a refusal lead to.
	Approve, ReplyLabel, ReplyHint, RefuseHint string
}

func wordsFor(q app.Question) questionWords {
	switch tool := "“" + q.Name + "”"; q.Kind {
	case extract.ReviewEvent:
		return questionWords{
			Title: "This record needs review", Approve: "Approve",
			ReplyLabel: "Or tell the model what is wrong", ReplyHint: "It reads the document again with your words.",
			RefuseHint: "The document is rejected, and has no record.",
		}
	case extract.QuestionEvent:
		return questionWords{
			Title: "The model asks", ReplyLabel: "Your answer", ReplyHint: "The model goes on with it.",
			RefuseHint: "The model goes on without an answer.",
		}
	case extract.ResendEvent:
		return questionWords{Title: "Send this document again?", Approve: "Send it again", RefuseHint: "The document is rejected, and has no record."}
	case extract.InterruptionEvent:
		return questionWords{
			Title: "This action was interrupted",
			Explanation: "Winnow started the action " + tool + " with the details below, but no answer came back. It may or may not have been carried out. " +
				"Check that in the other system first, since running it again could do it twice.",
			Approve:    "It was not carried out: run it again",
			ReplyLabel: "Or, if it was carried out, say what the result was", ReplyHint: "It is not run again. The model takes your words as its result.",
			RefuseHint: "It is not run again. The model goes on without its result.",
		}
	default:
		return questionWords{
			Title:       "This action needs approval",
			Explanation: "The model wants to run the action " + tool + " with the details below. It will not run until you approve.",
			Approve:     "Approve and run",
			ReplyLabel:  "Or give the model the result yourself", ReplyHint: "The action is not run. The model takes your words as its result.",
			RefuseHint: "The action is not run. The model goes on without it.",
		}
	}
}

// Takes reports whether the question can be answered in some way.
func (q questionView) Takes(answer extract.Result) bool {
	return slices.Contains(q.Kind.Answers(), answer)
}

// HasSubject reports whether the question is about a record or arguments, which can be edited.
func (q questionView) HasSubject() bool { return q.Takes(extract.Edited) }

// newQuestionView shows a question. posted is a request's PostForm, or nil for the question as it was put.
func (s *server) newQuestionView(ctx context.Context, f frame, story *app.Story, q app.Question, posted url.Values) jobView {
	question := &questionView{Question: q, questionWords: wordsFor(q), Typed: typedIn(posted)}
	var e editor
	if question.HasSubject() {
		e = s.questionEditor(ctx, f, story, q, posted)
	}
	f.Here.ID = story.ID
	view := s.newJobView(ctx, f, story, e)
	view.Tab, view.Question, view.Seen, view.Stalled = waitingTab, question, q.Stamp, s.stalled(ctx, f, f.Here.Saved)
	return view
}

// newCurrentQuestionView shows the question that a job waits on now or, with none, how it was answered.
func (s *server) newCurrentQuestionView(ctx context.Context, f frame, story *app.Story) (jobView, error) {
	questions, err := s.Project.Questions(ctx, f.Batch, []string{story.ID}, 1)
	if errors.Is(err, app.ErrNotFound) {
		return s.newAnsweredView(ctx, f, story), nil
	} else if err != nil {
		return jobView{}, err
	}
	return s.newQuestionView(ctx, f, story, questions[0], nil), nil
}
