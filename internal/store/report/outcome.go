package report

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Outcome is a document's status and result. Its JSON form is a line of a run's output.
type Outcome struct {
	// Batch is set in an export of several batches.
	Batch  string          `json:"batch,omitempty"`
	ID     string          `json:"id"`
	Status extract.Status  `json:"status"`
	Record json.RawMessage `json:"record,omitempty"`
	Marks
	// Incomplete says that an export has left the held values out of Record.
	Incomplete bool `json:"incomplete,omitempty"`

	Reason    extract.Reason  `json:"reason,omitempty"`
	Error     string          `json:"error,omitempty"`
	Candidate json.RawMessage `json:"candidate,omitempty"`
	Meta      json.RawMessage `json:"meta,omitempty"`
	Model     string          `json:"model,omitempty"`
	Fallback  bool            `json:"fallback,omitempty"`
	Cached    bool            `json:"cached,omitempty"`
	// Unchecked lists the grounded values that only an image could confirm.
	Unchecked json.RawMessage `json:"unchecked,omitempty"`
	// Unread lists what a person sees in the file and the model was not shown.
	Unread json.RawMessage `json:"unread,omitempty"`
	// CorrectedBy is who gave the record, if a person did.
	CorrectedBy string `json:"corrected_by,omitempty"`
	// Verdict is what an audit has found of the record.
	Verdict  Verdict    `json:"audit_verdict,omitempty"`
	Attempts int64      `json:"attempts"`
	Cost     cost.Money `json:"cost_usd"`
	// Stamp changes with the batch, the document, its record or candidate, and an approval in a sheet, so that an edited copy can be told from an old one.
	// It is the first part of [Story.Stamp].
	Stamp string `json:"stamp,omitempty"`
	// ReplacedRevision is the number of this revision if a later submission has replaced it, and otherwise 0.
	ReplacedRevision int64 `json:"replaced_revision,omitempty"`
	// ExportedAt is set in an increment. Of two lines for one document, the newer has the later time.
	ExportedAt string `json:"exported_at,omitempty"`

	// ApprovedBy is who has approved the record, and Document what [Snapshot.DocumentChars] asks for of its text.
	ApprovedBy, Document string `json:"-"`
	// Job is 0 for a document that is only in the stream.
	Job        int64     `json:"-"`
	Version    string    `json:"-"`
	Models     string    `json:"-"`
	FinishedAt time.Time `json:"-"`
	Stage      Stage     `json:"-"`
	// LacksImages says that its file has pictures, and was converted for models that are sent none.
	LacksImages bool `json:"-"`
	// OutdatedText says that format version 1 made the text, from a file that is now converted differently.
	OutdatedText bool `json:"-"`
	// Reasked says that the job's current round had a re-ask.
	Reasked bool `json:"-"`
	// Recent is the part of Attempts and Cost that came after a given time.
	RecentAttempts int64      `json:"-"`
	RecentCost     cost.Money `json:"-"`
	Estimated      int64      `json:"-"`
	// NotRun counts the attempts for provider batches that the model never answered.
	NotRun int64 `json:"-"`
	// ByBatch counts the replies that came from provider batches, and Saved is how much more they would have cost live.
	ByBatch int64           `json:"-"`
	Saved   decimal.Decimal `json:"-"`
	// Unsure is what Cost may leave out, and RecentExcess the recent part of its excess.
	Unsure       cost.Unsure     `json:"-"`
	RecentExcess decimal.Decimal `json:"-"`
}

const (
	// StampPrefix begins the stamp of a latest revision.
	StampPrefix = db.StampPrefix
	// ReplacedStampPrefix begins the stamp of a revision that has been replaced.
	ReplacedStampPrefix = db.ReplacedStampPrefix
	// IncompleteStampPrefix takes the place of StampPrefix where held values are left out.
	IncompleteStampPrefix = "i"
)

