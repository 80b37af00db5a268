// Package web is the review page. Every view is HTML from the server, so a
// record's numbers never pass through a browser's floats, and html/template
// keeps documents and replies as text. Scripts add keys, drafts and refreshing.
package web

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"winnow/internal/app"
)

//go:embed templates static
var files embed.FS

const (
	headerTimeout = 10 * time.Second
	shutdownGrace = 2 * time.Second
)

// Options are the settings of a review page.
type Options struct {
	// Project must be connected, if anything has run.
	Project *app.Project
	// OnlyBatch, if set, limits the list of batches to those of that name.
	OnlyBatch string
	// Token is asked of every visitor. With an empty one, nobody is let in.
	Token string
	// Operator is the name of a script that gives none. It is also offered to the first visitor who follows the link.
	Operator string
	// SessionFolder keeps who is signed in, for the next start with this token. Unless it can be written, sessions end with the page.
	SessionFolder string
	Log           *slog.Logger
}

type server struct {
	Options
	views      views
	background *app.Background
	finder     *app.Finder
	planner    *app.Planner
	uploads    *app.Uploads
	outcomes   *lru.Cache[string, outcome]
	sessions   sessions
	// firstInvitation is that of the first visitor to follow the link.
	firstInvitation atomic.Pointer[string]
}

// Serve serves the page until stop ends. It then waits for the calls that its
// replays have in flight, unless abort ends too.
func Serve(stop, abort context.Context, listener net.Listener, o Options) error {
	if o.Operator = cleanName(o.Operator); o.Operator == "" {
		return app.Invalidf("a reviewer's name needs a letter or a digit")
	}
	stop, cancel := context.WithCancel(stop)
	s := &server{Options: o, views: parseViews(), sessions: newSessions(o.SessionFolder, o.Token), background: o.Project.NewBackground(stop, abort)}
	s.outcomes, _ = lru.New[string, outcome](outcomesKept) // the size is positive
	s.finder, s.planner = o.Project.NewFinder(), s.background.NewPlanner()
	s.uploads = s.background.NewUploads()
	defer s.uploads.Close()
	defer s.background.Wait()
	defer cancel()

	httpServer := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: headerTimeout,
		ErrorLog: slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, httpServer.Close())
	case <-stop.Done():
	}
	grace, endGrace := context.WithTimeout(abort, shutdownGrace)
	defer endGrace()
	_ = httpServer.Shutdown(grace) // Close ends what is left
	return httpServer.Close()
}

func (s *server) handler() http.Handler {
	private := http.NewServeMux()
	private.Handle("GET /{$}", s.handle(s.home))
	private.Handle("GET /batches", s.handle(s.batches))
	private.Handle("GET /overview", s.handle(s.overview))
	private.Handle("GET /rejects", s.inBatch(s.rejects))
	private.Handle("GET /records", s.inBatch(s.records))
	private.Handle("GET /beside", s.inBatch(s.adjacent))
	private.Handle("GET /job", s.inBatch(s.job))
	private.Handle("POST /job", s.inBatch(s.endingLease(s.save)))
	private.Handle("POST /check", s.inBatch(s.check))
	private.Handle("GET /waiting", s.inBatch(s.waiting))
	private.Handle("POST /waiting", s.inBatch(s.endingLease(s.answer)))
	private.Handle("GET /image", s.inBatch(s.image))
	private.Handle("GET /pages", s.inBatch(s.pages))
	private.Handle("GET /page", s.inBatch(s.page))
	private.Handle("POST /evidence", s.inBatch(s.evidence))
	private.Handle("GET /original", s.inBatch(s.original))
	private.Handle("GET /audit", s.inBatch(s.audit))
	private.Handle("POST /audit", s.inBatch(s.endingLease(s.judge)))
	private.Handle("GET /values", s.inBatch(s.values))
	private.Handle("POST /values", s.inBatch(s.judgeValue))
	private.Handle("GET /sheet", s.inBatch(s.sheet))
	private.Handle("POST /sheet", s.inBatch(s.uploadSheet))
	private.Handle("POST /sheet/decide", s.inBatch(s.decideOnSheet))
	private.Handle("GET /sheet/download", s.inBatch(s.downloadSheet))
	private.Handle("POST /values/correct", s.inBatch(s.correctValue))
	private.Handle("POST /values/undo", s.inBatch(s.undoValue))
	private.Handle("POST /lease", s.inBatch(s.renewLease))
	private.Handle("POST /skip", s.inBatch(s.skip))
	private.Handle("GET /replay", s.inBatch(s.planReplay))
	private.Handle("POST /replay", s.inBatch(s.startReplay))
	private.Handle("/", s.handle(func(http.ResponseWriter, *http.Request) error { return errNoSuchPage }))

	site := http.NewServeMux()
	site.Handle("GET /static/{file}", http.FileServerFS(files)) // the sign-in form needs its styles
	site.Handle("POST /signin", s.handle(s.signIn))
	site.Handle("POST /signout", s.handle(s.signOut))
	site.Handle("/", s.admit(s.withOutcomes(private)))

	all, prefix := http.NewServeMux(), prefixFor(s.Token)
	all.Handle("/", site)
	all.Handle(prefix+"/", underPrefix(prefix, site))
	all.Handle("/s/{code}/", withoutOldPrefix(site))
	return guard(all)
}
