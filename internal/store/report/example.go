package report

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"winnow/internal/content"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// prunedJob is the Job of an example that the ledger no longer has.
const prunedJob = -1

// IsPruned reports whether one of [Reader.Examples] only stands in for an example that has been pruned.
func IsPruned(e task.RenderedExample) bool { return e.Job == prunedJob }

// Examples returns the stored example for each key.
func (r *Reader) Examples(ctx context.Context, keys []int64) ([]task.RenderedExample, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	examples, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (e task.RenderedExample, err error) {
		var message []byte
		err = row.Scan(&e.Job, &message, (*[]byte)(&e.Record))
		e.Message = string(message)
		return e, err
	}, `
		SELECT coalesce(job, $2), coalesce(message, `+db.PrunedText+`), coalesce(record, `+db.PrunedText+`)
		FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted(key, place) LEFT JOIN winnow_private.example USING (key)
		ORDER BY place`, keys, prunedJob)
	return examples, db.Wrap("reading examples", err)
}

// withExamples moves the examples that a stored tail names to the end of the preamble, where they were sent.
func (r *Reader) withExamples(ctx context.Context, v *task.Version, mode llm.Mode, preamble, stored []llm.Message) (opening, tail []llm.Message, err error) {
	keys, tail := extract.SplitStoredTail(stored)
	examples, err := r.Examples(ctx, keys)
	return append(preamble, v.FullPrompt.Turns(examples, mode)...), tail, err
}

// exampleBytes is the size of the examples that the job j got in its round.
const exampleBytes = `(
	SELECT coalesce(sum(octet_length(x.message) + octet_length(x.record)), 0)
	FROM winnow_private.event e JOIN winnow_private.example x
	  ON x.key = ANY(CASE WHEN e.kind = 'examples' THEN string_to_array(e.input, ' ')::bigint[] END)
	WHERE e.job = j.id AND e.round = j.round)`

// LabelledDocument is a record with its document, as a line of a file of examples has them.
type LabelledDocument struct {
	// Batch and ExportedAt are as in an [Outcome].
	Batch string `json:"batch,omitempty"`
	ID    string `json:"id"`
	// Document is empty if it has been pruned, or has a picture that its text does not stand for.
	Document   string          `json:"document,omitempty"`
	Meta       json.RawMessage `json:"meta,omitempty"`
	Record     json.RawMessage `json:"record"`
	ExportedAt string          `json:"exported_at,omitempty"`
}

// LabelledDocuments calls use with each of the snapshot's records, in the order of submission.
func (s Snapshot) LabelledDocuments(ctx context.Context, use func(LabelledDocument) error) error {
	from, args := s.from()
	rows, _ := s.tx.Query(ctx, s.pool.SQL(`
		SELECT batch, document_id, coalesce(nullif(d.text, `+db.PrunedText+`), ''), d.meta, record, d.images
		FROM (SELECT * `+from+`) j JOIN winnow_private.document d ON d.job = j.id`+inOrder), args...)
	var (
		d        = LabelledDocument{ExportedAt: s.takenAt}
		batch    db.BatchID
		pictures []content.Picture
	)
	_, err := pgx.ForEachRow(rows, []any{&batch, &d.ID, &d.Document, (*[]byte)(&d.Meta), (*[]byte)(&d.Record), &pictures}, func() error {
		if !task.TextSuffices(pictures) {
			d.Document = ""
		}
		d.Batch, pictures = s.batchName(batch), nil
		return use(d)
	})
	return err
}
