package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// repliesBehind lists what [Reader.recordIn] needs to read the record of an accepted attempt t.
const repliesBehind = `(
	SELECT json_agg(json_build_object('N', n, 'Mode', output_mode, 'Reply', reply, 'Patch', patch) ORDER BY n)
	FROM winnow_private.attempt
	WHERE job = t.job AND round = t.round AND reading = t.reading AND (n = t.n OR n < t.n AND t.patch IS NOT NULL))`

// grownSinceCorrection lists each [extract.Grown] of a job j after its first correction c. What has replaced a grown record has a copy of it.
const grownSinceCorrection = `(
	SELECT json_agg(json_build_object('Plan', g.plan, 'Record', (
		SELECT record FROM (
			SELECT j.record UNION ALL SELECT previous_record FROM winnow_private.growth WHERE job = j.id
			UNION ALL SELECT previous_record FROM winnow_private.correction WHERE job = j.id
		) had WHERE winnow_private.record_key(record) = g.record_key LIMIT 1)) ORDER BY g.round)
	FROM winnow_private.growth g WHERE g.job = j.id AND g.outcome = 'grown' AND g.started_at > c.corrected_at)`

// selectAnswers gathers what [answerFacts.withoutPeople] decides from.
const selectAnswers = `
	SELECT j.id, j.document_id, c.id IS NOT NULL, j.round > 1, coalesce(c.previous_status, j.status),
	       CASE WHEN c.id IS NULL THEN j.record ELSE c.previous_record END,
	       coalesce(hint.kind, ''), hint.input, coalesce(latest.kind, ''), coalesce(latest.result, ''), latest.record,
	       coalesce(accepted.version, ''), accepted.replies,
	       coalesce((SELECT max(source) FROM winnow_private.event WHERE job = j.id AND round = r.round AND result = 'hit'), 0),
	       coalesce(a.replied, false), coalesce(a.replies, 0), coalesce(a.repaired, false),
	       coalesce(a.reread, false) OR EXISTS (SELECT FROM winnow_private.event WHERE job = j.id AND round > r.round AND kind = 'recovery'),
	       coalesce(a.calls, 0), CASE WHEN coalesce(a.unpriced, 0) = 0 THEN coalesce(a.cost, 0) END, coalesce(a.max_cost, 0),
	       CASE WHEN c.id IS NOT NULL THEN ` + grownSinceCorrection + ` END
	FROM winnow_private.job j
	-- The round that counts is the latest that has had an answer, so that starting a replay hides none. A growth adds to its record's round.
	CROSS JOIN LATERAL (
		SELECT coalesce((SELECT first_round FROM winnow_private.growth WHERE job = j.id AND round = j.round), greatest(
			(SELECT max(round) FROM winnow_private.attempt WHERE job = j.id AND reply IS NOT NULL AND purpose <> 'embed'),
			(SELECT max(round) FROM winnow_private.event WHERE job = j.id AND result = 'hit' AND kind <> 'recovery')), j.round) AS round
	) r
	-- The first correction holds how the job stood before any.
	LEFT JOIN LATERAL (SELECT * FROM winnow_private.correction WHERE job = j.id ORDER BY id LIMIT 1) c ON true
	-- The first time that a person's words went to the model.
	LEFT JOIN LATERAL (
		SELECT * FROM winnow_private.event
		WHERE job = j.id AND round >= r.round
		  AND CASE WHEN kind = 'review' THEN result = 'replied'
		           WHEN kind IN ('question', 'approval', 'interruption') THEN result IN ('replied', 'edited', 'refused') AND output IS NOT NULL END
		ORDER BY n LIMIT 1
	) hint ON true
	-- The latest step that was about a valid record.
	LEFT JOIN LATERAL (
		SELECT kind, result, CASE result WHEN 'hit' THEN output ELSE input END AS record FROM winnow_private.event
		WHERE job = j.id AND round >= r.round AND (kind IN ('review', 'verify') OR result = 'hit' AND kind <> 'neighbour')
		ORDER BY n DESC LIMIT 1
	) latest ON true
	LEFT JOIN LATERAL (
		SELECT h.version, ` + repliesBehind + ` AS replies
		FROM winnow_private.attempt t JOIN winnow_private.request_head h ON h.id = t.head
		WHERE t.job = j.id AND t.round = r.round AND t.reading = 0 AND t.part = 0 AND t.outcome = 'accepted'
		  AND coalesce(c.previous_status, j.status) NOT IN ('succeeded', 'rejected')
		ORDER BY t.n LIMIT 1
	) accepted ON true
	-- An earlier round with the same task and model was a try like any other. A part that
	-- no accepted reply stands behind was recovered under a later version.
	-- All readings count in the cost. The tries are the lead's or, if it gave no record, those of the first reading that did.
	LEFT JOIN LATERAL (
		SELECT max(replies) AS replies, bool_or(repaired) AS repaired, bool_or(NOT answered_validly) AS reread,
		       bool_or(bool_or(replied)) OVER () AS replied, (sum(sum(calls)) OVER ())::bigint AS calls,
		       sum(sum(unpriced)) OVER () AS unpriced, sum(sum(cost)) OVER () AS cost, sum(sum(max_cost)) OVER () AS max_cost
		FROM (
			SELECT reading, bool_or(reply IS NOT NULL AND purpose <> 'embed') AS replied,
			       count(reply) FILTER (WHERE unaided AND outcome NOT IN ('tool_call', 'embedded', 'late') AND (round = r.round OR outcome <> 'accepted')) AS replies,
			       bool_or(valid AND repairs <> '{}') AS repaired,
			       bool_or(valid OR part > 0 AND outcome = 'declined') AS answered_validly,
			       count(*) AS calls, count(*) - count(cost_usd) AS unpriced, sum(cost_usd) AS cost,
			       sum(coalesce(ceiling_usd, cost_usd)) AS max_cost
			FROM winnow_private.attempt t, LATERAL (
				SELECT hint.n IS NULL OR t.reading <> 0 OR t.n <= hint.attempt OR hint.attempt = 0 AND t.started_at < hint.started_at AS unaided,
				       t.round = r.round AND CASE WHEN hint.kind = 'review' AND t.reading = 0 THEN t.n = hint.attempt OR t.part <> 0 ELSE t.outcome = 'accepted' END AS valid
			) facts
			WHERE job = j.id AND (round >= r.round OR (round, model) IN (
				SELECT round, model FROM winnow_private.attempt
				WHERE job = j.id AND head IN (SELECT head FROM winnow_private.attempt WHERE job = j.id AND round = r.round)))
			GROUP BY reading, part
		) parts
		GROUP BY reading ORDER BY reread, reading < 0, reading LIMIT 1
	) a ON true`

