package web

import (
	"context"
	"net/http"

	"winnow/internal/app"
	"winnow/internal/display"
)

// patienceView stands in for a page that takes longer than a visitor should wait without a word.
type patienceView struct {
	frame
	Progress string
	// Again asks for the page again, and Back gives it up.
	Again, Back string
}

// adjacent goes to the next job of a list, or the one before.
func (s *server) adjacent(w http.ResponseWriter, r *http.Request, f frame) error {
	to, search, err := s.lookBeside(r.Context(), f, r.Form.Has("before"), f.Here.Saved)
	if err != nil {
		return err
	}
	if !search.IsPartial {
		return redirect(w, r, to)
	}
	f.Title, f.Tab = "Looking for the next match", f.Here.Tab()
	progress := "Searched " + display.Count(search.Read, "document") + " so far."
	return s.views.page(w, http.StatusOK, "patience", patienceView{f, progress, to, f.Here.ListURL()})
}

// adjacentURL is that of the next job of the list, or of the one before.
func (s *server) adjacentURL(ctx context.Context, f frame, before bool, saved string) (string, error) {
	to, _, err := s.lookBeside(ctx, f, before, saved)
	return to, err
}

// lookBeside leads back to the list once that has no more jobs on that side, or to [server.adjacent] to look further.
func (s *server) lookBeside(ctx context.Context, f frame, before bool, saved string) (to string, search app.ListPage, err error) {
	here := f.Here
	if here.Position.IsZero() { // the job was not opened from a list
		job, found, err := s.finder.Locate(ctx, f.Batch, here.Filter, here.ID)
		if !found {
			return here.ListURL("saved", saved), search, err
		}
		here.Position = job.Position
	}
	search, err = s.finder.Adjacent(ctx, f.Batch, app.ListRequest{Filter: here.Filter, From: here.Position, Backward: before, Token: here.Token})
	here.Token = search.Token

	rows, side := 1, ""
	if before {
		rows, side = -1, "1"
	} else if saved != "" && !here.Filter.Records && here.Until.IsZero() {
		rows = 0 // a corrected reject leaves its row to the next
	}
	switch {
	case search.IsPartial:
		return here.URL("beside", "before", side, "saved", saved), search, err
	case len(search.Jobs) == 0:
		return here.ListURL("saved", saved), search, err
	default:
		return here.stepTo(search.Jobs[0].Position, rows).URL("job", "saved", saved), search, err
	}
}
