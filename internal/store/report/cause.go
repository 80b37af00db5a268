package report

import (
	"cmp"
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// NoField is the Field of a problem that belongs to no single field.
const NoField = "."

// Cause is what some rejects have in common, in the terms of the view problems.
// A part that is empty matches any.
type Cause struct {
	Reason string `json:"reason"`
	Kind   string `json:"kind"`
	Field  string `json:"field"`
}

// Selection picks the rejects that have the cause.
func (c Cause) Selection() Selection {
	selection := Selection{Kind: c.Kind, Field: c.Field}
	if c.Reason != "" {
		selection.Reasons = []string{c.Reason}
	}
	return selection
}

// NamedField is the Field, or empty if it names none.
func (c Cause) NamedField() string {
	if c.Field == NoField {
		return ""
	}
	return c.Field
}

var faultsInWords = map[string]string{
	"syntax":         "the reply is not JSON",
	"schema":         "does not fit the schema",
	"rule":           "breaks a rule or a check",
	"ungrounded":     "the value is not in the document",
	"truncated":      "the reply was cut off",
	"declined":       "the model found no value",
	"refused":        "the model would not answer",
	"too_long":       "the document is too long",
	"unreadable":     "the document could not be read",
	"limit":          "out of calls or time",
	"provider_error": "the calls kept failing",
	"internal":       "a fault in Winnow",
}

// Fault says in words what went wrong.
func (c Cause) Fault() string {
	kind := cmp.Or(c.Kind, c.Reason)
	fault := cmp.Or(faultsInWords[kind], kind, "any problem")
	if c.Reason == string(extract.OverLimit) && kind != c.Reason {
		return fault + ", then " + faultsInWords[c.Reason]
	}
	return fault
}

// RejectGroup is the rejects that have one cause. A reject with several problems is in several groups.
type RejectGroup struct {
	Cause
	Rejects int64 `json:"rejects"`
	// Replayable counts those with a readable document in the ledger.
	Replayable int64           `json:"replayable"`
	Examples   []RejectExample `json:"examples"`
}

// RejectExample is one reject of a group, with its problem of that cause.
type RejectExample struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

const selectRejectGroups = `
	WITH caused AS (
		SELECT reason COLLATE "C", kind COLLATE "C", coalesce(field, '.') COLLATE "C" AS field, job,
		       min(id) AS id, min(message COLLATE "C") AS message
		FROM winnow.problems WHERE task = $1 AND batch = $2
		GROUP BY 1, 2, 3, 4
	)
	SELECT reason, kind, field, count(*),
	       count(*) FILTER (WHERE job NOT IN (
	           SELECT id FROM winnow_private.job j WHERE batch = $3 AND status = 'rejected' AND ` + db.LacksDocument + `)),
	       (array_agg(id ORDER BY job))[:$4], (array_agg(coalesce(message, '') ORDER BY job))[:$4]
	FROM caused
	GROUP BY 1, 2, 3
	ORDER BY count(*) DESC, 1, 2, 3`

// RejectGroups groups a batch's rejects by cause, largest first, each with its oldest as examples.
func (r *Reader) RejectGroups(ctx context.Context, batch BatchSummary, examples int) ([]RejectGroup, error) {
	groups, err := db.Scan(ctx, r.pool, func(row pgx.CollectableRow) (g RejectGroup, err error) {
		var ids, messages []string
		err = row.Scan(&g.Reason, &g.Kind, &g.Field, &g.Rejects, &g.Replayable, &ids, &messages)
		g.Examples = make([]RejectExample, len(ids))
		for i, id := range ids {
			g.Examples[i] = RejectExample{id, messages[i]}
		}
		return g, err
	}, selectRejectGroups, batch.Task, batch.Batch, batch.ID, min(max(examples, 0), math.MaxInt32))
	return groups, db.Wrap("grouping the rejects", err)
}

// FailingField counts the rejects that have a problem in one field.
type FailingField struct {
	Field   string
	Rejects int64
}

// FailingFields lists the fields that most of a batch's latest rejects have a problem in.
func (r *Reader) FailingFields(ctx context.Context, batch db.BatchID, rejects int64, limit int) ([]FailingField, error) {
	// With batch = $1, Postgres may go backwards through the jobs of all later batches, and not by the index of rejects.
	fields, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[FailingField], `
		SELECT p.field COLLATE "C", count(*)
		FROM (
			SELECT id FROM winnow_private.job WHERE batch BETWEEN $1 AND $1 AND status = 'rejected' AND latest ORDER BY batch DESC, id DESC LIMIT $2
		) j,
		LATERAL (SELECT DISTINCT field FROM winnow.problems WHERE job = j.id AND field IS NOT NULL) p
		GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $3`, batch, rejects, limit)
	return fields, db.Wrap("counting the failing fields", err)
}
