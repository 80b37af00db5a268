package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/bench/internal/rig"
	"winnow/internal/llm/simulate/apis"
	"winnow/internal/wait"
)

const (
	pollEvery = 20 * time.Millisecond
	// patience is how long a wait may last while the model gives no answer.
	patience    = 90 * time.Second
	keyVariable = "CHAOS_KEY"
)

var errStuck = errors.New("nothing has moved")

// world is one scenario's model server, services and processes.
type world struct {
	plan
	rig    *rig.Rig
	logf   func(format string, args ...any)
	random *rand.Rand

	dir, config string
	model       *model
	provider    *apis.Server
	server      *httptest.Server
	db          *database
	nodes       []*node
	slots       []*slot
	links       []*link
	// submitted counts the documents that have been given out, and batches the batches that they went to.
	submitted, batches int

	// mu guards what follows, which the model server uses too.
	mu sync.Mutex
	// processes are by their API keys.
	processes map[string]*rig.Process
	seen      evidence
}

func (w *world) open() (err error) {
	if w.dir, err = os.MkdirTemp(w.rig.Dir, "world-"); err != nil {
		return err
	}
	w.random, w.processes = rand.New(rand.NewPCG(w.seed, 0)), map[string]*rig.Process{}
	w.seen = evidence{killed: map[string]bool{}}
	w.db, w.model = &database{dir: filepath.Join(w.dir, "data")}, newModel(w.seed)
	w.provider = apis.New(w.model, apis.Options{})
	w.server = httptest.NewServer(w.provider)
	w.config, err = w.rig.WriteConfig(rig.Setup{URL: w.server.URL + "/v1", Concurrency: w.concurrency, KeyVariable: keyVariable})
	return err
}

// configureModel changes the settings of the workers' model.
func (w *world) configureModel(change func(map[string]any)) error {
	text, err := os.ReadFile(w.config)
	if err != nil {
		return err
	}
	var config struct {
		Models map[string]map[string]any `json:"models"`
		Tasks  json.RawMessage           `json:"tasks"`
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return err
	}
	for _, m := range config.Models {
		change(m)
	}
	if text, err = json.MarshalIndent(config, "", "  "); err != nil {
		return err
	}
	return os.WriteFile(w.config, text, 0o600)
}

// close takes everything down, and reports a race or a panic in any winnow process.
func (w *world) close() (err error) {
	for key, p := range w.processes {
		p.Kill()
		if log := p.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			err = errors.Join(err, fmt.Errorf("%s:\n%s", key, log))
		}
	}
	for _, n := range w.nodes {
		if n.process != nil {
			n.stop(os.Kill)
		}
	}
	for _, l := range w.links {
		l.close()
	}
	if w.server != nil {
		w.provider.Close()
		w.server.Close()
		err = errors.Join(err, w.db.stop())
	}
	return err
}

func (w *world) link(target func() string) (*link, error) {
	l, err := newLink(target)
	if err == nil {
		w.links = append(w.links, l)
	}
	return l, err
}

// startServices starts Postgres, and NATS on some nodes.
func (w *world) startServices(ctx context.Context, nodes int) error {
	var routes []string
	for i := range nodes {
		name := fmt.Sprint("node", i)
		n := &node{nodeConfig: nodeConfig{Name: name, Dir: filepath.Join(w.dir, name)}}
		route, err := w.link(func() string { return n.at().Route })
		if err != nil {
			return err
		}
		n.Advertise, routes, w.nodes = route.address(), append(routes, route.address()), append(w.nodes, n)
	}
	for _, n := range w.nodes {
		n.Routes = routes
		if err := n.start(ctx, w.rig); err != nil {
			return err
		}
	}
	if err := w.db.start(ctx); err != nil {
		return err
	}
	w.db.expose()
	// A new cluster answers before it can place a stream on every node.
	return w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "TRIAL", Storage: jetstream.MemoryStorage, Replicas: nodes}); err != nil {
			return err
		}
		return js.DeleteStream(ctx, "TRIAL")
	})
}

// start starts a winnow command under an API key of its own.
func (w *world) start(ctx context.Context, c rig.Command) (key string, p *rig.Process, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key = fmt.Sprintf("key-of-%s-%03d", c.Args[0], len(w.processes))
	c.Args, c.Env = slices.Concat(c.Args, []string{"--config", w.config}), append(c.Env, keyVariable+"="+key)
	if p, err = w.rig.Start(ctx, c); err == nil {
		w.processes[key] = p
	}
	return key, p, err
}

// window is the most jobs that one worker holds.
func (w *world) window() int { return 3 * w.concurrency }

// mayOvertake allows for one worker's calls being sent again by another.
func (w *world) mayOvertake() { w.note(func(e *evidence) { e.mayRepeat += w.window() }) }

// kill is kill -9 for the worker or run that has a key.
func (w *world) kill(key string) {
	w.mayOvertake()
	w.mu.Lock()
	w.seen.killed[key] = true
	p := w.processes[key]
	w.mu.Unlock()
	p.Kill()
}

func (w *world) note(change func(*evidence)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.seen)
}

func (w *world) notef(format string, args ...any) {
	w.note(func(e *evidence) { e.notes = append(e.notes, fmt.Sprintf(format, args...)) })
}

func (w *world) violatef(of promise, format string, args ...any) {
	w.note(func(e *evidence) { e.violations.addf(of, format, args...) })
}

// await polls until something has happened, for as long as the model keeps answering.
func (w *world) await(ctx context.Context, what string, happened func() bool) error {
	for answers, moved := 0, time.Now(); !happened(); {
		if now := w.model.answers(); now != answers {
			answers, moved = now, time.Now()
		} else if time.Since(moved) > patience {
			return fmt.Errorf("waiting for %s: %w for %s", what, errStuck, patience)
		}
		if err := errors.Join(w.checkWorkers(), wait.For(ctx, pollEvery)); err != nil {
			return err
		}
	}
	return nil
}

// awaitAnswers waits until the model has given some answers in all, or no work is left.
func (w *world) awaitAnswers(ctx context.Context, total int) error {
	w.model.allow(total)
	polls := 0
	return w.await(ctx, "the work to go on", func() bool {
		polls++
		return w.model.answers() >= total || polls%25 == 0 && len(w.nodes) > 0 && w.drained(ctx)
	})
}

// step is more answers than the workers can use without taking new messages.
func (w *world) step() int { return 2 * w.window() * w.workers }

func (w *world) advance(ctx context.Context) error {
	return w.awaitAnswers(ctx, w.model.answers()+w.step())
}

// outlast waits for longer than an ack wait.
func (w *world) outlast(ctx context.Context) error { return wait.For(ctx, w.ackWait*3/2) }
