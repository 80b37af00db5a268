package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/accuracy/vote"
	"winnow/internal/content"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Story is all that the ledger knows of one job.
type Story struct {
	Task      string          `json:"task"`
	Batch     string          `json:"batch"`
	ID        string          `json:"id"`
	Status    extract.Status  `json:"status"`
	Record    json.RawMessage `json:"record,omitempty"`
	Evidence  json.RawMessage `json:"evidence,omitempty"`
	Unchecked json.RawMessage `json:"unchecked,omitempty"`
	Reason    extract.Reason  `json:"reason,omitempty"`
	Error     string          `json:"error,omitempty"`
	Candidate json.RawMessage `json:"candidate,omitempty"`
	Model     string          `json:"model,omitempty"`
	Fallback  bool            `json:"fallback"`
	Cached    bool            `json:"cached"`
	Version   string          `json:"task_version"`
	Document  string          `json:"document"`
	Meta      json.RawMessage `json:"meta,omitempty"`
	Images    []llm.Image     `json:"images,omitempty"`
	Unread    []string        `json:"unread,omitempty"`
	// MediaType is that of the file which Document was converted from, if the ledger has one.
	MediaType  string     `json:"media_type,omitempty"`
	FinishedAt *time.Time `json:"finished_at"`
	// Stamp names this state of the job. A write that gives it is stored only if the job is still so.
	Stamp string `json:"stamp"`
	// Superseded counts the document's other revisions.
	Superseded int `json:"other_revisions"`
	// Revision is this one's number, from 1. Latest is false if a later submission has replaced it.
	Revision int        `json:"revision"`
	Latest   bool       `json:"latest"`
	Cost     cost.Money `json:"cost_usd"`
	// MaxCost is set if the calls may have cost more than Cost.
	MaxCost cost.Money `json:"max_cost_usd,omitzero"`
	// Readings stand behind the record, or the one that waits for review, if it had several.
	Readings    []vote.Reading       `json:"readings,omitempty"`
	Differences []extract.Difference `json:"differences,omitempty"`
	Attempts    []Attempt            `json:"attempts"`
	Events      []PastEvent          `json:"events,omitempty"`
	// Corrections are oldest first. The latest revision also lists those of earlier ones. CorrectedBy is set if the record is the last of them.
	Corrections []PastCorrection `json:"corrections,omitempty"`
	CorrectedBy string           `json:"corrected_by,omitempty"`
	Growths     []PastGrowth     `json:"growths,omitempty"`
	// Verdict is the record's current one, and Verdicts are all that this revision was given.
	Verdict  Verdict       `json:"audit_verdict,omitempty"`
	Verdicts []PastVerdict `json:"audits,omitempty"`

	Marks
	// Values are those of the record, in its order, if there is anything to say of any of them.
	Values []FieldValue `json:"values,omitempty"`

	// Problems are those that Error sums up, if it is about a reply.
	Problems []parse.Problem `json:"-"`
	// Job is the job's number.
	Job int64 `json:"-"`
	// Digest is the hash of the document as it was submitted, and IsPruned says that the document has been removed.
	Digest   []byte `json:"-"`
	IsPruned bool   `json:"-"`

	pictures []content.Picture
	words    content.Words
}

// Attempt is one attempt in a Story.
type Attempt struct {
	N     int `json:"n"`
	Round int `json:"round"`
	// Reading and Part are as in [extract.Call].
	Reading      int        `json:"reading,omitempty"`
	Part         int        `json:"part,omitempty"`
	Model        string     `json:"model"`
	Mode         string     `json:"output_mode"`
	Purpose      string     `json:"purpose"`
	Tier         llm.Tier   `json:"tier"`
	Outcome      string     `json:"outcome"`
	Reply        *string    `json:"reply"`
	Error        string     `json:"error,omitempty"`
	Repairs      []string   `json:"repairs"`
	InputTokens  int        `json:"input_tokens"`
	OutputTokens int        `json:"output_tokens"`
	Cost         cost.Money `json:"cost_usd"`
	MaxCost      cost.Money `json:"max_cost_usd,omitzero"`
	Estimated    bool       `json:"estimated"`
	StartedAt    time.Time  `json:"started_at"`
	DurationMS   *int       `json:"duration_ms"`
	// Settings and Messages are together the request as it was sent.
	Settings json.RawMessage `json:"settings"`
	Messages []llm.Message   `json:"messages"`
	// WithImages says that images went with the document.
	WithImages bool `json:"with_images,omitempty"`
	// Patch is nil unless the request was for some fields alone.
	Patch *extract.Patch `json:"patch,omitempty"`
}

