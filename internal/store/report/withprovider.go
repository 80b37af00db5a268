package report

import "time"

// WithProvider sums up the provider batches of a batch that have been sent, and have not ended.
type WithProvider struct {
	Batches  int64 `json:"batches"`
	Requests int64 `json:"requests"`
	// Cancelling counts those of the requests whose provider batch is being cancelled.
	Cancelling int64 `json:"cancelling,omitempty"`
	// Answered is the providers' count, which some keep at 0 until the end.
	Answered int64 `json:"answered"`
	// Since is when the oldest was sent.
	Since time.Time `json:"since"`
	// GoesLiveAt is when a worker must be running, to send live what is still missing. It is zero without a deadline.
	GoesLiveAt time.Time `json:"goes_live_at,omitzero"`
	// Trouble says why one of them is not moving, and what to do.
	Trouble string `json:"trouble,omitempty"`
}

// withProvider is a [WithProvider] for the batch b, or NULL. A paused or cancelled batch sends nothing live.
const withProvider = `(
	SELECT json_build_object(
		'batches', count(*), 'requests', sum(requests), 'answered', sum(answered), 'since', min(submitted_at),
		'cancelling', coalesce(sum(requests) FILTER (WHERE state = 'cancelling'), 0),
		'goes_live_at', least(min(least(cancel_at, live_at)) FILTER (WHERE NOT overdue AND b.state = 'active'), ` + firstWithdrawal + `), 'trouble', min(error))
	FROM winnow_private.provider_batch WHERE batch = b.id AND ended_at IS NULL AND submitted_at IS NOT NULL
	HAVING count(*) > 0)`

// unsent gives [BatchSummary.Gathering] and [BatchSummary.Refusal] for the batch b, whose totals are t.
const unsent = `
	t.shelved > 0 AND (EXISTS (SELECT FROM winnow_private.batched_request WHERE provider_batch IS NULL AND batch = b.id)
		OR EXISTS (SELECT FROM winnow_private.provider_batch WHERE batch = b.id AND state = 'preparing')),
	coalesce((SELECT CASE WHEN stuck AND state = 'failed' THEN error END FROM winnow_private.provider_batch
		WHERE batch = b.id AND t.shelved > 0 ORDER BY id DESC LIMIT 1), '')`
