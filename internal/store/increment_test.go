package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"winnow/internal/accuracy/certify"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/extract"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

// warehouse upserts the increments of all the rig's batches.
type warehouse struct {
	*rig
	filter report.Filter
	since  *report.LogPosition
	lines  map[string]string
}

// read applies a snapshot to some lines. A pending document counts as absent, since its progress is no change.
func (w *warehouse) read(extent report.Extent, lines map[string]string) (at report.LogPosition, count int, err error) {
	apply := func(o report.Outcome) error {
		count, o.ExportedAt = count+1, ""
		line, err := json.Marshal(o)
		if lines[o.Batch+"/"+o.ID] = string(line) + o.ApprovedBy; o.Status == extract.Pending || o.Status == report.Withdrawn {
			delete(lines, o.Batch+"/"+o.ID)
		}
		return err
	}
	err = w.Reports.Snapshot(w.t.Context(), extent, w.filter, func(s report.Snapshot) error {
		at = s.Position
		return errors.Join(s.Withdrawals(w.t.Context(), apply), s.Outcomes(w.t.Context(), apply))
	})
	return at, count, err
}

// load applies the next increment, checks the result against a whole export, and returns the increment's size.
func (w *warehouse) load(after string) int {
	w.t.Helper()
	at, count, err := w.read(report.Extent{Task: "products", IsIncrement: true, Since: w.since}, w.lines)
	ok(w.t, err)
	w.since = &at
	whole := map[string]string{}
	_, _, err = w.read(report.Extent{Task: "products"}, whole)
	ok(w.t, err)
	if fmt.Sprint(w.lines) != fmt.Sprint(whole) {
		w.t.Fatalf("with %+v, after %s:\n got %v\nwant %v", w.filter, after, w.lines, whole)
	}
	return count
}

func (r *rig) warehouse(filter report.Filter) *warehouse {
	return &warehouse{rig: r, filter: filter, lines: map[string]string{}}
}

func (r *rig) numberChanges() {
	r.t.Helper()
	_, err := r.NumberChanges(r.t.Context())
	ok(r.t, err)
}

// certify accepts the values of some rank or above, or none if that is 0. It draws a sample if there is none, or if told to.
func (r *rig) certify(cutoff float64, redraw bool) error {
	ctx := r.t.Context()
	return r.Certify(ctx, r.batch, func(c *Certifier) error {
		all, err := c.Certificates(ctx)
		if err == nil && (redraw || len(all) == 0) {
			all = make([]Certificate, 1)
			all[0].Sample, _, err = c.NewSample(ctx)
		}
		if err == nil {
			err = c.PutInForce(ctx, all[0])
		}
		if err == nil {
			all, err = c.Certificates(ctx)
		}
		if err != nil {
			return err
		}
		result := certify.Result{State: certify.Waiting}
		if cutoff > 0 {
			result.State, result.Set.Cutoff = certify.Certified, cutoff
		}
		return c.SaveResult(ctx, all[0], result)
	})
}

func (r *rig) score(job int64, p float64) error {
	calibration, err := r.SaveCalibration(r.t.Context(), report.Scope{Task: "products"}, &confidence.Model{}, nil)
	ok(r.t, err)
	var round int
	ok(r.t, r.pool.QueryRow(r.t.Context(), r.sql(`SELECT round FROM winnow_private.job WHERE id = $1`), job).Scan(&round))
	return r.SaveScores(r.t.Context(), calibration.ID, []report.Scored{{Job: job, Round: round, Confidence: map[string]float64{"n": p, "m": 0.9}}})
}

// changer makes changes at random. It has few texts and records, so that identical documents and returns to an earlier state are common.
type changer struct {
	*rig
	*rand.Rand
	unbilled []AttemptKey
}

func (c *changer) anyRecord() string { return fmt.Sprintf(`{"n":%d,"m":0}`, c.IntN(2)) }

func (c *changer) submit(id string) error {
	sub := c.submission(id, fmt.Sprint("text ", c.IntN(5)/4))
	sub.Document.Meta = fmt.Appendf(nil, `{"shop":%d}`, c.IntN(5)/4)
	job, err := c.Claim(c.t.Context(), us, sub)
	if errors.Is(err, ErrEnded) {
		return nil
	} else if err != nil {
		return err
	}
	c.unbilled = append(c.unbilled, c.beginWith(job, c.request()))
	ends := []*Release{reject(extract.InvalidOutput), shelve(0), {End: &extract.End{Status: extract.Waiting}}}
	for range 7 {
		ends = append(ends, success(c.anyRecord()))
	}
	return c.tryRecord(job, nil, ends[c.IntN(len(ends))])
}

