package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

func TestBudget(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"a call waits for reservations, parks at the cap, and goes on when it is raised": func(t *testing.T, r *rig) {
			limits := BatchLimits{Budget: usd("1.5")}
			ok(t, r.SetLimits(t.Context(), limits, r.batch))
			a, b := r.calling("a"), r.claim("b")
			is(t, r.begin(b), ErrBudgetReserved)
			r.record(a, answer(extract.Syntax, "", "0.5"), nil)
			ok(t, r.begin(b))
			r.record(b, answer(extract.Syntax, "", "0.5"), nil)
			is(t, r.begin(a), ErrParked)
			r.want(`SELECT state, rejected, calls, cost_usd FROM winnow.batches`, "out_of_budget|0|2|1")

			ok(t, r.Resume(t.Context(), r.batch, usd("2")))
			ok(t, r.SetLimits(t.Context(), limits, r.batch)) // an unchanged config does not undo it
			ok(t, r.begin(a))
			ok(t, r.RemoveDeadWorker(t.Context(), us))
			is(t, r.begin(b), ErrParked) // the lost call counts at its worst case
			r.want(`SELECT reason LIKE '%$0.9 of it is held%' FROM winnow.batches`, "t")
			ok(t, r.SetLimits(t.Context(), BatchLimits{Budget: usd("3")}, r.batch))
			ok(t, r.begin(b))
		},
		"two stores never overspend": func(t *testing.T, r *rig) {
			ok(t, r.SetLimits(t.Context(), BatchLimits{Budget: usd("40.5")}, r.batch))
			stores := []*Store{r.Store, open(t, r.url, r.namespace)}
			var spenders sync.WaitGroup
			for i := range 12 {
				s, job := &rig{Store: stores[i%2], t: t, head: r.head}, r.claim(fmt.Sprint(i))
				spenders.Go(func() {
					var err error
					for err == nil || errors.Is(err, ErrBudgetReserved) {
						if err = s.begin(job); err == nil {
							err = s.tryRecord(job, answer(extract.Syntax, "", "1"), nil)
						}
					}
					if !errors.Is(err, ErrParked) {
						t.Error(err)
					}
				})
			}
			spenders.Wait()
			r.want(`SELECT sum(cost_usd) FROM winnow.attempts`, "40")
		},
		"a total with an unpriced call is NULL": func(_ *testing.T, r *rig) {
			job, unpriced := r.calling("a"), answer(extract.Accepted, "{}", "0")
			r.record(job, answer(extract.Syntax, "", "0.5"), nil)
			ok(r.t, r.begin(job))
			unpriced.Bill.Cost.Valid = false
			r.record(job, unpriced, success(`{}`))
			r.want(`SELECT r.cost_usd, b.cost_usd, c.cost_usd, c.calls, c.unpriced_calls
				FROM winnow.results r, winnow.batches b, winnow.costs c`, "NULL|NULL|NULL|2|1")
		},
		"the breaker on quality looks at the latest outcomes": func(t *testing.T, r *rig) {
			ok(t, r.SetLimits(t.Context(), BatchLimits{Window: 3, AllowedRejects: 1}, r.batch))
			bad, good := reject(extract.InvalidOutput), success(`{"n":0}`)
			for i, end := range []*Release{bad, good, good, bad, reject(extract.Unreadable), good, success(`{"n":null}`)} {
				r.record(r.calling(fmt.Sprint(i)), nil, end)
			}
			job := r.claim("next")
			is(t, r.begin(job), ErrParked)
			r.want(`SELECT state, reason FROM winnow.batches`, "paused|more than 1 of the latest 3 documents were rejected or empty")
			ok(t, r.Resume(t.Context(), r.batch, decimal.NullDecimal{}))
			r.record(job, nil, bad)
			r.calling("after")
		},
	})
}

func (r *rig) wakeDue() (woken []int64) {
	r.t.Helper()
	_, err := r.WakeDue(r.t.Context(), r.batch, func(jobs []int64) error { woken = jobs; return nil })
	ok(r.t, err)
	return woken
}

