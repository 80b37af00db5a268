package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/routes"
	"winnow/internal/accuracy/vote"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// selectReadings gives a row for each reading in a job's latest round with a reply, in the order of the vote.
const selectReadings = `
	SELECT j.id, CASE WHEN a.reading = 0 THEN coalesce(d.raw, convert_to(d.text, 'UTF8')) END, d.text = ` + db.PrunedText + `,
	       a.reading, a.models, a.calls, a.cost, stored.readings IS NOT NULL, stored.readings -> a.reading -> 'record',
	       coalesce(head.version, ''), ` + repliesBehind + `
	FROM winnow_private.job j
	JOIN winnow_private.document d ON d.job = j.id
	CROSS JOIN LATERAL (SELECT max(round) AS round FROM winnow_private.attempt WHERE job = j.id AND reply IS NOT NULL AND purpose <> 'embed') r
	-- The vote as the job ended, or else as it went to a person. The tie-break is last, so its number -1 is its index too.
	CROSS JOIN LATERAL (
		SELECT coalesce(
			(SELECT readings FROM winnow_private.job_readings WHERE job = j.id AND round >= r.round),
			(SELECT voting -> 'readings' FROM winnow_private.event
			 WHERE job = j.id AND round >= r.round AND kind = 'review' AND voting IS NOT NULL ORDER BY n DESC LIMIT 1)) AS readings
	) stored
	-- A round keeps the attempts of a reader that the config has since replaced or removed. They do not count.
	CROSS JOIN LATERAL (
		SELECT reading, array_agg(model ORDER BY n) FILTER (WHERE purpose <> 'embed') AS models, count(*) AS calls,
		       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END AS cost,
		       min(n) FILTER (WHERE part = 0 AND outcome = 'accepted' AND stored.readings IS NULL) AS accepted
		FROM (
			SELECT t.*, h.model_identity = first_value(h.model_identity) OVER (PARTITION BY t.reading ORDER BY t.n DESC) AS is_present
			FROM winnow_private.attempt t JOIN winnow_private.request_head h ON h.id = t.head WHERE t.job = j.id AND t.round = r.round
		) t
		WHERE reading = 0 OR is_present AND (stored.readings IS NULL
		   OR stored.readings -> reading ->> 'role' = CASE WHEN reading > 0 THEN 'reader' ELSE 'tiebreak' END)
		GROUP BY reading
	) a
	LEFT JOIN winnow_private.attempt t ON t.job = j.id AND t.n = a.accepted
	LEFT JOIN winnow_private.request_head head ON head.id = t.head
	WHERE j.id = ANY($1)
	ORDER BY j.id, a.reading < 0, a.reading`

// readingFacts is what the ledger says of one reading.
type readingFacts struct {
	routes.Reading
	job    int64
	text   []byte
	pruned bool
	// voted says that Record is from a stored vote. If not, accepted ends with the reading's good reply, if it has one.
	voted    bool
	accepted []extract.Attempt
	version  string
}

func scanReadingFacts(row pgx.CollectableRow) (f readingFacts, err error) {
	var number int
	err = row.Scan(&f.job, &f.text, &f.pruned, &number, &f.Called, &f.Calls, &f.Cost.NullDecimal, &f.voted, (*[]byte)(&f.Record),
		&f.version, &f.accepted)
	if f.Role = extract.RoleOf(number); number != task.LeadReading && len(f.Called) > 0 {
		f.Model = f.Called[0]
	}
	return f, err
}

// Readings returns each model's own reading of some documents, by id. A record from a cache has the readings and the costs of
// its original. A document is left out if its models have not finished, a person has helped them, or its text is pruned.
func (r *Reader) Readings(ctx context.Context, batch db.BatchID, ids []string) (map[string]routes.Document, error) {
	documents := map[string]routes.Document{}
	for some := range slices.Chunk(ids, pageSize) {
		if err := r.addDocuments(ctx, documents, batch, some); err != nil {
			return nil, fmt.Errorf("reading the models' readings: %w", err)
		}
	}
	return documents, nil
}

func (r *Reader) addDocuments(ctx context.Context, documents map[string]routes.Document, batch db.BatchID, ids []string) error {
	answers, err := r.answersByID(ctx, batch, ids)
	if err != nil {
		return err
	}
	answers = slices.DeleteFunc(answers, func(f answerFacts) bool { return f.Open || f.Helped || f.Pruned })
	var jobs []int64
	for _, f := range answers {
		jobs = append(jobs, f.paidBy())
	}
	found, err := db.LookUp(ctx, r.pool, scanReadingFacts, selectReadings, jobs)
	if err != nil {
		return err
	}
	byJob := map[int64][]readingFacts{}
	for _, f := range found {
		byJob[f.job] = append(byJob[f.job], f)
	}
	for _, f := range answers {
		if facts := byJob[f.paidBy()]; len(facts) > 0 && facts[0].Role == vote.Lead && !facts[0].pruned {
			if documents[f.id], err = r.documentOf(ctx, facts, f.Record); err != nil {
				return err
			}
		}
	}
	return nil
}

// paidBy is the job whose attempts gave the record.
func (f answerFacts) paidBy() int64 {
	if f.isCopy {
		return f.source
	}
	return f.job
}

// documentOf takes the readings of one job, and the record that it has from them.
func (r *Reader) documentOf(ctx context.Context, facts []readingFacts, record json.RawMessage) (d routes.Document, err error) {
	d.Text = string(facts[0].text)
	for _, f := range facts {
		switch {
		case len(facts) == 1:
			f.Record = record
		case !f.voted && f.version != "": // A rejected job stores no vote, though some reading may have had a record.
			if f.Record, err = r.recordIn(ctx, f.accepted, f.version); err != nil {
				return d, err
			}
		}
		d.Readings = append(d.Readings, f.Reading)
	}
	return d, nil
}