// grow keeps a record's n. It drops the other fields for free or, through a worker that may fail, asks for m.
func (c *changer) grow(number int64, asks bool) error {
	ctx := c.t.Context()
	var (
		g    = Growth{Job: number, Plan: &task.Growth{}}
		kept string
	)
	err := c.pool.QueryRow(ctx, c.sql(`SELECT round, record::text, format('"n":%s', record -> 'n') FROM winnow_private.job WHERE id = $1 AND status = 'succeeded'`),
		number).Scan(&g.Round, (*[]byte)(&g.Plan.Before), &kept)
	if err != nil {
		return err
	}
	if g.Plan.Kept = []byte("{" + kept + "}"); !asks {
		g.End = &extract.End{Record: g.Plan.Kept}
		return c.Grow(ctx, []Growth{g}, "v1", "")
	}
	ok(c.t, c.Grow(ctx, []Growth{g}, "v1", ""))
	job, err := c.Wake(ctx, us, c.batch, number)
	ok(c.t, err)
	return c.tryRecord(job, nil, []*Release{success("{" + kept + `,"m":1}`), reject(extract.InvalidOutput)}[c.IntN(3)/2])
}

type change struct {
	name string
	make func(report.LatestOutcome) error
}

func (c *changer) changes() []change {
	ctx := c.t.Context()
	ann := func() Reviewer { return Reviewer{Batch: c.batch, Queue: "held", Name: "ann"} }
	return []change{
		{"a submission", func(s report.LatestOutcome) error { return c.submit(s.ID) }},
		{"a replay", func(s report.LatestOutcome) error { return c.Reopen(ctx, []int64{s.Job}, "v1", "") }},
		{"a late bill", func(report.LatestOutcome) error {
			c.complete(c.unbilled[c.IntN(len(c.unbilled))], answer(extract.Accepted, "{}", "0.7"))
			return nil
		}},
		{"a correction", func(s report.LatestOutcome) error {
			_, err := c.Correct(ctx, Correction{Job: s.Job, End: extract.End{Record: []byte(c.anyRecord())}, Version: "v1", By: "ann", Seen: s.WholeStamp})
			return errors.Join(err, c.NoteCorrection(ctx, ann(), s.ID, "n"))
		}},
		{"a verdict on a value", func(s report.LatestOutcome) error {
			_, err := c.JudgeValues(ctx, ValueVerdicts{Job: s.Job, Paths: []string{"n"}, Right: c.IntN(3) > 0, By: "ann", Seen: s.WholeStamp})
			return errors.Join(err, c.NoteVerdict(ctx, ann(), s.ID, "n"))
		}},
		{"an undo", func(report.LatestOutcome) error {
			step, err := c.LastStep(ctx, c.batch, "ann")
			if step == nil {
				return errors.Join(err, ErrNotFound)
			}
			return c.UndoStep(ctx, *step)
		}},
		{"an audit", func(s report.LatestOutcome) error {
			return c.SaveVerdict(ctx, Verdict{Job: s.Job, Right: c.IntN(2) == 0, By: "bob", Seen: s.WholeStamp})
		}},
		{"an approval", func(s report.LatestOutcome) error {
			_, err := c.Approve(ctx, Approval{Job: s.Job, By: "cy", Seen: s.WholeStamp})
			return err
		}},
		{"a calibration", func(s report.LatestOutcome) error { return c.score(s.Job, []float64{0.3, 0.7}[c.IntN(2)]) }},
		{"a certificate", func(report.LatestOutcome) error {
			return c.certify([]float64{0, 0.2, 0.5, 0.8}[c.IntN(4)], c.IntN(4) == 0)
		}},
		{"a field that is removed", func(s report.LatestOutcome) error { return c.grow(s.Job, false) }},
		{"a field that is added", func(s report.LatestOutcome) error { return c.grow(s.Job, true) }},
		{"a compaction", func(report.LatestOutcome) error { return c.compactChanges(ctx, c.batch) }},
	}
}

func (r *rig) latest(id string) report.LatestOutcome {
	found, err := r.Reports.LatestOutcomes(r.t.Context(), r.batch, []string{id})
	ok(r.t, err)
	return found[id]
}

func incrementsAddUp(t *testing.T, r *rig) {
	c := &changer{rig: r, Rand: rand.New(rand.NewPCG(1, 2))}
	warehouses := []*warehouse{
		r.warehouse(report.Filter{}), r.warehouse(report.Filter{Statuses: []string{"succeeded"}}),
		r.warehouse(report.Filter{Gold: true}), r.warehouse(report.Filter{Held: true}),
	}
	changes, effective, known := c.changes(), map[string]bool{"a compaction": true}, map[string]bool{}
	for step := range 300 {
		var err error
		batch, id := fmt.Sprint("batch", c.IntN(1+min(step/30, 2))), fmt.Sprint(step/80+c.IntN(3))
		r.batch, err = r.EnsureBatch(t.Context(), "products", batch)
		ok(t, err)
		if !known[batch+id] {
			known[batch+id] = true
			ok(t, c.submit(id))
		}
		next := changes[max(0, c.IntN(len(changes)+2)-2)]
		before := fmt.Sprint(warehouses[0].lines)
		err = next.make(r.latest(id)) // the ledger refuses many, such as an audit of a reject
		if c.IntN(3) > 0 {            // otherwise as on a read-only connection
			r.numberChanges()
		}
		after := fmt.Sprintf("step %d, %s of %s/%s (%v)", step, next.name, batch, id, err)
		warehouses[0].load(after)
		if other := 1 + c.IntN(6); other < len(warehouses) {
			warehouses[other].load(after)
		}
		effective[next.name] = effective[next.name] || err == nil && fmt.Sprint(warehouses[0].lines) != before
	}
	if i := slices.IndexFunc(changes, func(c change) bool { return !effective[c.name] }); i >= 0 {
		t.Errorf("%s never changed a line", changes[i].name)
	}
}

