package web

import (
	"context"
	"net/http"
	"strconv"

	"winnow/internal/app"
)

const (
	rejectsPerPage = 25
	groupsListed   = 40
)

type rejectsView struct {
	frame
	Groups      []app.RejectGroup
	OtherGroups int64
	app.RejectPage
	// First and Last are the places of this page's rejects among the Total.
	First, Last    int64
	Previous, Next string
}

func (s *server) rejects(w http.ResponseWriter, r *http.Request, f frame) error {
	f.Title, f.Tab = "Rejects", "rejects"
	here, offset := f.Here, (f.Here.Page-1)*rejectsPerPage
	page, err := s.Project.Rejects(r.Context(), f.Batch, here.RejectFilter, offset, rejectsPerPage)
	if err != nil {
		return err
	}
	if len(page.Rejects) == 0 && here.Page > 1 {
		return redirect(w, r, here.URL("rejects"))
	}
	groups, err := s.Project.RejectGroups(r.Context(), f.Batch, 0)
	if err != nil {
		return err
	}

	listed := min(len(groups), groupsListed)
	view := rejectsView{
		frame: f, Groups: groups[:listed], OtherGroups: int64(len(groups) - listed),
		RejectPage: page, First: int64(offset + 1), Last: int64(offset + len(page.Rejects)),
	}
	if here.Page > 1 {
		view.Previous = here.URL("rejects", "page", strconv.Itoa(here.Page-1))
	}
	if view.Last < page.Total {
		view.Next = here.URL("rejects", "page", strconv.Itoa(here.Page+1))
	}
	return s.views.page(w, http.StatusOK, "rejects", view)
}

// adjacent goes to the next reject, or the one before.
func (s *server) adjacent(w http.ResponseWriter, r *http.Request, f frame) error {
	to, err := s.adjacentURL(r.Context(), f, r.Form.Has("before"), "")
	if err != nil {
		return err
	}
	return redirect(w, r, to)
}

// adjacentURL is that of the list once there are no more rejects on that side.
func (s *server) adjacentURL(ctx context.Context, f frame, before bool, saved string) (string, error) {
	id, err := s.Project.AdjacentReject(ctx, f.Batch, f.Here.RejectFilter, f.Here.ID, before)
	if id == "" {
		return f.Here.At("").URL("rejects", "saved", saved), err
	}
	return f.Here.At(id).URL("job", "saved", saved), err
}
