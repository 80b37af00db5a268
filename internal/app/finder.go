package app

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"winnow/internal/lists"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

const (
	keptSearches = 64
	// keptMatches is how far a search counts, and how many jobs can be stepped through before it must read again.
	keptMatches = 1000
	// searchPatience is the time after which a call starts no further step.
	searchPatience = 300 * time.Millisecond
)

// The tests, states and order of a [RecordFilter].
const (
	HasValue       = report.HasValue
	IsEmpty        = report.IsEmpty
	Contains       = report.Contains
	Equals         = report.Equals
	StateCorrected = report.StateCorrected
	StateHeld      = report.StateHeld
	StateRight     = report.StateRight
	StateWrong     = report.StateWrong
	LeastSureFirst = report.LeastSureFirst
)

// TextPattern is a regular expression that matches what a search for a text finds.
func TextPattern(text string) string { return report.TextPattern(text) }

// Finder lists a batch's rejects or records, and answers quickly whatever the batch's size. No index
// serves a search, since the workers would have to keep it up. So a call reads for a moment and returns
// what it has found. If that is not all, the search is kept, and a call with its token goes on with it.
type Finder struct {
	project  *Project
	patience time.Duration
	keep     int
	searches *lru.Cache[string, *search]
	causes   *lru.Cache[store.BatchID, *causeCounter]
}

// NewFinder is for a long-lived front end, which has called [Project.Connect].
func (p *Project) NewFinder() *Finder {
	f := &Finder{project: p, patience: searchPatience, keep: keptMatches}
	f.searches, _ = lru.New[string, *search](keptSearches) // only a size under 1 is an error
	f.causes, _ = lru.New[store.BatchID, *causeCounter](keptSearches)
	return f
}

// ListRequest asks for the jobs of a list that come after a position, or before it.
type ListRequest struct {
	Filter   ListFilter
	From     Position
	Backward bool
	// Token names a search to go on with. One that is unknown, or is another list's, starts a new search.
	Token string
}

// ListPage is a stretch of a list.
type ListPage struct {
	// Jobs are in the list's order, whichever way they were asked for.
	Jobs []ListedJob
	// IsPartial says that the search may yet find jobs that belong on this page.
	IsPartial bool
	// HasMore says that the list goes on, in the direction that was asked for.
	HasMore bool
	// Total counts the whole list, or is a cap that the list is known to pass, or else counts the jobs found so far.
	Total                     int64
	TotalIsExact, TotalIsMore bool

	// Searching says that another call would learn more. So far, Read of at most ToRead jobs have been read.
	Searching    bool
	Read, ToRead int64
	// Token names the search if it is kept. The list then lacks any job that has joined it since Began.
	Token string
	Began time.Time
}

// Page returns a number of a list's jobs, and counts the list.
func (f *Finder) Page(ctx context.Context, batch BatchSummary, request ListRequest, size int) (ListPage, error) {
	return f.find(ctx, batch, request, size, true)
}

// Adjacent returns a page of the one job that is next to a position. It does not count the list.
func (f *Finder) Adjacent(ctx context.Context, batch BatchSummary, request ListRequest) (ListPage, error) {
	return f.find(ctx, batch, request, 1, false)
}

func (f *Finder) find(ctx context.Context, batch BatchSummary, request ListRequest, size int, isPage bool) (ListPage, error) {
	if err := request.Filter.Validate(); err != nil {
		return ListPage{}, Invalid(err)
	}
	s, token := f.searchFor(batch, request)
	s.mu.Lock()
	defer s.mu.Unlock()

	// A page looks one job ahead, to learn whether there is another page. To count a list, a search must start at its top.
	wanted, counts := size, isPage && request.Filter.IsNarrowed()
	if isPage {
		wanted++
	}
	if counts && (token == "" || !s.from.IsZero() && !s.isLong) {
		s.restart(Position{}, false)
	}
	page, err := f.fill(ctx, s, request, wanted, counts)
	if err != nil {
		return ListPage{}, err
	}
	if page.HasMore = len(page.Jobs) > size; page.HasMore {
		page.Jobs = page.Jobs[:size]
	}
	if request.Backward {
		slices.Reverse(page.Jobs)
	}
	if page.Searching && token == "" {
		token = rand.Text()
		f.searches.Add(token, s)
	}
	page.Token, page.Began = token, s.began
	page.count(s, batch)
	return page, nil
}

