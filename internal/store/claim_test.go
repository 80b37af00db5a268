package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"winnow/internal/extract"
)

func TestClaims(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"a live worker's job is busy, and then ended": func(t *testing.T, r *rig) {
			job := r.claim("a")
			for _, worker := range []WorkerID{us, them} {
				_, err := r.Claim(t.Context(), worker, r.submission("a", "text"))
				is(t, err, ErrBusy)
			}
			r.record(job, nil, success(`{}`))
			_, err := r.Claim(t.Context(), them, r.submission("a", "text"))
			is(t, err, ErrEnded)
			is(t, r.begin(job), ErrClaimLost)
			is(t, r.tryRecord(job, nil, reject(extract.Internal)), ErrClaimLost)
		},
		"a late answer completes its row but cannot end the job": func(t *testing.T, r *rig) {
			old := r.calling("a")
			r.record(old, answer(extract.Syntax, "{", "0.2"), nil)
			ok(t, r.begin(old))
			ok(t, r.RemoveDeadWorker(t.Context(), us))
			r.want(`SELECT outcome, estimated, cost_usd FROM winnow.attempts ORDER BY n`, "syntax|f|0.2; interrupted|t|0.1")

			job, err := r.Claim(t.Context(), them, r.submission("a", "text"))
			ok(t, err)
			equal(t, []any{len(job.Attempts), job.Attempts[0].Reply, job.Attempts[1].Outcome}, "[2 { interrupted]")
			is(t, r.tryRecord(old, answer(extract.Accepted, "late", "0.3"), success(`{"by":1}`)), ErrClaimLost)
			is(t, r.begin(old), ErrClaimLost)
			r.want(`SELECT status, last_reply FROM winnow.jobs`, "pending|late")

			ok(t, r.begin(job))
			r.record(job, answer(extract.Accepted, "new", "0.4"), success(`{"by":2}`))
			r.want(`SELECT record, attempts, cost_usd FROM winnow.results`, `{"by": 2}|3|0.9`)
		},
		"each write can be repeated after an unknown commit": func(t *testing.T, r *rig) {
			ok(t, r.SetLimits(t.Context(), BatchLimits{Budget: usd("1"), Window: 5, AllowedRejects: 1}, r.batch))
			twice := func(w *write) {
				for range 2 {
					ok(t, r.commit(t.Context(), w))
				}
			}
			c := &claimWrite{Submission: r.submission("a", "text"), worker: us, claim: 7}
			twice(&write{submit: c})
			twice(&write{resubmit: c})
			equal(t, c.verdict, "claimed")
			twice(&write{wake: c})
			job, err := r.claimKnown(t.Context(), c, &write{resubmit: c})
			ok(t, err)

			begin := &beginWrite{Request: r.request(), job: job, n: 1}
			twice(&write{begin: begin})
			equal(t, begin.verdict, "begun")
			end := &write{complete: answer(extract.Schema, "{}", "0.5"), release: &releaseWrite{Release: *reject(extract.InvalidOutput), job: job}}
			end.complete.Key = AttemptKey{job.Number, 1}
			twice(end)
			equal(t, end.release.released, true)
			r.want(`SELECT state, rejected, calls, cost_usd FROM winnow.batches`, "done|1|1|0.5")
		},
		"a write outlasts its connection": func(_ *testing.T, r *rig) {
			job := r.calling("a")
			killer := &rig{Store: open(r.t, r.url, r.namespace), t: r.t}
			killer.rows(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
				WHERE datname = current_database() AND application_name = 'winnow' AND pid <> pg_backend_pid()`)
			r.record(job, answer(extract.Accepted, "{}", "0.2"), success(`{}`))
			killer.want(`SELECT id, cost_usd FROM winnow.results`, "a|0.2")
		},
		"a silent worker lapses": func(t *testing.T, r *rig) {
			ok(t, r.Heartbeat(t.Context(), them, time.Microsecond, func(news News) any {
				peers := news.Peers
				equal(t, []any{len(peers), peers[0].ID, peers[0].Lapsed, string(peers[0].Report)}, "[1 1 false 1]")
				return nil
			}))
			workers, err := r.Workers(t.Context())
			ok(t, err)
			equal(t, len(workers), 2)
			for _, w := range workers {
				equal(t, w.Lapsed, w.ID == them)
			}
		},
	})
}

func TestRevisions(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"A, B, A in any order of arrival, and all at once": func(t *testing.T, r *rig) {
			stores := []*Store{r.Store, open(t, r.url, r.namespace)}
			for n, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
				for _, together := range []bool{false, true} {
					id := fmt.Sprint(n, together)
					subs := []Submission{r.submission(id, "A"), r.submission(id, "B"), r.submission(id, "A")}
					var claims sync.WaitGroup
					for _, i := range append(order, 1) { // B is delivered twice
						claims.Go(func() {
							if _, err := stores[i%2].Claim(t.Context(), us, subs[i]); err != nil && !errors.Is(err, ErrBusy) {
								t.Error(err)
							}
						})
						if !together {
							claims.Wait()
						}
					}
					claims.Wait()
				}
			}
			r.want(`SELECT document, count(*) FROM winnow.jobs GROUP BY 1`, "A|12")
			r.want(`SELECT pending, open FROM winnow_private.batch_total`, "12|24")
		},
		"an earlier revision comes back with its outcome": func(t *testing.T, r *rig) {
			var keys []Key
			for _, text := range []string{"A", "B"} {
				sub := r.submission("a", text)
				job, err := r.Claim(t.Context(), us, sub)
				ok(t, err)
				r.record(job, nil, success(`{"z":1.50,"a":"`+text+`"}`))
				keys = append(keys, Key{ID: "a", Digest: sub.Digest})
			}
			_, err := r.Claim(t.Context(), us, r.submission("a", "A"))
			is(t, err, ErrEnded)
			r.want(`SELECT record->>'a' FROM winnow.results`, "A")

			got, err := r.Reports.Outcomes(t.Context(), r.batch, append(keys, Key{ID: "absent\x00"}), time.Now())
			ok(t, err)
			equal(t, []any{string(got[0].Record), string(got[1].Record), got[2].Status}, `[{"z":1.50,"a":"A"} {"z":1.50,"a":"B"} queued]`)
		},
		"meta makes a revision only if it matters": func(t *testing.T, r *rig) {
			for _, matters := range []bool{false, true} {
				id := fmt.Sprint(matters)
				subs := []Submission{r.submission(id, "A"), r.submission(id, "A"), r.submission(id, "A")}
				for _, i := range []int{0, 2, 1} {
					subs[i].MetaMatters, subs[i].Document.Meta = matters, json.RawMessage(fmt.Sprintf(`{"n":%d}`, i))
					if _, err := r.Claim(t.Context(), us, subs[i]); matters || i == 0 {
						ok(t, err)
					} else {
						is(t, err, ErrBusy)
					}
				}
			}
			r.want(`SELECT id, meta->'n' FROM winnow.jobs ORDER BY id`, "false|2; true|2")
		},
		"a document whose text was lost can be submitted again": func(t *testing.T, r *rig) {
			lost := func() Submission {
				sub := r.submission("a", "text")
				sub.Document.Text, sub.DigestOnly = "", true
				return sub
			}
			job, err := r.Claim(t.Context(), us, lost())
			ok(t, err)
			r.record(job, nil, reject(extract.Unreadable))
			r.record(r.claim("a"), nil, success(`{}`))
			_, err = r.Claim(t.Context(), us, lost())
			is(t, err, ErrEnded)
			r.want(`SELECT status, document FROM winnow.jobs`, "succeeded|text")
		},
	})
}
