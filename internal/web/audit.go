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
}

// audit shows the next record of the sample or, given its id, one whose verdict is to be changed.
func (s *server) audit(w http.ResponseWriter, r *http.Request, f frame) (err error) {
	chosen := f.Here.ID != ""
	if !chosen {
		if f.Here.ID, err = s.Project.NextToAudit(r.Context(), f.Batch); err != nil {
			return err
		}
	}
	if f.Here.ID == "" {
		f.Title, f.Tab = "Audit", "audit"
		tally, err := s.Project.Audited(r.Context(), f.Batch)
		if err != nil {
			return err
		}
		return s.views.page(w, http.StatusOK, "audited", auditedView{f, auditRate{tally}})
	}
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	if chosen && !story.WasJudged() { // a record that was picked by hand would bias the sample
		return redirect(w, r, f.Here.Whole().URL("audit"))
	}
	view, err := s.newAuditView(r.Context(), f, story, s.recordEditor(r.Context(), f, story, nil))
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "job", view)
}

func (s *server) newAuditView(ctx context.Context, f frame, story *app.Story, e editor) (jobView, error) {
	view := s.newJobView(ctx, f, story, e)
	tally, err := s.Project.Audited(ctx, f.Batch)
	view.Tab, view.Audit = "audit", &auditRate{tally}
	return view, err
}