// searchFor returns the search that a request names, or else a new one and no token.
func (f *Finder) searchFor(batch BatchSummary, request ListRequest) (s *search, token string) {
	if s, ok := f.searches.Get(request.Token); ok && s.batch == batch.ID && s.filter == request.Filter {
		return s, request.Token
	}
	s = &search{batch: batch.ID, filter: request.Filter, keep: f.keep}
	s.restart(request.From, request.Backward)
	return s, ""
}

// fill reads on until it has n jobs and, if it counts, all that the search can hold, or until its patience ends.
func (f *Finder) fill(ctx context.Context, s *search, request ListRequest, n int, counts bool) (ListPage, error) {
	deadline := time.Now().Add(f.patience)
	for mayRead := true; ; {
		near, known := s.nearest(request.From, request.Backward, n)
		if known == outside {
			s.restart(request.From, request.Backward)
			continue
		}
		searching := known == partial || counts && !s.isLong && !s.isDone()
		if searching && mayRead {
			if err := s.readOn(ctx, f.project.ledger.Reports); err != nil {
				return ListPage{}, err
			}
			mayRead = time.Now().Before(deadline)
			continue
		}
		jobs, err := f.stillListed(ctx, s, near)
		if err != nil || len(jobs) == len(near) {
			return ListPage{Jobs: jobs, IsPartial: known == partial, Searching: searching}, err
		}
		if time.Now().After(deadline) { // a replay may have taken hundreds from the list
			return ListPage{Jobs: jobs, IsPartial: true, Searching: true}, nil
		}
	}
}

// stillListed reads jobs as they are now, and drops from the search those that have left its list.
func (f *Finder) stillListed(ctx context.Context, s *search, positions []Position) (jobs []ListedJob, err error) {
	ids := lists.Map(positions, func(p Position) string { return p.ID })
	byID, err := f.project.ledger.Reports.Listed(ctx, s.batch, s.filter, ids)
	if err != nil {
		return nil, err
	}
	for _, p := range positions {
		if job, ok := byID[p.ID]; ok {
			job.Position = p
			jobs = append(jobs, job)
		} else {
			s.drop(p)
		}
	}
	return jobs, nil
}

func (p *ListPage) count(s *search, batch BatchSummary) {
	all, toRead := batch.Rejected, batch.Rejected
	if s.filter.Records {
		all, toRead = batch.Succeeded, batch.Pending+batch.Waiting+batch.Succeeded+batch.Rejected+batch.Cancelled
	}
	p.Read, p.ToRead = s.scan.read, max(s.scan.read, toRead)
	switch {
	case !s.filter.IsNarrowed():
		p.Total, p.TotalIsExact = all, true
	case s.from.IsZero() && s.scan.ended:
		p.Total, p.TotalIsExact = s.matches, true
	case s.isLong:
		p.Total, p.TotalIsMore = int64(s.keep), true
	default:
		p.Total = s.matches
	}
}

// Locate finds a document by its id, with the position that it has in a list, or would have.
func (f *Finder) Locate(ctx context.Context, batch BatchSummary, filter ListFilter, id string) (job Located, found bool, err error) {
	if err := filter.Validate(); err != nil {
		return Located{}, false, Invalid(err)
	}
	return f.project.ledger.Reports.Locate(ctx, batch.ID, filter, id)
}

// ListOptions says what a batch's lists can show and be filtered by.
type ListOptions struct {
	report.ListOptions
	// Task is nil if the batch has no job yet.
	Task *task.Version
}

// Options takes the task from the ledger, so that lists work while the config is broken.
func (f *Finder) Options(ctx context.Context, batch BatchSummary) (o ListOptions, err error) {
	if o.ListOptions, err = f.project.ledger.Reports.ListOptions(ctx, batch.ID); err == nil && o.Version != "" {
		o.Task, err = f.project.ledger.Version(ctx, o.Version)
	}
	return o, err
}