func TestShelvedJobs(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"a due job is woken once its message is out": func(t *testing.T, r *rig) {
			due := r.claim("due")
			r.record(due, nil, shelve(-time.Minute))
			r.record(r.claim("later"), nil, shelve(time.Hour))
			batches, err := r.DueBatches(t.Context())
			ok(t, err)
			equal(t, batches, []DueBatch{{r.batch, "products", "default"}})

			down := errors.New("NATS is down")
			_, err = r.WakeDue(t.Context(), r.batch, func([]int64) error { return down })
			is(t, err, down)
			equal(t, r.wakeDue(), []int64{due.Number})
			equal(t, r.wakeDue(), "[]")
			r.want(`SELECT open, shelved FROM winnow_private.batch_total`, "2|1") // its message is not counted as a second document
			r.rows(`UPDATE winnow_private.job SET due_at = now() WHERE NOT shelved`)
			ok(t, r.PostponeWoken(t.Context(), r.batch))
			equal(t, r.wakeDue(), "[]")

			_, err = r.Wake(t.Context(), us, r.batch+1, due.Number)
			is(t, err, ErrEnded)
			job, err := r.Wake(t.Context(), us, r.batch, due.Number)
			ok(t, err)
			equal(t, job.Document, due.Document)
			r.want(`SELECT open, shelved FROM winnow_private.batch_total`, "2|1")
		},
		"a job claimed by a message that was already acknowledged is not lost": func(t *testing.T, r *rig) {
			r.record(r.claim("a"), nil, shelve(time.Hour))
			job := r.claim("a")
			r.record(job, nil, &Release{})
			r.rows(`UPDATE winnow_private.job SET due_at = due_at - interval '16 minutes'`)
			equal(t, r.wakeDue(), []int64{job.Number})
			r.record(r.claim("a"), nil, success(`{}`))
			r.want(`SELECT due_at FROM winnow_private.job`, "NULL")
		},
		"resuming takes up cancelled jobs, and one cancelled too late": func(t *testing.T, r *rig) {
			early, late, shelved := r.claim("early"), r.claim("late"), r.claim("shelved")
			r.record(shelved, nil, shelve(time.Hour))
			ok(t, r.Cancel(t.Context(), r.batch))
			equal(t, r.wakeDue(), []int64{shelved.Number})
			r.record(early, nil, cancellation())
			r.want(`SELECT state, cancelled FROM winnow.batches`, "cancelled|1")

			ok(t, r.Resume(t.Context(), r.batch, decimal.NullDecimal{}))
			r.record(late, nil, cancellation())
			r.want(`SELECT state, pending, cancelled FROM winnow.batches`, "active|3|0")
			equal(t, len(r.wakeDue()), 2)
		},
		"a corrected, unread or pruned job is not reopened": func(t *testing.T, r *rig) {
			r.record(r.claim("pruned"), nil, reject(extract.InvalidOutput))
			ok(t, r.PruneText(t.Context(), r.batch, time.Now().Add(time.Hour)))
			unread, corrected := reject(extract.Unreadable), r.claim("corrected")
			unread.Models = nil
			r.record(r.claim("unread"), nil, unread)
			r.record(r.claim("unseen image"), nil, reject(extract.Unreadable))
			_, err := r.Correct(t.Context(), Correction{Job: corrected.Number, End: *success(`{}`).End, Version: "v1"})
			ok(t, err)
			r.claim("pending")

			r.want(`SELECT document_id, `+db.IsCorrected+`, `+db.IsUnreadable+`, `+db.IsPruned+`, `+db.CanBeRedone+` FROM winnow_private.job j ORDER BY 1`,
				"corrected|t|f|f|f; pending|f|f|f|f; pruned|f|f|t|f; unread|f|t|f|f; unseen image|f|f|f|t")
			ok(t, r.Reopen(t.Context(), []int64{1, 2, 3, 4, 5}, "v2", ""))
			r.want(`SELECT id FROM winnow.jobs WHERE task_version = 'v2'`, "unseen image")
		},
		"a reopened job keeps its history and starts afresh": func(t *testing.T, r *rig) {
			old := r.calling("a")
			r.record(old, answer(extract.Schema, "{}", "0.5"), reject(extract.InvalidOutput))
			ok(t, r.Reopen(t.Context(), []int64{old.Number}, "v2", ""))
			ok(t, r.Recover(t.Context(), []Recovery{{old, *success(`{}`).End}}, report.Setup{Version: "v3"}))
			job, err := r.Wake(t.Context(), us, r.batch, r.wakeDue()[0])
			ok(t, err)
			equal(t, []any{job.Version, len(job.Attempts)}, "[v2 0]")
			ok(t, r.begin(job))
			r.want(`SELECT n, outcome FROM winnow.attempts ORDER BY n`, "1|schema; 2|running")
		},
	})
}

