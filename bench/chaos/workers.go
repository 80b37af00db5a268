package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/bench/internal/rig"
	"winnow/internal/wait"
)

// slot is one machine: a worker, or its successor, with its own links and temporary folder.
type slot struct {
	toDatabase *link
	toNATS     []*link
	env        []string

	key     string
	process *rig.Process
	// retries is how often a worker that cannot start may yet be started again.
	retries int
	// atRest counts the worker's goroutines before it had any work.
	atRest int
}

func (s *slot) links() []*link { return append(slices.Clone(s.toNATS), s.toDatabase) }

func (w *world) newSlot() (s *slot, err error) {
	s = &slot{}
	var urls []string
	for _, n := range w.nodes {
		l, err := w.link(func() string { return n.at().Client })
		if err != nil {
			return nil, err
		}
		s.toNATS, urls = append(s.toNATS, l), append(urls, "nats://"+l.address())
	}
	if s.toDatabase, err = w.link(w.db.target); err != nil {
		return nil, err
	}
	database := w.db.url()
	database.Host = s.toDatabase.address()
	temp, err := os.MkdirTemp(w.dir, "tmp-")
	s.env = []string{"WINNOW_NATS_URL=" + strings.Join(urls, ","), "WINNOW_DATABASE_URL=" + database.String(), "TMPDIR=" + temp}
	return s, err
}

// startFleet starts the services, and then all workers at once on the empty database.
func (w *world) startFleet(ctx context.Context, nodes int) error {
	if err := w.startServices(ctx, nodes); err != nil {
		return err
	}
	for range w.workers {
		s, err := w.newSlot()
		if err == nil {
			err = w.startWorker(ctx, s)
		}
		if err != nil {
			return err
		}
		w.slots = append(w.slots, s)
	}
	for _, s := range w.slots {
		if err := w.awaitReady(ctx, s); err != nil {
			return err
		}
		s.atRest, _ = s.goroutines(ctx)
	}
	return nil
}

// startWorker allows for a start that fails because a cluster is electing a leader.
func (w *world) startWorker(ctx context.Context, s *slot) error {
	s.retries = len(w.nodes) - 1
	return w.launch(ctx, s)
}

func (w *world) launch(ctx context.Context, s *slot) (err error) {
	s.key, s.process, err = w.start(ctx, w.rig.Winnow(s.env, "worker", "--verbose", "--listen", "127.0.0.1:0",
		"--ack-wait", w.ackWait.String(), "--nats-replicas", strconv.Itoa(len(w.nodes))))
	return err
}

func (w *world) awaitReady(ctx context.Context, s *slot) error {
	for {
		err := w.await(ctx, s.key+" to be ready", func() bool {
			return s.retries > 0 && s.process.Exited() || s.get(ctx, "/readyz") == "ready\n"
		})
		if err != nil || s.retries == 0 || !s.process.Exited() {
			s.retries = 0
			return err
		}
		w.logf("%s did not start: %s", s.key, s.process.Log())
		s.retries--
		if err := w.launch(ctx, s); err != nil {
			return err
		}
	}
}

// checkWorkers reports a worker that has exited without being killed.
func (w *world) checkWorkers() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.slots {
		if s.process.Exited() && !w.seen.killed[s.key] && s.retries == 0 {
			_, err := s.process.Wait()
			return errors.Join(errors.New("a worker has exited by itself"), err)
		}
	}
	return nil
}

// stopWorkers sends SIGTERM, after which each must exit with status 0.
func (w *world) stopWorkers() (err error) {
	for _, s := range w.slots {
		_, stopErr := s.process.Stop()
		err = errors.Join(err, stopErr)
	}
	w.slots = nil
	return err
}

var (
	listenPattern     = regexp.MustCompile(`/metrics" address=(127\.0\.0\.1:\d+)`)
	goroutinesPattern = regexp.MustCompile(`\ngo_goroutines (\d+)`)
)

// get returns one of the worker's pages, or "" if it does not answer.
func (s *slot) get(ctx context.Context, path string) string {
	address := listenPattern.FindStringSubmatch(s.process.Log())
	if address == nil || s.process.Exited() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address[1]+path, nil)
	if err != nil {
		return ""
	}
	request.Close = true // an idle connection would count as a goroutine
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

// goroutines also counts the batches that the worker still watches.
func (s *slot) goroutines(ctx context.Context) (n, batches int) {
	metrics := s.get(ctx, "/metrics")
	return numberIn(goroutinesPattern, metrics), strings.Count(metrics, "\nwinnow_queue_depth{")
}

// checkGoroutines waits for the first worker, which no fault kills, to come back to rest.
func (w *world) checkGoroutines(ctx context.Context) error {
	const (
		perBatch = 5
		// Some come and go with each heartbeat and each look at the stream.
		spare = 2
		// The connection for results may have been made after the first count.
		announcing = 6
	)
	s := w.slots[0]
	var n, batches int
	err := w.await(ctx, "a worker to come to rest", func() bool {
		w.server.CloseClientConnections()
		n, batches = s.goroutines(ctx)
		return wait.For(ctx, 10*pollEvery) == nil && n > 0 && n <= s.atRest+spare+announcing+perBatch*batches && (batches == 0 || !w.awaitIdle)
	})
	counts := fmt.Sprintf("a worker had %d goroutines before the work, and %d after it", s.atRest, n)
	if errors.Is(err, errStuck) {
		w.violatef(nothingLeft, "%s", counts)
		return nil
	}
	w.notef("%s", counts)
	return err
}

// lastWords is the end of each worker's log.
func (w *world) lastWords() string {
	var all strings.Builder
	for _, s := range w.slots {
		log := s.process.Log()
		fmt.Fprintf(&all, "\n--- %s\n%s", s.key, log[max(0, len(log)-2000):])
	}
	return all.String()
}
