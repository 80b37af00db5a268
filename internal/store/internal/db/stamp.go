package db

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// A stamp begins with a letter, which keeps a spreadsheet from taking it for a number.
const (
	// StampPrefix begins the stamp of a latest revision.
	StampPrefix = "s"
	// ReplacedStampPrefix begins the stamp of a revision that has been replaced.
	ReplacedStampPrefix = "r"
	// StampSeparator stands between the two parts of a whole stamp.
	StampSeparator = "-"
)

// StampColumns are what a [Stamp] is made of, for a job called j. A job that has been given its
// file keeps the digest of its text here, so a sheet that was exported before can still be imported.
const StampColumns = `
	NOT j.latest, int4send(j.batch) || coalesce((SELECT text_digest FROM winnow_private.adoption WHERE job = j.id LIMIT 1), j.digest),
	j.record, j.candidate, ` + LateApproval + `, j.id,
	coalesce((SELECT max(n) FROM winnow_private.event WHERE job = j.id AND result = 'waiting' AND j.status = 'waiting'), 0),
	coalesce(j.correction, 0), coalesce((SELECT max(id) FROM winnow_private.audit WHERE job = j.id), 0),
	coalesce((SELECT max(id) FROM winnow_private.value_verdict WHERE job = j.id AND NOT from_gold), 0)`

// Stamp names the state of a job that a person saw.
type Stamp struct {
	Replaced bool
	// Origin is the batch and the document's digest.
	Origin, Record, Candidate []byte
	// Approval is [LateApproval].
	Approval int

	Job int64
	// Question is the N of the event that the job waits on, or 0.
	Question int
	// These are the ids of the latest of each, or 0.
	correction, audit, valueVerdict int64
}

// Fields are the targets for scanning [StampColumns].
func (s *Stamp) Fields() []any {
	return []any{&s.Replaced, &s.Origin, &s.Record, &s.Candidate, &s.Approval, &s.Job, &s.Question, &s.correction, &s.audit, &s.valueVerdict}
}

// Short is the first part. It covers the batch, the document's content, its record or candidate, and an approval in a sheet.
// Exported sheets hold it, so it must be worked out in this way for good.
func (s Stamp) Short() string {
	prefix := StampPrefix
	if s.Replaced {
		prefix = ReplacedStampPrefix
	}
	state := slices.Concat(s.Origin, s.Record, []byte{0}, s.Candidate)
	if s.Approval != 0 {
		state = fmt.Appendf(state, "\x00%d", s.Approval)
	}
	return fmt.Sprintf("%s%.4x", prefix, sha256.Sum256(state))
}

// Tail is the second part. It covers the revision and its question or, with none, what people have done to it.
// A question's follows from the job and its N alone, so it can be recognised after the job has gone on.
func (s Stamp) Tail() string {
	state := fmt.Sprint(s.Job, s.Question)
	if s.Question == 0 {
		state = fmt.Sprint(s.Job, s.correction, s.audit, s.valueVerdict)
	}
	return fmt.Sprintf("%s%.4x", StampSeparator, sha256.Sum256([]byte(state)))
}

// String is the whole stamp.
func (s Stamp) String() string { return s.Short() + s.Tail() }