// Stories finds the jobs that have a document id and a revision, of which 0 is the latest. An empty task or batch matches all.
func (r *Reader) Stories(ctx context.Context, taskName, batch, id string, revision int) ([]*Story, error) {
	stories, err := db.LookUp(ctx, r.pool, scanStory, `
		SELECT j.id, b.task, b.name, j.document_id, j.status, j.record, j.evidence, coalesce(j.reason, ''), coalesce(j.error, ''),
		       j.candidate, coalesce(j.model, ''), j.fallback, j.version, coalesce(d.raw, convert_to(d.text, 'UTF8')), d.meta, j.finished_at,
		       (SELECT count(*) FROM winnow_private.job WHERE batch = b.id AND document_id = $3 AND NOT latest),
		       d.images, j.unchecked, coalesce((SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction), ''), j.cached,
		       j.revision, j.latest, coalesce(j.audit_verdict, ''), d.unread,
		       coalesce(CASE WHEN d.text <> `+db.PrunedText+` THEN d.media_type END, ''), d.words,
		       j.problems, j.digest, d.text = `+db.PrunedText+`, `+db.StampColumns+`
		FROM winnow_private.batch b,
		LATERAL (
			SELECT * FROM winnow_private.job_detail WHERE batch = b.id AND document_id = $3 AND latest AND $4::bigint IN (0, revision)
			UNION ALL
			SELECT * FROM winnow_private.job_detail WHERE batch = b.id AND document_id = $3 AND NOT latest AND $4 > 0 AND revision = $4
			LIMIT 1
		) j
		JOIN winnow_private.document d ON d.job = j.id
		WHERE $1 IN ('', b.task) AND $2 IN ('', b.name)
		ORDER BY b.id`, taskName, batch, db.Text(id), revision)
	if err != nil {
		return nil, fmt.Errorf("reading a job: %w", err)
	}
	for _, story := range stories {
		if err := errors.Join(r.addAttempts(ctx, story), r.addPastEvents(ctx, story), r.addCorrections(ctx, story), r.addVerdicts(ctx, story),
			r.addGrowths(ctx, story), r.addValues(ctx, story), r.addReadings(ctx, story)); err != nil {
			return nil, fmt.Errorf("reading a job's attempts: %w", err)
		}
	}
	return stories, nil
}

func scanStory(row pgx.CollectableRow) (*Story, error) {
	var (
		t               Story
		document, words []byte
		stamp           db.Stamp
	)
	err := row.Scan(append([]any{
		&t.Job, &t.Task, &t.Batch, &t.ID, &t.Status, (*[]byte)(&t.Record), (*[]byte)(&t.Evidence), &t.Reason, &t.Error,
		(*[]byte)(&t.Candidate), &t.Model, &t.Fallback, &t.Version, &document, (*[]byte)(&t.Meta), &t.FinishedAt, &t.Superseded,
		&t.pictures, (*[]byte)(&t.Unchecked), &t.CorrectedBy, &t.Cached, &t.Revision, &t.Latest, &t.Verdict,
		&t.Unread, &t.MediaType, &words, &t.Problems, &t.Digest, &t.IsPruned,
	}, stamp.Fields()...)...)
	t.Stamp = stamp.String()
	t.Document, t.Images, t.words = string(document), content.Images(t.pictures), content.DecodeWords(words)
	return &t, err
}

// IsBatched reports whether the call was meant for a provider batch.
func (a Attempt) IsBatched() bool { return a.Tier == llm.Batched }