const (
	// jobColumns are what outcomeColumns need of a job. Only a replaced revision's number is worth counting.
	jobColumns = `
		id, batch, document_id, digest, round, status, record, reason, error, candidate, model, fallback, cached, unchecked, correction,
		version, models, finished_at, audit_verdict, CASE WHEN NOT latest THEN revision END AS replaced FROM `

	// A job that is growing has no record in jobsAsTheyAre, and its earlier outcome in deliveredJobs.
	jobsAsTheyAre = `winnow_private.job_detail`
	deliveredJobs = `winnow_private.delivered_job`

	// anyApproval is evaluated once for a query, and saves a ledger that has none two lookups for each job.
	anyApproval = `(SELECT min(job) FROM winnow_private.event WHERE kind = 'review' AND result = 'approved') IS NOT NULL`
	// anyAdoption saves one in the same way. Only an upgraded ledger has any.
	anyAdoption = `(SELECT min(job) FROM winnow_private.adoption) IS NOT NULL`

	// lineColumns are what [scanLine] reads after the id and the origin: of a job j, and of its outcomeDetails.
	lineColumns = `
		coalesce(j.status, 'queued'), j.record, coalesce(j.reason, ''), coalesce(j.error, ''), j.candidate,
		d.meta, CASE WHEN j.correction IS NULL THEN d.unread END, o.text_digest, coalesce(j.model, ''), coalesce(j.fallback, false),
		coalesce(j.cached, false), j.unchecked, coalesce((SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction), ''),
		a.calls, a.cost, coalesce(j.id, 0), coalesce(j.audit_verdict, ''), coalesce(j.replaced, 0),
		CASE WHEN ` + anyApproval + ` THEN ` + db.LateApproval + ` ELSE 0 END`

	// outcomeColumns are the same for [scanOutcome].
	outcomeColumns = lineColumns + `,
		coalesce(d.lacks_images, false), coalesce(o.outdated, false), coalesce(j.version, ''), coalesce(j.models, ''), coalesce(j.finished_at, 'epoch'),
		a.reasked, a.recent_calls, a.recent_cost, a.estimated,
		coalesce(CASE WHEN ` + anyApproval + ` THEN ` + db.ApprovedBy + ` END, ''),
		` + stageOfJob + `,
		a.lost, a.unmetered, a.in_flight, a.batched, a.excess, a.recent_excess, a.by_batch, a.saved, a.not_run`

	outcomeDetails = `
		LEFT JOIN LATERAL (SELECT meta, unread, lacks_images FROM winnow_private.document WHERE job = j.id LIMIT 1) d ON true
		LEFT JOIN LATERAL (SELECT outdated, text_digest FROM winnow_private.adoption WHERE job = j.id AND ` + anyAdoption + ` LIMIT 1) o ON true,
		LATERAL (
			SELECT count(*) AS calls,
			       CASE WHEN count(*) = count(cost_usd) THEN coalesce(sum(cost_usd), 0) END AS cost,
			       coalesce(bool_or(round = j.round AND reading = 0 AND purpose = 'reask'), false) AS reasked,
			       count(*) FILTER (WHERE batched AND reply IS NOT NULL) AS by_batch, coalesce(sum(saved_usd), 0) AS saved,
			       count(*) FILTER (WHERE outcome = 'not_run') AS not_run,
			       count(*) FILTER (WHERE started_at >= $2) AS recent_calls,
			       CASE WHEN count(*) FILTER (WHERE started_at >= $2 AND cost_usd IS NULL) = 0
			            THEN coalesce(sum(cost_usd) FILTER (WHERE started_at >= $2), 0) END AS recent_cost,
			       coalesce(sum(ceiling_usd - cost_usd) FILTER (WHERE started_at >= $2), 0) AS recent_excess,
			       count(*) FILTER (WHERE estimated AND NOT (batched AND outcome = 'running')) AS estimated, ` + unsureColumns + `
			FROM winnow_private.attempt WHERE job = j.id
		) a`

	selectOutcomes = `
		SELECT k.id, int4send($1) || k.digest, ` + outcomeColumns + `
		FROM unnest($3::text[], $4::bytea[]) WITH ORDINALITY AS k(id, digest, place)
		LEFT JOIN LATERAL (
			(SELECT ` + jobColumns + jobsAsTheyAre + ` WHERE batch = $1 AND document_id = k.id AND latest AND digest = k.digest)
			UNION ALL
			(SELECT ` + jobColumns + jobsAsTheyAre + ` WHERE batch = $1 AND document_id = k.id AND NOT latest AND digest = k.digest ORDER BY id DESC)
			LIMIT 1
		) j ON true
		` + outcomeDetails + `
		ORDER BY k.place`
)

// Outcomes returns one outcome for each key, in order. Calls from since on count as recent.
func (r *Reader) Outcomes(ctx context.Context, batch db.BatchID, keys []db.Key, since time.Time) ([]Outcome, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	ids, digests := make([]string, len(keys)), make([][]byte, len(keys))
	for i, k := range keys {
		ids[i], digests[i] = db.Text(k.ID), k.Digest[:]
	}
	outcomes, err := db.LookUp(ctx, r.pool, scanOutcome, selectOutcomes, batch, since, ids, digests)
	return outcomes, db.Wrap("reading outcomes", err)
}

// OutcomesOfJobs is Outcomes for particular revisions.
func (r *Reader) OutcomesOfJobs(ctx context.Context, batch db.BatchID, jobs []int64, since time.Time) ([]Outcome, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	outcomes, err := db.LookUp(ctx, r.pool, scanOutcome, selectOutcomesOfJobs+fromJobsInOrder(jobsAsTheyAre), batch, since, jobs)
	return outcomes, db.Wrap("reading outcomes", err)
}

func scanOutcome(row pgx.CollectableRow) (o Outcome, err error) {
	err = scanLine(row, &o, &o.LacksImages, &o.OutdatedText, &o.Version, &o.Models, &o.FinishedAt,
		&o.Reasked, &o.RecentAttempts, &o.RecentCost, &o.Estimated, &o.ApprovedBy, &o.Stage,
		&o.Unsure.Lost, &o.Unsure.Unmetered, &o.Unsure.InFlight, &o.Unsure.Batched, &o.Unsure.Excess, &o.RecentExcess, &o.ByBatch, &o.Saved, &o.NotRun)
	return o, err
}

// scanLine reads an outcome's job and what its JSON shows, but for the marks. The columns after those go to more.
func scanLine(row pgx.CollectableRow, o *Outcome, more ...any) error {
	var (
		origin     []byte // the batch and the digest
		textDigest []byte
		approval   int
	)
	// As plain bytes, the JSON is passed on as it was stored, and not parsed.
	err := row.Scan(append([]any{&o.ID, &origin, &o.Status, (*[]byte)(&o.Record), &o.Reason, &o.Error, (*[]byte)(&o.Candidate),
		(*[]byte)(&o.Meta), (*[]byte)(&o.Unread), &textDigest, &o.Model, &o.Fallback, &o.Cached, (*[]byte)(&o.Unchecked), &o.CorrectedBy,
		&o.Attempts, &o.Cost, &o.Job, &o.Verdict, &o.ReplacedRevision, &approval}, more...)...)
	// A job that has been given its file keeps its stamp, so a sheet that was exported before can still be imported.
	copy(origin[len(origin)-len(textDigest):], textDigest)
	o.Stamp = db.Stamp{Replaced: o.ReplacedRevision > 0, Origin: origin, Record: o.Record, Candidate: o.Candidate, Approval: approval}.Short()
	return err
}
