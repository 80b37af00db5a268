package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Approval is a person's word for the whole of a record that she has chosen to look at. It releases the held values.
// Such records are no random sample, and a mark may be filled down unread, so it is never a verdict, for an audit or a certificate.
type Approval struct {
	Job int64
	By  string
	// Seen is the stamp of what she saw.
	Seen string
	// DryRun makes the checks, and stores nothing.
	DryRun bool
}

// Approved says what an [Approval] has done. It is zero if the record needed none.
type Approved struct {
	Stored bool
	// Answered says that the record was waiting for review. Its job is now due.
	Answered bool
	// Released counts the values that were held.
	Released int
}

// NotApprovableError says why a record cannot be approved as it is.
type NotApprovableError string

func (e NotApprovableError) Error() string { return string(e) }

var errDryRun = errors.New("dry run")

// Approve stores an approval. It returns [ErrChanged] if the job is not as the person saw it.
func (s *Store) Approve(ctx context.Context, a Approval) (done Approved, err error) {
	err = s.withLockedJob(ctx, a.Job, "storing an approval", func(j lockedJob) (err error) {
		switch {
		case !seenAs(a.Seen).holds(j.stamp):
			return j.changed()
		case j.stamp.Question != 0:
			done, err = s.approveWaiting(ctx, j, a)
		case j.stamp.Record == nil:
			return changedf("it no longer waits for review")
		default:
			done, err = s.approveAccepted(ctx, j, a)
		}
		if err == nil && a.DryRun {
			return errDryRun // which rolls it back
		}
		return err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return Approved{}, err
	}
	return done, nil
}

func (s *Store) approveWaiting(ctx context.Context, j lockedJob, a Approval) (Approved, error) {
	var kind extract.EventKind
	if err := j.tx.QueryRow(ctx, s.sql(`SELECT kind FROM winnow_private.event WHERE job = $1 AND n = $2`), a.Job, j.stamp.Question).Scan(&kind); err != nil {
		return Approved{}, err
	} else if kind != extract.ReviewEvent {
		return Approved{}, NotApprovableError("it waits for an answer that a sheet cannot give, and not for a review of its record")
	}
	_, err := j.tx.Exec(ctx, s.sql(answerQuestion), nil, a.Job, j.stamp.Question, extract.Approved, nil, db.Text(a.By), nil, true)
	return Approved{Stored: true, Answered: true}, err
}

// The event has no claim, by which [db.LateApproval] tells it from one that a job has waited for.
const insertApproval = `
	INSERT INTO winnow_private.event (job, n, round, kind, result, input, approved_key, prompt, answered_by, started_at, ended_at)
	SELECT id, (SELECT coalesce(max(n), 0) + 1 FROM winnow_private.event WHERE job = j.id), round,
	       'review', 'approved', record::text, winnow_private.record_key(record), 'Approved in a sheet.', $2, now(), now()
	FROM winnow_private.job j WHERE id = $1`

func (s *Store) approveAccepted(ctx context.Context, j lockedJob, a Approval) (Approved, error) {
	if err := s.checkNoFault(ctx, j); err != nil || j.approvedBy != nil {
		return Approved{}, err
	}
	done := Approved{Stored: true}
	err := j.tx.QueryRow(ctx, s.sql(`SELECT count(*) FROM winnow_private.held_value WHERE job = $1`), a.Job).Scan(&done.Released)
	if err == nil {
		_, err = j.tx.Exec(ctx, s.sql(insertApproval), a.Job, db.Text(a.By))
	}
	return done, err
}

// checkNoFault keeps an approval from overruling a verdict, which a sheet's stamp does not cover.
func (s *Store) checkNoFault(ctx context.Context, j lockedJob) error {
	var isWrong bool
	err := j.tx.QueryRow(ctx, s.sql(`SELECT audit_verdict IS NOT DISTINCT FROM 'wrong' FROM winnow_private.job_detail WHERE id = $1`), j.stamp.Job).Scan(&isWrong)
	switch {
	case err != nil:
		return err
	case isWrong && j.auditedBy != nil:
		return NotApprovableError(*j.auditedBy + " has judged the record wrong in an audit; correct it, or judge it again there")
	case isWrong:
		return NotApprovableError("an audit has judged the same record wrong for an identical document; correct it")
	default:
		return s.checkNoWrongValueStays(ctx, j, j.stamp.Record, "")
	}
}

// checkNoWrongValueStays is for a record that somebody would vouch for whole. It passes over the verdicts of one person.
func (s *Store) checkNoWrongValueStays(ctx context.Context, j lockedJob, record []byte, except string) error {
	rows, _ := j.tx.Query(ctx, s.sql(`
		SELECT path, judged_by FROM winnow_private.current_verdict WHERE job = $1 AND NOT is_right AND judged_by <> $2 ORDER BY path`),
		j.stamp.Job, db.Text(except))
	var path, by string
	_, err := pgx.ForEachRow(rows, []any{&path, &by}, func() error {
		if _, stays := accuracy.Kept(j.stamp.Record, record)[path]; stays {
			return NotApprovableError(fmt.Sprintf("%s has judged %s wrong; correct it, or judge it again", by, path))
		}
		return nil
	})
	return err
}
