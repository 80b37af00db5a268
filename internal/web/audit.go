package web

import (
	"context"
	"fmt"
	"net/http"

	"winnow/internal/display"
	"winnow/internal/stats"
	"winnow/internal/store/report"
)

// auditRate is the share of the models' records in a batch that are right, going by its verdicts.
type auditRate struct{ report.AuditTally }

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
		{a.Mended, "Still counted as wrong: %s that came out right when done again, since the rest of the batch was not done again."},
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
		if f.Here.ID, err = s.Ledger.Reports.NextToAudit(r.Context(), f.Batch.ID); err != nil {
			return err
		}
	}
	if f.Here.ID == "" {
		f.Title, f.Tab = "Audit", "audit"
		tally, err := s.Ledger.Reports.Audited(r.Context(), f.Batch.ID)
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
	view, err := s.newAuditView(r.Context(), f, story, "")
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "job", view)
}

func (s *server) newAuditView(ctx context.Context, f frame, story *report.Story, typed string) (jobView, error) {
	view := s.newJobView(ctx, f, story, typed)
	tally, err := s.Ledger.Reports.Audited(ctx, f.Batch.ID)
	view.Tab, view.Audit = "audit", &auditRate{tally}
	return view, err
}

// judge stores a verdict. A record that was edited is wrong whichever button
// was pressed, and the edit is stored as its correction.
func (s *server) judge(w http.ResponseWriter, r *http.Request, f frame) error {
	verdict := r.PostForm.Get("verdict")
	if verdict != "right" && verdict != "wrong" {
		return badRequest{fmt.Errorf("a verdict is right or wrong, not %q", verdict)}
	}
	e, err := s.readEntry(r, f)
	if err != nil {
		return err
	}
	edited := !sameJSON(e.editor.Text, e.story.Record)
	if e.stale || edited && len(e.editor.Problems) > 0 {
		view, err := s.newAuditView(r.Context(), f, e.story, e.editor.Text)
		if err != nil {
			return err
		}
		return s.handBack(w, view, e)
	}

	if err := s.Ledger.SaveVerdict(r.Context(), e.story, verdict == "right" && !edited, s.reviewer(r)); err != nil {
		return err
	}
	var saved string
	if edited {
		if _, err := s.Ledger.Correct(r.Context(), e.correction); err != nil {
			return err
		}
		saved = e.story.ID
	}
	return redirect(w, r, f.Here.Whole().URL("audit", "saved", saved))
}
