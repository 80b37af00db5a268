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

// Approval is a person's word for the whole of a record that she has chosen to look at. Such
// records are no random sample, so it is stored as an approval in review, and never as an audit's verdict.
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
	// Released counts the values that were held. Awaited counts those that still are, because a sample waits for their verdicts.
	Released, Awaited int
}

// NotApprovableError says why a record cannot be approved as it is.
type NotApprovableError string

func (e NotApprovableError) Error() string { return string(e) }

var errDryRun = errors.New("dry run")

// Approve stores an approval, and judges the record's held values right. It returns [ErrChanged] if the job is not as the person saw it.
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

// A certificate holds every value of a record that came after its sample. These verdicts count once the job has the record.
const releaseCandidate = `
	INSERT INTO winnow_private.value_verdict (job, record_key, path, value, is_right, judged_by, from_gold)
	SELECT j.id, winnow_private.record_key(j.candidate), v.path, v.value::json, true, $2, false
	FROM winnow_private.job j, winnow_private.values_of(j.candidate::jsonb) v
	WHERE j.id = $1 AND EXISTS (SELECT FROM winnow_private.certificate WHERE batch = j.batch)
	  AND v.path NOT IN (` + awaitedPaths + `)`

// awaitedPaths lists the values of the job $1 that a sample still needs verdicts on. Those are
// given one at a time, by somebody who is not shown what is held, so an approval leaves them alone.
const awaitedPaths = `
	SELECT coalesce(fix.kept ->> d.path, d.path) FROM winnow_private.draw d
	JOIN winnow_private.certificate c ON c.sample = d.sample AND c.in_force AND c.state = 'waiting' AND d.n <= c.planned
	LEFT JOIN winnow_private.correction fix ON fix.id = (SELECT correction FROM winnow_private.job WHERE id = $1)
	WHERE d.job = $1`

func (s *Store) approveWaiting(ctx context.Context, j lockedJob, a Approval) (Approved, error) {
	var kind extract.EventKind
	if err := j.tx.QueryRow(ctx, s.sql(`SELECT kind FROM winnow_private.event WHERE job = $1 AND n = $2`), a.Job, j.stamp.Question).Scan(&kind); err != nil {
		return Approved{}, err
	} else if kind != extract.ReviewEvent {
		return Approved{}, NotApprovableError("it waits for an answer that a sheet cannot give, and not for a review of its record")
	}
	if _, err := j.tx.Exec(ctx, s.sql(releaseCandidate), a.Job, db.Text(a.By)); err != nil {
		return Approved{}, err
	}
	_, err := j.tx.Exec(ctx, s.sql(answerQuestion), nil, a.Job, j.stamp.Question, extract.Approved, nil, db.Text(a.By), nil)
	return Approved{Stored: true, Answered: true}, err
}

// Besides the held values, these are the model's values in a correction that nobody has judged, which keep it from being gold.
const selectUnvouched = `
	SELECT path, bool_or(held), path IN (` + awaitedPaths + `) FROM (
		SELECT path, true AS held FROM winnow_private.held_value WHERE job = $1
		UNION ALL
		SELECT k.value, false FROM winnow_private.job j JOIN winnow_private.correction c ON c.id = j.correction, jsonb_each_text(c.kept) k
		WHERE j.id = $1 AND NOT EXISTS (SELECT FROM winnow_private.current_verdict WHERE job = $1 AND path = k.value)
	) unvouched GROUP BY path`

// The event has no claim, by which [db.LateApproval] tells it from one that a job has waited for.
const insertApproval = `
	INSERT INTO winnow_private.event (job, n, round, kind, result, input, prompt, answered_by, started_at, ended_at)
	SELECT id, (SELECT coalesce(max(n), 0) + 1 FROM winnow_private.event WHERE job = j.id), round,
	       'review', 'approved', record::text, 'Approved in a sheet.', $2, now(), now()
	FROM winnow_private.job j WHERE id = $1 AND ($3 OR ` + db.ApprovedBy + ` IS NULL)`

func (s *Store) approveAccepted(ctx context.Context, j lockedJob, a Approval) (done Approved, err error) {
	if err := s.checkNoFault(ctx, j); err != nil {
		return Approved{}, err
	}
	var (
		paths           []string
		path            string
		held, isAwaited bool
	)
	rows, _ := j.tx.Query(ctx, s.sql(selectUnvouched), a.Job)
	_, err = pgx.ForEachRow(rows, []any{&path, &held, &isAwaited}, func() error {
		if isAwaited {
			done.Awaited++
		} else if paths = append(paths, path); held {
			done.Released++
		}
		return nil
	})
	if err != nil || paths == nil && isBy(j.correctedBy, a.By) {
		return done, err
	}
	if _, err := s.judgeValues(ctx, j, ValueVerdicts{Job: a.Job, Paths: paths, Right: true, By: a.By}); err != nil {
		return Approved{}, err
	}
	tag, err := j.tx.Exec(ctx, s.sql(insertApproval), a.Job, db.Text(a.By), paths != nil)
	done.Stored = tag.RowsAffected() > 0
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
