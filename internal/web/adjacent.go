package web

import (
	"net/http"
	"slices"

	"winnow/internal/app"
	"winnow/internal/display"
)

// stillWorkingView stands in for a page that takes longer than a visitor should wait without a word.
type stillWorkingView struct {
	frame
	Progress string
	// Again asks for the page again, and Back gives it up.
	Again, Back string
}

// takenView stands in for the next reject if colleagues have all that follow.
type takenView struct {
	frame
	Left leftView
}

// neighbour is where a step along a list leads.
type neighbour struct {
	url    string
	search app.ListPage
	// takenBy is set if all the jobs on that side are with colleagues.
	takenBy people
}

// adjacent goes to the next job of a list, or the one before.
func (s *server) adjacent(w http.ResponseWriter, r *http.Request, f frame) error {
	to, err := s.lookBeside(r, f, r.Form.Has("before"), f.Here.Saved)
	switch f.Tab = f.Here.Tab(); {
	case err != nil:
		return err
	case to.takenBy != nil:
		f.Title = "Rejects"
		left := leftView{Others: to.takenBy, Again: f.Here.NextURL(), Back: f.Here.ListURL()}
		return s.views.page(w, http.StatusOK, "taken", takenView{f, left})
	case to.search.IsPartial:
		f.Title = "Looking for the next match"
		progress := "Searched " + display.Count(to.search.Read, "document") + " so far."
		return s.views.page(w, http.StatusOK, "stillworking", stillWorkingView{f, progress, to.url, f.Here.ListURL()})
	default:
		return redirect(w, r, to.url)
	}
}

// nextURL is that of the next job of the list.
func (s *server) nextURL(r *http.Request, f frame, saved string) (string, error) {
	to, err := s.lookBeside(r, f, false, saved)
	return to.url, err
}

// lookBeside leads back to the list once that has no more jobs on that side, or to [server.adjacent] to look further.
// The next reject is one that nobody else has open, and is leased to the visitor.
func (s *server) lookBeside(r *http.Request, f frame, before bool, saved string) (neighbour, error) {
	ctx, here := r.Context(), f.Here
	if here.Position.IsZero() { // the job was not opened from a list
		job, found, err := s.finder.Locate(ctx, f.Batch, here.Filter, here.ID)
		if !found {
			return neighbour{url: here.ListURL("saved", saved)}, err
		}
		here.Position = job.Position
	}
	rows, side := 1, ""
	if before {
		rows, side = -1, "1"
	} else if saved != "" && !here.Filter.Records && here.Until.IsZero() {
		rows = 0 // a corrected reject leaves its row to the next
	}

	var takenBy people
	for ; ; rows = 1 {
		search, err := s.finder.Adjacent(ctx, f.Batch, app.ListRequest{Filter: here.Filter, From: here.Position, Backward: before, Token: here.Token})
		switch here.Token = search.Token; {
		case search.IsPartial:
			return neighbour{url: here.URL("beside", "before", side, "saved", saved), search: search}, err
		case len(search.Jobs) == 0 && takenBy != nil:
			return neighbour{url: f.Here.URL("beside", "saved", saved), takenBy: slices.Compact(slices.Sorted(slices.Values(takenBy)))}, err
		case len(search.Jobs) == 0:
			return neighbour{url: here.ListURL("saved", saved)}, err
		}
		here = here.stepTo(search.Jobs[0].Position, rows)
		var others []string
		if !before && !here.Filter.Records { // a reject's rank is its job's number
			others, err = s.Project.TakeLease(ctx, s.reviewerIn(r, f, app.RecordQueue), app.Item{Job: int64(here.Position.Rank)})
		}
		if len(others) == 0 {
			return neighbour{url: here.URL("job", "saved", saved)}, err
		}
		takenBy = append(takenBy, others...)
	}
}