// storedAttempt is an Attempt whose request is still in parts.
type storedAttempt struct {
	Attempt
	version        string
	omitsDocument  bool
	excess         decimal.Decimal
	preamble, tail []byte
}

func (r *Reader) addAttempts(ctx context.Context, story *Story) error {
	calls, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (c storedAttempt, err error) {
		err = row.Scan(&c.N, &c.Model, &c.Mode, &c.Purpose, &c.Outcome, &c.Reply, &c.Error, &c.Repairs,
			&c.InputTokens, &c.OutputTokens, &c.Cost, &c.Estimated, &c.StartedAt, &c.DurationMS,
			(*[]byte)(&c.Settings), &c.version, &c.omitsDocument, &c.preamble, &c.tail, &c.Round, &c.Reading, &c.Part, &c.excess, &c.Patch, &c.Tier)
		return c, err
	}, `
		SELECT n, model, output_mode, purpose, outcome, reply, coalesce(error, ''), repairs,
		       input_tokens, output_tokens, cost_usd, estimated, started_at, duration_ms,
		       h.settings, h.version, blind, h.preamble, coalesce(tail, '[]'), round, reading, part, coalesce(ceiling_usd - cost_usd, 0), patch,
		       CASE WHEN batched THEN 'batch' ELSE 'live' END
		FROM winnow_private.attempt a JOIN winnow_private.request_head h ON h.id = a.head
		WHERE job = $1 ORDER BY n`, story.Job)
	if err != nil {
		return err
	}

	story.Cost, story.Attempts = cost.Zero, make([]Attempt, len(calls))
	var (
		version *task.Version
		doc     task.Document
		round   int
		excess  decimal.Decimal
	)
	for i, c := range calls {
		if version == nil || version.ID != c.version || round != c.Round {
			if version, err = r.version(ctx, c.version); err != nil {
				return err
			}
			if doc, err = r.documentInRound(ctx, story, c.Round); err != nil {
				return err
			}
			doc, round = version.Divide(doc), c.Round
		}
		var preamble, tail []llm.Message
		if err := errors.Join(json.Unmarshal(c.preamble, &preamble), json.Unmarshal(c.tail, &tail)); err != nil {
			return err
		}
		if preamble, tail, err = r.withExamples(ctx, version, llm.Mode(c.Mode), preamble, tail); err != nil {
			return err
		}
		// The meta may have been replaced since, with one that the prompt cannot be filled in from.
		document, images, _ := extract.DocumentMessage(version, doc, extract.Call{Part: c.Part, OmitsDocument: c.omitsDocument})
		c.Messages, c.WithImages = extract.Conversation(preamble, document, tail), len(images) > 0
		c.MaxCost, excess = c.Cost.UpperBound(c.excess), excess.Add(c.excess)
		story.Attempts[i], story.Cost = c.Attempt, story.Cost.Add(c.Cost)
	}
	story.MaxCost = story.Cost.UpperBound(excess)
	return nil
}

// documentInRound is the story's document as it was converted for one of its rounds.
func (r *Reader) documentInRound(ctx context.Context, story *Story, round int) (task.Document, error) {
	doc := story.Submitted()
	_, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (struct{}, error) {
		doc.Pictures = nil
		return struct{}{}, row.Scan(&doc.Text, &doc.Pictures)
	}, `SELECT text, images FROM winnow_private.earlier_conversion WHERE job = $1 AND last_round >= $2 ORDER BY last_round LIMIT 1`, story.Job, round)
	return doc, err
}

// Submitted is the story's document, as a task sees it.
func (s *Story) Submitted() task.Document {
	return task.Document{ID: s.ID, Text: s.Document, Meta: s.Meta, Pictures: s.pictures, Words: s.words}
}

// ShortStamp is the first part of the story's stamp, which leaves out its question and its verdicts.
func (s *Story) ShortStamp() string {
	short, _, _ := strings.Cut(s.Stamp, db.StampSeparator)
	return short
}

// HasRecordOf reports whether the story has the document and the record that a whole stamp names.
func (s *Story) HasRecordOf(stamp string) bool {
	return strings.HasPrefix(stamp, s.ShortStamp()+db.StampSeparator)
}
