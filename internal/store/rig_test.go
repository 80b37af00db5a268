package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// rig is a ledger with one batch and one live worker.
type rig struct {
	*Store
	t        *testing.T
	url      string
	batch    BatchID
	head     HeadID
	sequence atomic.Uint64
}

const us, them WorkerID = 1, 2

// inOneDatabase runs cases in a namespace each, which is much quicker than a database each.
func inOneDatabase(t *testing.T, cases map[string]func(*testing.T, *rig)) {
	t.Parallel()
	url := testenv.Postgres(t)
	for name, run := range cases {
		t.Run(name, func(t *testing.T) { run(t, newRig(t, url, "t-"+strings.ToLower(rand.Text()))) })
	}
}

func newRig(t *testing.T, url, namespace string) *rig {
	r := &rig{Store: open(t, url, namespace), t: t, url: url}
	var err error
	r.batch, err = r.EnsureBatch(t.Context(), "products", "default")
	ok(t, err)
	r.head, err = r.SaveHead(t.Context(), Head{Version: "v1"})
	ok(t, err)
	r.beat(us)
	return r
}

func open(t *testing.T, url, namespace string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, namespace, slog.New(slog.DiscardHandler))
	ok(t, err)
	t.Cleanup(s.Close)
	return s
}

func ok(t *testing.T, err error) {
	t.Helper()
	is(t, err, nil)
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func usd(amount string) decimal.NullDecimal {
	return decimal.NewNullDecimal(decimal.RequireFromString(amount))
}

func (r *rig) beat(worker WorkerID) {
	ok(r.t, r.Heartbeat(r.t.Context(), worker, time.Hour, func(News) any { return worker }))
}

// submission is later than every one made before it.
func (r *rig) submission(id, text string) Submission {
	sum := sha256.Sum256([]byte(text))
	return Submission{
		Batch: r.batch, Document: task.Document{ID: id, Text: text}, Digest: [16]byte(sum[:16]),
		SubmittedAt: time.Unix(1_700_000_000, 0), Sequence: r.sequence.Add(1), Version: "v1",
	}
}

func (r *rig) claim(id string) *Job {
	r.t.Helper()
	job, err := r.Claim(r.t.Context(), us, r.submission(id, "text"))
	ok(r.t, err)
	return job
}

// request may cost $1, and is booked at $0.10 if its answer is lost.
func (r *rig) request() *Request {
	return &Request{
		Call: extract.Call{Model: "main", Purpose: extract.First}, Mode: llm.Text, Started: time.Now(),
		Head: r.head, IfLost: cost.Bill{Cost: usd("0.1")}, Ceiling: usd("1"),
	}
}

// batched makes a request one for a provider batch.
func batched(r *Request) *Request {
	r.Call.Batched, r.Endpoint, r.Whole = true, "main-1", &llm.Request{Messages: []llm.Message{{Role: llm.User, Content: "text"}}}
	return r
}

func (r *rig) begin(job *Job) error {
	_, err := r.BeginAttempt(r.t.Context(), job, r.request())
	return err
}

func (r *rig) beginWith(job *Job, request *Request) AttemptKey {
	r.t.Helper()
	key, err := r.BeginAttempt(r.t.Context(), job, request)
	ok(r.t, err)
	return key
}

// calling returns a new job with a call in flight.
func (r *rig) calling(id string) *Job {
	r.t.Helper()
	job := r.claim(id)
	ok(r.t, r.begin(job))
	return job
}

// record completes a job's latest attempt, releases the job, or does both.
func (r *rig) record(job *Job, c *Completion, release *Release) {
	r.t.Helper()
	ok(r.t, r.tryRecord(job, c, release))
}

func (r *rig) tryRecord(job *Job, c *Completion, release *Release) error {
	if c != nil {
		c.Key = AttemptKey{job.Number, job.attempts}
	}
	if release == nil {
		return r.CompleteAttempt(r.t.Context(), c)
	}
	return r.ReleaseJob(r.t.Context(), job, *release, c)
}

func (r *rig) complete(key AttemptKey, c *Completion) {
	r.t.Helper()
	c.Key = key
	ok(r.t, r.CompleteAttempt(r.t.Context(), c))
}

func answer(outcome extract.Outcome, reply, dollars string) *Completion {
	return &Completion{
		Attempt: extract.Attempt{Outcome: outcome, Reply: reply, Started: time.Now()},
		Bill:    cost.Bill{Usage: llm.Usage{Input: 10, Output: 5}, Cost: usd(dollars)},
	}
}

func success(record string) *Release {
	return &Release{End: &extract.End{Status: extract.Succeeded, Model: "main", Record: json.RawMessage(record)}, Models: []string{"main"}}
}

func reject(reason extract.Reason) *Release {
	end := extract.Reject(reason, "no good")
	return &Release{End: &end, Models: []string{"main"}}
}

func cancellation() *Release { return &Release{End: &extract.End{Status: extract.Cancelled}} }

func shelve(wait time.Duration) *Release {
	return &Release{Shelve: &extract.Shelve{Until: time.Now().Add(wait), Model: "main"}}
}

// grid collects a query's result.
type grid struct {
	columns, lines []string
	values         []any
}

func (g *grid) Start(columns []string) error { g.columns = columns; return nil }
func (g *grid) End() error                   { return nil }

func (g *grid) Row(cells []Cell) error {
	texts := make([]string, len(cells))
	for i, c := range cells {
		if texts[i] = string(c.Text); c.Text == nil {
			texts[i] = "NULL"
		}
		encoded, err := json.Marshal(c.Value())
		if err != nil {
			return err
		}
		g.values = append(g.values, json.RawMessage(encoded))
	}
	g.lines = append(g.lines, strings.Join(texts, "|"))
	return nil
}

// rows returns a query's result as "a|b; c|d".
func (r *rig) rows(query string) string {
	r.t.Helper()
	conn, err := r.pool.Acquire(r.t.Context())
	ok(r.t, err)
	defer conn.Release()
	var g grid
	results := conn.Conn().PgConn().Exec(r.t.Context(), r.sql(query))
	for results.NextResult() {
		ok(r.t, copyRows(results.ResultReader(), &g))
	}
	ok(r.t, results.Close())
	return strings.Join(g.lines, "; ")
}

func (r *rig) want(query, want string) {
	r.t.Helper()
	if got := r.rows(query); got != want {
		r.t.Fatalf("%s\n got %q\nwant %q", query, got, want)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
