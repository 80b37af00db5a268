package store

import (
	"errors"
	"testing"

	"winnow/internal/store/report"
	"winnow/internal/testenv"
)

func TestATurnAtAnnouncingIsExclusiveAndCountsOnlyIfItEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t, testenv.Postgres(t), "winnow")
	r.addEnded(10)
	left := func() int64 {
		a, err := r.Announcements(t.Context())
		ok(t, err)
		return a.Left()
	}
	equal(t, left(), 10)
	turn := func(result error) error {
		_, err := r.Announce(t.Context(), 10, func(a *Announcements, _ ChangeReader) error {
			_, err := r.Announce(t.Context(), 10, nil)
			is(t, err, ErrAnnouncing)
			a.Position, a.Backlog = a.Last, []report.Span{{After: 2, Through: 5}}
			return result
		})
		return err
	}

	unconfirmed := errors.New("no confirmation")
	is(t, turn(unconfirmed), unconfirmed)
	equal(t, left(), 10)
	ok(t, turn(nil))
	equal(t, left(), 3)

	ok(t, r.SetAnnouncing(t.Context(), new(true), 0, 0))
	r.rows(`UPDATE winnow_private.job SET round = round + 1`)
	ok(t, r.SetAnnouncing(t.Context(), new(false), 0, 0))
	equal(t, left(), 0)
}