const (
	selectAnswersByID  = selectAnswers + ` WHERE j.batch = $1 AND j.document_id = ANY($2) AND j.latest`
	selectAnswersByJob = selectAnswers + ` WHERE j.id = ANY($1)`
)

// answerFacts is what the ledger says of a job, as it stood before any correction.
type answerFacts struct {
	accuracy.Answer
	job    int64
	id     string
	status extract.Status
	// hint is the first question whose answer was shown to the model.
	hint extract.EventKind
	// hinted is the record that this question was about, if it was a review.
	hinted []byte
	// latest is the latest step that was about a valid record, and held is that record.
	latest extract.Event
	held   []byte
	// accepted ends with a good reply of a job that has not ended, after any that it patches. version is what it was asked under.
	accepted []extract.Attempt
	version  string
	// source is the job whose record a cache offered, or 0. isCopy says that the record is that one.
	source int64
	isCopy bool
	// grown is set if the record has grown since it was corrected.
	grown []extract.Grown
}

func scanAnswerFacts(row pgx.CollectableRow) (f answerFacts, err error) {
	err = row.Scan(&f.job, &f.id, &f.Corrected, &f.Replayed, &f.status, (*[]byte)(&f.Record),
		&f.hint, &f.hinted, &f.latest.Kind, &f.latest.Result, &f.held, &f.version, &f.accepted, &f.source,
		&f.Answered, &f.Replies, &f.Repaired, &f.Reread, &f.Calls, &f.Cost, &f.MaxCost, &f.grown)
	return f, err
}

// withoutPeople is the answer that the models had given before any person corrected, reviewed or helped.
func (f answerFacts) withoutPeople() accuracy.Answer {
	a := f.Answer
	switch {
	case f.hint == extract.ReviewEvent:
		a.Record, a.Reviewed, a.Pruned = f.hinted, true, f.hinted == nil
	case f.hint != "":
		a.Record, a.Helped = nil, true
	case f.status == extract.Succeeded:
	case f.status == extract.Rejected && f.latest.Result != extract.Denied:
	case f.latest.Kind == extract.ReviewEvent:
		a.Record, a.Reviewed, a.Pruned = f.held, true, f.held == nil
	case f.latest.Result == extract.Objected:
		a.Open = true
	default:
		a.Record, a.Open = f.held, true
	}
	a.Answered = a.Answered || a.Record != nil || !a.Open
	a.Reviewed = a.Reviewed && !a.Corrected
	return a
}