func TestTallies(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){"equal the rows after any operations": func(t *testing.T, r *rig) {
		random, ctx := rand.New(rand.NewPCG(1, 2)), t.Context()
		held := []*Job{r.claim("first")}
		fallback := success(`{}`)
		fallback.End.Fallback = true
		releases := []*Release{nil, {}, success(`{}`), fallback, reject(extract.Refused), shelve(0), cancellation()}
		for range 400 {
			job := held[max(0, len(held)-1-random.IntN(3))]
			var err error
			switch random.IntN(16) {
			case 0, 1, 2, 3:
				if job, err = r.Claim(ctx, us, r.submission(fmt.Sprint(random.IntN(12)), fmt.Sprint(random.IntN(3)))); err == nil {
					held = append(held, job)
				}
			case 4, 5, 6, 7:
				err = r.begin(job)
			case 8, 9, 10, 11:
				a := answer(extract.Schema, "{}", "0.003")
				a.Bill.Cost.Valid, a.Bill.Unsure = random.IntN(5) > 0, random.IntN(5) == 0
				err = r.tryRecord(job, a, releases[random.IntN(len(releases))])
			case 12:
				err = errors.Join(r.RemoveDeadWorker(ctx, us), r.MovePending(ctx, r.batch, "v1", "v2", false))
				r.beat(us)
			case 13:
				err = errors.Join(r.Recover(ctx, []Recovery{{job, *fallback.End}}, report.Setup{Version: "v2"}), r.Reopen(ctx, []int64{random.Int64N(40)}, "v2", ""))
			case 14:
				err = r.Resume(ctx, r.batch, decimal.NullDecimal{})
			case 15:
				err = r.Cancel(ctx, r.batch)
			}
			if !errors.Is(err, ErrBusy) && !errors.Is(err, ErrEnded) && !errors.Is(err, ErrClaimLost) && !errors.Is(err, ErrParked) {
				ok(t, err)
			}
			if random.IntN(5) == 0 {
				r.want(`SELECT * FROM winnow_private.batch_total`, r.rows(recount))
			}
		}
		r.want(`SELECT calls > 10 AND ended > 0 FROM winnow_private.batch_total`, "t")
	}})
}

const recount = `SELECT 1, * FROM
	(SELECT count(*) FILTER (WHERE status = 'pending'), count(*) FILTER (WHERE shelved), count(finished_at) FROM winnow_private.job) revisions,
	(SELECT count(*) FILTER (WHERE status = 'pending'), count(*) FILTER (WHERE status = 'waiting'), count(record),
	        count(*) FILTER (WHERE fallback), count(reason), count(*) FILTER (WHERE status = 'cancelled') FROM winnow.jobs) latest,
	(SELECT count(*), count(*) - count(cost_usd), trim_scale(coalesce(sum(cost_usd), 0)),
	        trim_scale(coalesce(sum(coalesce(ceiling_usd, cost_usd)) FILTER (WHERE outcome <> 'running'), 0)),
	        count(*) FILTER (WHERE outcome = 'running') FROM winnow_private.attempt) calls`
