package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

// ErrChanged says that a person's write was not stored, because the job is not as she saw it.
var ErrChanged = errors.New("it has changed since it was shown")

// changedError is [ErrChanged] with a message of its own.
type changedError string

func (e changedError) Error() string { return string(e) }
func (changedError) Unwrap() error   { return ErrChanged }

func changedf(format string, args ...any) error { return changedError(fmt.Sprintf(format, args...)) }

const errResubmitted = changedError("it has been submitted again with other content")

// AnyStamp stands for a stamp where a person means to write whatever the job's state is.
const AnyStamp = "any"

// seen is the stamp of what a person saw: a whole one, the short one of an export, [AnyStamp] or none.
type seen string

// seenAs allows for a stamp that has been through a spreadsheet.
func seenAs(stamp string) seen {
	stamp = strings.ToLower(strings.TrimSpace(stamp))
	if rest, isIncomplete := strings.CutPrefix(stamp, report.IncompleteStampPrefix); isIncomplete {
		stamp = report.StampPrefix + rest
	}
	return seen(stamp)
}

// holds reports whether all that the stamp covers is still so.
func (s seen) holds(now db.Stamp) bool {
	return s == "" || string(s) == now.Short() || s.coversAll(now)
}

// coversAll reports whether the person has also seen the job's question and verdicts.
func (s seen) coversAll(now db.Stamp) bool { return s == AnyStamp || string(s) == now.String() }

// short leaves out the question and the verdicts.
func (s seen) short() seen {
	first, _, _ := strings.Cut(string(s), db.StampSeparator)
	return seen(first)
}

// IsOfRecord reports whether what a person saw had the same document and record as a stamp. With no stamp, it may have.
func IsOfRecord(saw, stamp string) bool {
	short := seenAs(saw).short()
	return short == "" || short == AnyStamp || short == seen(stamp).short()
}

// IsWhole reports whether a stamp has both its parts.
func IsWhole(stamp string) bool { return strings.Contains(stamp, db.StampSeparator) }

// lockedJob is a job whose row a transaction holds, with what people have done to it.
type lockedJob struct {
	tx    pgx.Tx
	stamp db.Stamp
	// correctedBy is nil unless the record is a person's.
	correctedBy *string
	// approvedBy is nil unless the record has been approved.
	approvedBy *string
	// auditedBy is nil unless an audit's verdict stands.
	auditedBy    *string
	auditedRight bool
}

const selectLockedJob = `
	SELECT ` + db.StampColumns + `, (SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction),
	       ` + db.ApprovedBy + `, v.audited_by, coalesce(v.is_right, false)
	FROM winnow_private.job j
	LEFT JOIN LATERAL (SELECT audited_by, is_right FROM winnow_private.verdict WHERE job = j.id AND stands LIMIT 1) v ON true
	WHERE j.id = $1`

// withLockedJob runs a person's write in a transaction that holds the job's row. Every other write to the
// job takes that lock too, a new submission included, so what write is shown stays true until it commits.
func (s *Store) withLockedJob(ctx context.Context, job int64, doing string, write func(lockedJob) error) error {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// In a statement of its own, since a statement that has waited for the lock still reads other tables as they were before.
		if _, err := tx.Exec(ctx, s.sql(`SELECT FROM winnow_private.job WHERE id = $1 FOR NO KEY UPDATE`), job); err != nil {
			return err
		}
		j := lockedJob{tx: tx}
		err := tx.QueryRow(ctx, s.sql(selectLockedJob), job).Scan(append(j.stamp.Fields(), &j.correctedBy, &j.approvedBy, &j.auditedBy, &j.auditedRight)...)
		if err != nil {
			return db.NotFound(err)
		} else if j.stamp.Replaced {
			return errResubmitted
		}
		return write(j)
	})
	if errors.Is(err, ErrChanged) {
		return err
	}
	return db.Wrap(doing, err)
}

// changed is the error for a stamp that no longer holds.
func (j lockedJob) changed() error {
	switch {
	case j.approvedBy != nil: // which came after any correction
		return changedf("it has changed since it was shown, and %s has approved it", *j.approvedBy)
	case j.correctedBy != nil:
		return changedf("it has changed since it was shown, and %s has corrected it", *j.correctedBy)
	case j.auditedBy != nil:
		return changedf("it has changed since it was shown, and %s has judged it %s", *j.auditedBy, verdictWord(j.auditedRight))
	default:
		return ErrChanged
	}
}

// isBy reports whether some work exists and is a person's, and isByOther whether it exists and is somebody else's.
func isBy(author *string, person string) bool      { return author != nil && *author == db.Text(person) }
func isByOther(author *string, person string) bool { return author != nil && !isBy(author, person) }

func verdictWord(right bool) string {
	if right {
		return "right"
	}
	return "wrong"
}