// Answers returns what the models made of some documents by themselves, by id. A
// document that the batch lacks is left out.
func (r *Reader) Answers(ctx context.Context, batch db.BatchID, ids []string) (map[string]accuracy.Answer, error) {
	answers := map[string]accuracy.Answer{}
	for some := range slices.Chunk(ids, pageSize) {
		found, err := r.answersByID(ctx, batch, some)
		if err != nil {
			return nil, fmt.Errorf("reading the models' answers: %w", err)
		}
		for _, f := range found {
			answers[f.id] = f.Answer
		}
	}
	return answers, nil
}

func (r *Reader) answersByID(ctx context.Context, batch db.BatchID, ids []string) ([]answerFacts, error) {
	found, err := r.readAnswers(ctx, selectAnswersByID, batch, ids)
	if err != nil {
		return nil, err
	}
	return found, r.traceCopies(ctx, found)
}

func (r *Reader) readAnswers(ctx context.Context, query string, args ...any) ([]answerFacts, error) {
	found, err := db.LookUp(ctx, r.pool, scanAnswerFacts, query, args...)
	if err != nil {
		return nil, err
	}
	for i := range found {
		f := &found[i]
		if f.Answer = f.withoutPeople(); f.Open && f.Record == nil && f.version != "" {
			if f.Record, err = r.recordIn(ctx, f.accepted, f.version); err != nil {
				return nil, err
			}
			f.Pruned = f.Record == nil
		}
		if f.Record != nil && f.grown != nil {
			f.Record = extract.WithLaterFields(f.Record, f.grown)
		}
	}
	return found, nil
}

// recordIn reads the record of the last reply, which was accepted. The checks that need the document
// passed when it was accepted, so their failing here, without the document, is ignored.
func (r *Reader) recordIn(ctx context.Context, replies []extract.Attempt, versionID string) (json.RawMessage, error) {
	version, err := r.version(ctx, versionID)
	if err != nil {
		return nil, err
	}
	for i := range replies {
		replies[i].Outcome = extract.Accepted // so that it is checked
	}
	switch a := extract.Restore(task.Task{Version: version}, task.Document{}, replies)[len(replies)-1]; a.Outcome {
	case extract.BrokenRule, extract.Ungrounded:
		return a.Candidate, nil
	default:
		return a.Record, nil
	}
}

// traceCopies gives each record from a cache the history of its original, which may have taken retries, or be a person's.
func (r *Reader) traceCopies(ctx context.Context, found []answerFacts) error {
	copies := map[int64][]*accuracy.Answer{}
	var sources []int64
	for i := range found {
		if f := &found[i]; f.source != 0 && f.Replies == 0 && f.Record != nil {
			copies[f.source], sources = append(copies[f.source], &f.Answer), append(sources, f.source)
			f.isCopy, f.Reread = true, false
		}
	}
	if sources == nil {
		return nil
	}
	originals, err := r.readAnswers(ctx, selectAnswersByJob, sources)
	for _, original := range originals {
		for _, a := range copies[original.job] {
			a.Replies, a.Repaired, a.Reread = original.Replies, original.Repaired, original.Reread
			if original.Corrected || original.hint != "" {
				a.Record, a.Pruned, a.Helped = original.Record, original.Pruned, original.Helped
				a.Corrected, a.Reviewed = a.Corrected || original.Corrected, a.Reviewed || original.Reviewed
			}
		}
	}
	return err
}

// pageSize is how many jobs one statement reads.
const pageSize = 1000

// BatchVersion loads the version that a batch was last run under, or else that of its newest job.
func (r *Reader) BatchVersion(ctx context.Context, batch db.BatchID) (*task.Version, error) {
	var id string
	err := r.pool.QueryRow(ctx, r.pool.SQL(`
		SELECT coalesce(version, (SELECT version FROM winnow_private.job WHERE batch = $1 ORDER BY id DESC LIMIT 1), '')
		FROM winnow_private.batch WHERE id = $1`), batch).Scan(&id)
	if err != nil {
		return nil, fmt.Errorf("finding the batch's version: %w", db.NotFound(err))
	}
	return r.version(ctx, id)
}