func TestIncrements(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"add up to the whole export": incrementsAddUp,
		"hold only the records whose marks a certificate changes": func(t *testing.T, r *rig) {
			w := r.warehouse(report.Filter{})
			wantSize := func(after string, err error, size int) {
				t.Helper()
				ok(t, err)
				r.numberChanges()
				equal(t, []any{after, w.load(after)}, []any{after, size})
			}
			for n := 1; n <= 3; n++ {
				id := fmt.Sprint(n)
				job, err := r.Claim(t.Context(), us, r.submission(id, id))
				ok(t, err)
				r.record(job, nil, success(`{"n":1,"m":0}`))
				wantSize("an end", r.score(job.Number, float64(n)/4), 1)
				wantSize("the same score", r.score(job.Number, float64(n)/4), 0)
			}
			wantSize("a first sample", r.certify(0, false), 3)
			wantSize("another that waits too", r.certify(0, true), 0)
			wantSize("a cutoff", r.certify(0.6, false), 3)
			wantSize("the same cutoff", r.certify(0.6, false), 0)
			wantSize("a lower cutoff", r.certify(0.4, false), 1)
		},
		"miss no job that ends while a certificate or a verdict is being stored": func(t *testing.T, r *rig) {
			w := r.warehouse(report.Filter{})
			r.record(r.claim("a"), nil, success(`{"n":1}`))
			for id, write := range map[string]string{
				"b": `INSERT INTO winnow_private.audit (job, round, is_right, audited_by, record, digest, cached)
				      SELECT id, round, false, 'bob', record, digest, false FROM winnow_private.job WHERE document_id = 'a'`,
				"c": `WITH s AS (INSERT INTO winnow_private.sample (batch, calibration) SELECT id, 0 FROM winnow_private.batch RETURNING *)
				      INSERT INTO winnow_private.certificate (batch, sample, target, plan, planned) SELECT batch, id, 1, '{}', 1 FROM s;
				      SET CONSTRAINTS ALL IMMEDIATE`,
			} {
				tx, err := r.pool.Begin(t.Context())
				ok(t, err)
				_, err = tx.Exec(t.Context(), r.sql(write))
				ok(t, err)
				r.record(r.claim(id), nil, success(`{"n":1}`))
				r.numberChanges()
				w.load("the end of " + id)
				ok(t, tx.Commit(t.Context()))
				w.load("the late commit")
			}
		},
		"bring back a record whose identical document is pruned with its verdict": func(t *testing.T, r *rig) {
			w, judged := r.warehouse(report.Filter{Statuses: []string{"succeeded"}}), r.batch
			r.record(r.claim("a"), nil, success(`{"n":1}`))
			ok(t, r.audit(r.storyOf("a"), false, "bob"))
			r.batch, _ = r.EnsureBatch(t.Context(), "products", "other")
			r.record(r.claim("b"), nil, success(`{"n":1}`))
			r.numberChanges()
			equal(t, w.load("the verdict"), 0)
			ok(t, r.Prune(t.Context(), judged, time.Now().Add(time.Hour)))
			equal(t, w.load("the prune"), 1)
		},
		"refuse a position that a restored ledger gives out again": func(t *testing.T, r *rig) {
			early, late := r.warehouse(report.Filter{}), r.warehouse(report.Filter{})
			r.withRecords(1, 1)
			r.numberChanges()
			early.load("the backup")
			r.withRecords(2, 2)
			r.numberChanges()
			late.load("the backup's future")

			// A restore puts the earlier rows in a new file.
			r.rows(`DELETE FROM winnow_private.job WHERE document_id = '2'; DELETE FROM winnow_private.change WHERE position > 1;
				UPDATE winnow_private.change_epoch SET last_position = 1 WHERE last_position > 1`)
			r.rows(`VACUUM FULL winnow_private.change`)
			for n := 3; n <= 5; n++ {
				_, _, err := late.read(report.Extent{Task: "products", IsIncrement: true, Since: late.since}, late.lines)
				is(t, err, report.ErrUnknownPosition)
				r.withRecords(n, n)
				r.numberChanges()
				equal(t, early.load("the restore"), 1)
			}
		},
	})
}
