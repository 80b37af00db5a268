package report

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/store/internal/db"
)

// Usage adds up one job's answered calls to one model, for one purpose, in one round.
type Usage struct {
	Job          int64
	Model        string
	Reading      int
	Stage        int
	Purpose      extract.Purpose
	Calls        int
	InputTokens  int
	CachedTokens int
	CacheWrites  int
	OutputTokens int
	// DurationMS leaves out the calls that went in provider batches, and LiveCost counts them as if they had not.
	DurationMS int64
	LiveCost   cost.Money
}

// Tokens is the usage that a price applies to.
func (u Usage) Tokens() llm.Usage {
	return llm.Usage{Input: u.InputTokens, Cached: u.CachedTokens, CacheWrite: u.CacheWrites, Output: u.OutputTokens}
}

// Usage returns what some jobs took, as a guide to what others will.
func (r *Reader) Usage(ctx context.Context, jobs []int64) ([]Usage, error) {
	return r.usageIn(ctx, `j.round`, jobs)
}

func (r *Reader) usageIn(ctx context.Context, round string, jobs []int64) ([]Usage, error) {
	usage, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[Usage], `
		SELECT a.job, a.model, a.reading, a.stage, a.purpose, count(*), sum(input_tokens), sum(cached_tokens), sum(cache_write_tokens),
		       sum(output_tokens), coalesce(sum(duration_ms) FILTER (WHERE NOT batched), 0),
		       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd + coalesce(saved_usd, 0)) END
		FROM winnow_private.job j JOIN winnow_private.attempt a ON a.job = j.id AND a.round = `+round+`
		WHERE j.id = ANY($1) AND a.reply IS NOT NULL
		GROUP BY a.job, a.model, a.reading, a.stage, a.purpose`, jobs)
	return usage, db.Wrap("reading what jobs have used", err)
}

// Precedent is how a job went when it was last read whole, as a guide to what doing it again will cost.
type Precedent struct {
	Job     int64
	Version string
	// Reason is empty unless the job was rejected.
	Reason extract.Reason
	// Source is the job that its record was copied from, or 0. Usage is then that job's.
	Source    int64
	TextBytes int
	// Unread counts the things in its file that the model was not shown.
	Unread int
	// ExampleBytes is the size of the examples that it was shown from the pool.
	ExampleBytes int
	// Models are as in [Setup], and CanResume is [db.CanResume].
	Models    []string
	CanResume bool
	Usage     []Usage `db:"-"`
}

// Precedents returns how some jobs went.
func (r *Reader) Precedents(ctx context.Context, jobs []int64) ([]Precedent, error) {
	precedents, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[Precedent], `
		SELECT id, version, coalesce(reason, ''),
		       coalesce((SELECT max(source) FROM winnow_private.event WHERE j.cached AND job = j.id AND round = `+db.WholeRound+`), 0),
		       octet_length(d.text), coalesce(json_array_length(d.unread), 0), `+exampleBytes+`,
		       string_to_array(models, ', '), `+db.CanResume+`
		FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id WHERE id = ANY($1)`, jobs)
	if err != nil {
		return nil, fmt.Errorf("reading how jobs went: %w", err)
	}
	answered := make([]int64, len(precedents))
	for i, p := range precedents {
		answered[i] = cmp.Or(p.Source, p.Job)
	}
	usage, err := r.usageIn(ctx, db.WholeRound, answered)
	usageOf := map[int64][]Usage{}
	for _, u := range usage {
		usageOf[u.Job] = append(usageOf[u.Job], u)
	}
	for i, job := range answered {
		precedents[i].Usage = usageOf[job]
	}
	return precedents, err
}
