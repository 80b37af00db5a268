package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"winnow/internal/app"
	"winnow/internal/extract"
)

// answer stores an answer to the question that the visitor saw, lets the job go on, and shows the next that waits.
func (s *server) answer(w http.ResponseWriter, r *http.Request, f frame) error {
	ctx, posted := r.Context(), r.PostForm
	story, err := s.story(ctx, f.Here)
	if err != nil {
		return err
	}
	q, err := s.Project.QuestionSeen(ctx, f.Batch, story.ID, seenIn(posted))
	if errors.Is(err, app.ErrChanged) {
		return s.showChangedQuestion(w, r, f, posted.Get("record"))
	} else if err != nil {
		return err
	}

	view := s.newQuestionView(ctx, f, story, q, posted)
	answer, edit := answerIn(posted), ""
	answer.By, answer.Seen = s.reviewer(r), q.Stamp
	if view.Editor.Changed {
		edit = view.Editor.Text
	}
	if answer.Result == extract.Approved && edit != "" {
		answer.Result, answer.Text = extract.Edited, edit
	}
	if answer.Result == extract.Edited && len(view.Editor.Problems) > 0 {
		err = app.Invalidf(hasProblems)
	} else {
		_, err = s.Project.Answer(ctx, f.Batch, []app.Question{q}, answer)
	}
	switch isRefused := errors.As(err, new(app.InputError)); {
	case errors.Is(err, app.ErrChanged), isRefused && !q.IsNamedBy(story.Stamp):
		return s.showChangedQuestion(w, r, f, edit)
	case isRefused && !errors.As(err, new(app.ConfigError)):
		return s.showProblems(w, view, strings.TrimPrefix(err.Error(), story.ID+": "))
	case err != nil:
		return err
	}
	s.background.Continue(f.Here.Address)
	return redirect(w, r, f.Here.Whole().URL(waitingTab, "saved", story.ID))
}

// answerIn reads the button that was pressed, and its box. Words in the other boxes are kept as the note.
func answerIn(posted url.Values) app.Answer {
	answer, typed := app.Answer{Result: extract.Result(posted.Get("answer"))}, typedIn(posted)
	switch answer.Result {
	case extract.Replied:
		answer.Text, typed.Reply = typed.Reply, ""
	case extract.Denied:
		answer.Text, typed.Reason = typed.Reason, ""
	default:
	}
	answer.Text, answer.Note = strings.ReplaceAll(answer.Text, "\r\n", "\n"), typed.String()
	return answer
}

// String has a line for each box that holds something.
func (t typedWords) String() string {
	lines := slices.DeleteFunc([]string{t.Note, t.Reply, t.Reason}, func(text string) bool { return strings.TrimSpace(text) == "" })
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\r\n", "\n")
}

// showChangedQuestion answers a post for a question that no longer waits. The visitor's edit
// stays out of the form, where one more click would approve it for a question that it was not made for.
func (s *server) showChangedQuestion(w http.ResponseWriter, r *http.Request, f frame, edit string) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	view, err := s.newCurrentQuestionView(r.Context(), f, story)
	if err != nil {
		return err
	}
	if view.Question != nil {
		view.Question.Typed = typedIn(r.PostForm)
	} else {
		view.Answered.Typed = typedIn(r.PostForm)
	}
	return s.showConflict(w, view, r.PostForm, edit)
}
