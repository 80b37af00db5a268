package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Funnel counts the documents that have a record or a reject, by what it took to end them.
type Funnel struct{ Cached, FirstTry, Repaired, Reasked, Recovered, Fallbacks, ByReader, Corrected, Rejected int64 }

// Stage names the count of a [Funnel] that a document belongs to. It is empty for one with no record and no reject.
type Stage string

// Add counts n documents of a stage.
func (f *Funnel) Add(stage Stage, n int64) {
	switch stage {
	case "cached":
		f.Cached += n
	case "first_try":
		f.FirstTry += n
	case "repaired":
		f.Repaired += n
	case "reasked":
		f.Reasked += n
	case "recovered":
		f.Recovered += n
	case "fallback":
		f.Fallbacks += n
	case "reader":
		f.ByReader += n
	case "corrected":
		f.Corrected += n
	case "rejected":
		f.Rejected += n
	}
}

const (
	// roundFlags sum up a job's attempts. Only those count for which in_round holds: the lead's, in the job's round.
	roundFlags = `
		coalesce(bool_or(in_round AND purpose = 'reask'), false) AS reasked,
		coalesce(bool_or(in_round AND outcome = 'accepted' AND repairs <> '{}'), false) AS repaired,
		coalesce(bool_or(in_round AND outcome = 'accepted'), false) AS accepted,
		coalesce(bool_or(in_round AND reply IS NOT NULL AND outcome NOT IN ('accepted', 'tool_call', 'embedded')), false) AS turned_down`

	// stageOfJob is the [Stage] of a job j, whose roundFlags are in a. A record is recovered if it was
	// found in a stored reply, so that no reply was accepted in the job's round and under its version.
	stageOfJob = `CASE
		WHEN j.status = 'rejected' THEN 'rejected'
		WHEN j.status IS DISTINCT FROM 'succeeded' THEN ''
		WHEN j.correction IS NOT NULL THEN 'corrected'
		WHEN j.fallback THEN 'fallback'
		WHEN j.cached THEN 'cached'
		WHEN EXISTS (SELECT FROM winnow_private.job_readings r WHERE r.without_lead AND r.job = j.id AND r.round = j.round) THEN 'reader'
		WHEN (a.turned_down OR NOT a.accepted) IS TRUE AND NOT EXISTS (
			SELECT FROM winnow_private.attempt x WHERE x.job = j.id AND x.round = j.round AND x.reading = 0 AND x.outcome = 'accepted'
			AND (SELECT version FROM winnow_private.request_head WHERE id = x.head) = j.version
			OFFSET 0) THEN 'recovered' -- OFFSET keeps the planner from reading every attempt for this
		WHEN a.reasked THEN 'reasked'
		WHEN a.repaired THEN 'repaired'
		ELSE 'first_try' END`

	// Most jobs have just one accepted attempt. Leaving those attempts out gives them no flags, and the same stage much sooner.
	selectFunnel = `
		SELECT ` + stageOfJob + `, count(*)
		FROM winnow_private.job j
		LEFT JOIN (
			SELECT job, round, ` + roundFlags + `
			FROM (
				SELECT job, round, true AS in_round, purpose, outcome, repairs, reply FROM winnow_private.attempt
				WHERE batch = $1 AND reading = 0 AND (purpose = 'reask' OR outcome <> 'accepted' OR repairs <> '{}')
				UNION ALL -- a round that began with a recovered record may have no attempt
				SELECT job, round, true, NULL, NULL, NULL, NULL FROM winnow_private.event WHERE kind = 'recovery'
			) attempts GROUP BY job, round
		) a ON a.job = j.id AND a.round = j.round
		WHERE j.batch = $1 AND j.latest
		GROUP BY 1`
)

// Funnel is all zeros for a batch that the ledger does not have.
func (r *Reader) Funnel(ctx context.Context, batch db.BatchID) (funnel Funnel, err error) {
	type count struct {
		Stage     Stage
		Documents int64
	}
	counts, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[count], selectFunnel, batch)
	for _, c := range counts {
		funnel.Add(c.Stage, c.Documents)
	}
	return funnel, db.Wrap("reading the funnel", err)
}
