package web

import (
	"context"
	"slices"

	"winnow/internal/app"
	"winnow/internal/extract"
)

// answeredView is shown in the place of a question that no longer waits.
type answeredView struct {
	// Last is nil if nobody answered it, as when the document was submitted again.
	Last *historyStep
	// Typed is what the visitor wrote for an answer that came too late.
	Typed typedWords
}

func (s *server) newAnsweredView(ctx context.Context, f frame, story *app.Story) jobView {
	f.Here.From = waitingTab
	view := s.newJobView(ctx, f, story, s.recordEditor(ctx, f, story, nil))
	view.Answered, view.Stalled = &answeredView{}, s.stalled(ctx, f, story.ID)
	for i, step := range slices.Backward(view.History) {
		if step.isAnswer {
			view.Answered.Last = &view.History[i]
			break
		}
	}
	return view
}

// stalledJob is a job that has its answer, and that this process does not go on with.
type stalledJob struct {
	ID string
	// Halted says that the whole batch is stopped. Otherwise Why is for whoever runs Winnow.
	Halted bool
	Why    string
}

// stalled returns nil if a document is finished, or is being worked on here.
func (s *server) stalled(ctx context.Context, f frame, id string) *stalledJob {
	job := &stalledJob{ID: id, Halted: app.IsHalted(f.Batch), Why: s.background.Trouble(f.Here.Address)}
	if id == "" || !job.Halted && job.Why == "" {
		return nil
	}
	if story, err := s.story(ctx, f.Here.At(id)); err != nil || story.Status != extract.Pending {
		return nil
	}
	return job
}
