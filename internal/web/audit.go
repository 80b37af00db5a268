package web

import (
	"context"
	"fmt"
	"net/http"

	"winnow/internal/accuracy"
	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/stats"
)

// auditRate is the share of the models' records in a batch that are right, going by its verdicts.
type auditRate struct{ accuracy.Tally }

func (a auditRate) Range() stats.Range { return stats.Share(a.Right, a.Judged) }

// NotCounted is the number of verdicts that wait for an earlier one.
func (a auditRate) NotCounted() int64 { return int64(a.Ahead) }

// Spread is the width of the range.
func (a auditRate) Spread() float64 { return a.Range().High - a.Range().Low }

// Caveats say where the figure is not about the batch's records as they are.
func (a auditRate) Caveats() (caveats []string) {
	for _, c := range []struct {
		n    int
		text string
	}{
		{a.Changed, "To judge again: %s with a new record. Until then, the earlier verdict counts."},
		{a.Missed, "To judge before the figure covers the whole batch: %s that ended after the sample was drawn."},
		{a.RightSinceRedone, "Still counted as wrong: %s that came out right when done again, since the rest of the batch was not done again."},
	} {
		if c.n > 0 {
			caveats = append(caveats, fmt.Sprintf(c.text, display.Count(c.n, "document")))
		}
	}
	return caveats
}

type auditedView struct {
	frame
	Audit auditRate
	Left  *leftView
}

// audit shows the visitor's next record of the sample or, given its id, one whose verdict is to be changed.
func (s *server) audit(w http.ResponseWriter, r *http.Request, f frame) error {
	if f.Here.ID != "" {
		return s.auditAgain(w, r, f)
	}
	story, handout, err := s.Project.NextToAudit(r.Context(), f.Batch, s.reviewer(r))
	if err != nil {
		return err
	} else if story != nil {
		return s.showToAudit(w, r, f, story, nil)
	}
	f.Title, f.Tab = "Audit", "audit"
	tally, err := s.Project.Audited(r.Context(), f.Batch)
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "audited", auditedView{f, auditRate{tally}, newLeftView(handout, f.Here.Whole(), f.Tab)})
}

func (s *server) auditAgain(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	} else if !story.WasJudged() { // a record that was picked by hand would bias the sample
		return redirect(w, r, f.Here.Whole().URL("audit"))
	}
	others, err := s.takeLease(r, f, app.AuditQueue, story)
	if err != nil {
		return err
	}
	return s.showToAudit(w, r, f, story, others)
}

func (s *server) showToAudit(w http.ResponseWriter, r *http.Request, f frame, story *app.Story, others people) error {
	f.Here.ID = story.ID
	view, err := s.newAuditView(r.Context(), f, story, s.recordEditor(r.Context(), f, story, nil))
	if err != nil {
		return err
	}
	view.Others = others
	return s.views.page(w, http.StatusOK, "job", view)
}

func (s *server) newAuditView(ctx context.Context, f frame, story *app.Story, e editor) (jobView, error) {
	view := s.newJobView(ctx, f, story, e)
	tally, err := s.Project.Audited(ctx, f.Batch)
	view.Tab, view.Audit = "audit", &auditRate{tally}
	return view, err
}
