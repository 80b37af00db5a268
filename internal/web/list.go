package web

import (
	"net/http"
	"net/url"
	"regexp"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/lists"
)

const rowsPerPage = 25

// listView is a page of the rejects or of the records.
type listView struct {
	frame
	app.ListPage
	Options app.ListOptions
	Fields  fields
	Rows    []listRow
	// Noun is what the list has.
	Noun           string
	Previous, Next string
	// Named is the document whose id is the very text that was searched for, if any.
	Named *namedJob
	// moved is where the visitor should go instead, if the page is gone or has become the first.
	moved string
}

type listRow struct {
	app.ListedJob
	URL  string
	Name name
	// Quote is the job's excerpt, with any match of the search.
	Quote marked
	// IsLast marks the job that the visitor has come back from.
	IsLast bool
}

// Key is the id of the row's element. By it a refresh keeps the row, and any focus on it, with the same job.
func (r listRow) Key() string { return "row-" + url.QueryEscape(r.ID) }

type namedJob struct{ ID, URL, Standing string }

var standings = map[extract.Status]string{
	extract.Succeeded: "has a record",
	extract.Rejected:  "was rejected",
	extract.Waiting:   "is waiting for a person",
	extract.Pending:   "is being worked on",
	extract.Cancelled: "was cancelled",
}

// newListView reads the page of a tab's list that a request asks for.
func (s *server) newListView(r *http.Request, f frame, tab, noun string) (v listView, err error) {
	f.Tab, f.Here = tab, f.Here.At("").in(tab)
	v = listView{frame: f, Noun: noun}
	if v.Options, err = s.finder.Options(r.Context(), f.Batch); err != nil {
		return v, err
	}
	v.Fields = fieldsOf(v.Options.Task)
	request := f.Here.pageRequest()
	if v.ListPage, err = s.finder.Page(r.Context(), f.Batch, request, rowsPerPage); err != nil {
		return v, err
	}
	v.Here.Token = v.Token
	if !request.From.IsZero() && !v.IsPartial && (len(v.Jobs) == 0 || request.Backward && !v.HasMore) {
		v.moved = v.Here.Top().ListURL("saved", f.Here.Saved, "last", r.Form.Get("last"))
		return v, nil
	}
	v.addRows(r.Form.Get("last"))
	v.addNeighbours(request)
	err = s.addNamed(r, &v)
	return v, err
}

func (v *listView) addRows(last string) {
	ids := lists.Map(v.Jobs, func(job app.ListedJob) string { return job.ID })
	names, search := namesOf(ids), v.searched()
	for i, job := range v.Jobs {
		v.Rows = append(v.Rows, listRow{
			ListedJob: job, URL: v.Here.onRow(i, job.Position).URL("job"), Name: names[i], Quote: mark(job.Excerpt, search), IsLast: job.ID == last,
		})
	}
}

func (v *listView) addNeighbours(request app.ListRequest) {
	if len(v.Jobs) == 0 {
		return
	}
	if !request.From.IsZero() {
		v.Previous = v.Here.pageUntil(v.Jobs[0].Position).ListURL()
	}
	if request.Backward || v.HasMore && !v.IsPartial {
		v.Next = v.Here.pageAfter(v.Jobs[len(v.Jobs)-1].Position).ListURL()
	}
}

// addNamed gives a way to any job by its id, at once and whatever its status.
func (s *server) addNamed(r *http.Request, v *listView) error {
	id := v.Here.Filter.Search
	if id == "" {
		return nil
	}
	job, found, err := s.finder.Locate(r.Context(), v.Batch, app.ListFilter{}, id)
	if !found {
		return err
	}
	to := v.Here.Whole().At(job.ID)
	if job.Status != extract.Rejected {
		to = to.in(recordsTab)
	}
	v.Named = &namedJob{job.ID, to.URL("job"), standings[job.Status]}
	return nil
}

// searched is nil if nothing is searched for.
func (v listView) searched() *regexp.Regexp {
	if v.Here.Filter.Search == "" {
		return nil
	}
	pattern, _ := regexp.Compile(app.TextPattern(v.Here.Filter.Search)) // it only serves to mark matches
	return pattern
}

// Count says how long the list is, as far as that is known.
func (v listView) Count() string {
	count := display.Count(v.Total, v.Noun)
	switch {
	case v.TotalIsExact:
		return count
	case v.TotalIsMore:
		return "More than " + count
	default:
		return count + " so far"
	}
}

// PageNumber counts from 1.
func (v listView) PageNumber() int64 {
	if v.Previous == "" {
		return 1
	}
	return int64(max(2, v.Here.Page+1))
}

// Hidden is the inputs with which a form keeps the batch and the cause.
func (v listView) Hidden() map[string][]string { return v.Here.InGroup(v.Here.Filter.Cause).Query() }

// Unsearched is the address of the list without its search.
func (v listView) Unsearched() string {
	here := v.Here.Top().Afresh()
	here.Filter.Search = ""
	return here.ListURL()
}

// Again asks for this very page, and goes on with its search.
func (v listView) Again() string { return v.Here.ListURL() }
