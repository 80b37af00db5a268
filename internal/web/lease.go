package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/app"
)

// leaseView has {{template "lease" .}} keep a record with the visitor, and say who else is on it.
type leaseView struct {
	// Renew is the address that renews the lease.
	Renew  string
	Others people
}

// people are the names of colleagues.
type people []string

func (p people) String() string {
	if len(p) < 2 {
		return strings.Join(p, "")
	}
	return strings.Join(p[:len(p)-1], ", ") + " and " + p[len(p)-1]
}

func newLeaseView(here place, queue app.Queue, item app.Item, others people) leaseView {
	return leaseView{Renew: here.InQueue(queue).URL("lease", "job", strconv.FormatInt(item.Job, 10), "path", item.Path), Others: others}
}

// Lease is that of the job's tab.
func (v jobView) Lease() leaseView {
	queue := app.RecordQueue
	if v.Audit != nil {
		queue = app.AuditQueue
	} else if v.Question != nil {
		queue = app.WaitingQueue
	}
	return newLeaseView(v.Here, queue, app.Item{Job: v.Story.Job}, v.Others)
}

func (s *server) reviewerIn(r *http.Request, f frame, queue app.Queue) app.Reviewer {
	return app.Reviewer{Batch: f.Batch.ID, Queue: queue, Name: s.reviewer(r)}
}

// queuedReviewer is the visitor in the queue that a request names.
func (s *server) queuedReviewer(r *http.Request, f frame) (app.Reviewer, error) {
	queue := app.Queue(f.Here.Queue)
	if !slices.Contains(valueQueues, queue) && queue != app.AuditQueue && queue != app.WaitingQueue && queue != app.RecordQueue {
		return app.Reviewer{}, app.Invalidf("there is no queue %.40q", queue)
	}
	return s.reviewerIn(r, f, queue), nil
}

// takeLease leases to the visitor a job that she has opened by a link. If others have it, it names them instead.
func (s *server) takeLease(r *http.Request, f frame, queue app.Queue, story *app.Story) (people, error) {
	return s.Project.TakeLease(r.Context(), s.reviewerIn(r, f, queue), app.Item{Job: story.Job})
}

// renewLease answers a page whose visitor is still at work.
func (s *server) renewLease(w http.ResponseWriter, r *http.Request, f frame) error {
	reviewer, err := s.queuedReviewer(r, f)
	if err != nil {
		return err
	}
	job, err := strconv.ParseInt(r.Form.Get("job"), 10, 64)
	if err != nil {
		return app.Invalid(err)
	}
	others, err := s.Project.RenewLease(r.Context(), reviewer, app.Item{Job: job, Path: r.Form.Get("path")})
	if err != nil {
		return err
	}
	return s.views.part(w, http.StatusOK, "job", "lease", leaseView{Others: others})
}

// endingLease gives up the visitor's lease on a document once a handler has stored her work, which it shows by a redirect.
func (s *server) endingLease(write func(http.ResponseWriter, *http.Request, frame) error) func(http.ResponseWriter, *http.Request, frame) error {
	return func(w http.ResponseWriter, r *http.Request, f frame) error {
		if err := write(w, r, f); err != nil || w.Header().Get("Location") == "" {
			return err
		}
		if err := s.Project.EndLease(r.Context(), f.Batch, s.reviewer(r), f.Here.ID); err != nil {
			s.Log.Warn("a lease is left to lapse", "error", err)
		}
		return nil
	}
}

// skip passes over an item or, if the request names none, brings back all that the visitor has skipped in a queue.
func (s *server) skip(w http.ResponseWriter, r *http.Request, f frame) error {
	reviewer, err := s.queuedReviewer(r, f)
	switch {
	case err != nil:
	case f.Here.ID == "":
		err = s.Project.ForgetSkips(r.Context(), reviewer)
	default:
		err = s.Project.Skip(r.Context(), reviewer, f.Here.ID, r.Form.Get("path"))
	}
	if err != nil {
		return err
	} else if reviewer.Queue == app.WaitingQueue {
		return redirect(w, r, f.Here.Whole().URL("waiting"))
	}
	return redirect(w, r, f.Here.InQueue(reviewer.Queue).URL(valuesTab))
}

// InQueue is one of the batch's queues, with nothing picked.
func (p place) InQueue(queue app.Queue) place {
	p = p.Whole()
	p.Queue = string(queue)
	return p
}

// leftView has {{template "left" .}} say why a queue that is not empty has nothing for the visitor.
type leftView struct {
	Others  people
	Skipped int64
	// Again is the queue's address, and Unskip the one that brings back what she has skipped.
	Again, Unskip string
	// Back is set for a list, of which only the part after the visitor's job is meant.
	Back string
}

// newLeftView returns nil if the queue is empty, or has handed out an item.
func newLeftView(h app.Handout, queue place, tab string) *leftView {
	if h.Item != nil || len(h.Others) == 0 && h.Skipped == 0 {
		return nil
	}
	return &leftView{Others: h.Others, Skipped: h.Skipped, Again: queue.URL(tab), Unskip: queue.URL("skip")}
}
