package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/store/report"
)

// changeReader reads the log as an announcer does.
type changeReader struct {
	*rig
	position int64
}

// want checks what has changed since the last call, given as "id:status ...".
func (c *changeReader) want(want string) {
	c.t.Helper()
	last, err := c.NumberChanges(c.t.Context())
	ok(c.t, err)
	equal(c.t, strings.Join(c.changesIn(report.Span{After: c.position, Through: last}), " "), want)
	c.position = last
}

func (r *rig) changesIn(span report.Span) (got []string) {
	r.t.Helper()
	_, err := r.Announce(r.t.Context(), span.Through, func(_ *Announcements, read ChangeReader) error {
		return read(span, func(c *report.Change) error {
			got = append(got, c.ID+":"+string(c.Status))
			return nil
		})
	})
	ok(r.t, err)
	return got
}

// addEnded adds jobs that have ended, much faster than a worker would.
func (r *rig) addEnded(count int) {
	r.rows(fmt.Sprintf(`
		INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version)
		SELECT %d, n, decode(md5(n::text), 'hex'), now(), n, 'v1' FROM generate_series(1, %d) n;
		UPDATE winnow_private.job SET status = 'succeeded', record = '{}', finished_at = now() WHERE status = 'pending'`, r.batch, count))
}

func TestLogOfChanges(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"keeps no worker, reviewer or status waiting while it is numbered": func(t *testing.T, r *rig) {
			r.withRecords(1, 2)
			tx, err := r.pool.Begin(t.Context())
			ok(t, err)
			_, err = tx.Exec(t.Context(), r.sql(`SELECT winnow_private.number_changes()`))
			ok(t, err)
			r.withRecords(3, 3)
			ok(t, r.audit(r.storyOf("1"), false, "bob"))
			left := func() int64 {
				a, err := r.AnnouncementsSoFar(t.Context())
				ok(t, err)
				return a.Left()
			}
			equal(t, left(), 0)
			ok(t, tx.Commit(t.Context()))
			equal(t, left(), 4)
		},
		"works, as every table must, under a publication of all tables": func(t *testing.T, r *rig) {
			equal(t, r.rows(`
				SELECT relname::text FROM pg_class c
				WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'winnow_private.job'::regclass) AND relkind = 'r'
				  AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`), "")
		},
		"work in progress is no change, but an end and a late bill are": func(t *testing.T, r *rig) {
			log := changeReader{rig: r}
			r.record(r.calling("a"), answer(extract.Syntax, "{", "0.1"), shelve(0))
			job := r.claim("a")
			late := r.beginWith(job, r.request())
			log.want("")
			r.record(job, nil, success(`{}`))
			log.want("a:succeeded")

			_, err := r.Claim(t.Context(), us, r.submission("a", "text"))
			is(t, err, ErrEnded)
			log.want("")
			r.complete(late, answer(extract.Accepted, "{}", "0.7"))
			log.want("a:succeeded")
			ok(t, r.PruneText(t.Context(), r.batch, time.Now().Add(time.Hour)))
			log.want("")

			_, err = r.Claim(t.Context(), us, r.submission("a", "other text"))
			ok(t, err)
			log.want("a:pending")
			_, err = r.Claim(t.Context(), us, r.submission("a", "text"))
			is(t, err, ErrEnded)
			log.want("a:succeeded")
		},
		"an open transaction holds nothing up, and is not missed": func(t *testing.T, r *rig) {
			log := changeReader{rig: r}
			r.withRecords(1, 1)
			log.want("1:succeeded")
			tx, err := r.pool.Begin(t.Context())
			ok(t, err)
			defer func() { _ = tx.Rollback(t.Context()) }()
			_, err = tx.Exec(t.Context(), r.sql(`UPDATE winnow_private.job SET record = '{"n":0}'`))
			ok(t, err)

			r.withRecords(2, 2)
			log.want("2:succeeded")
			log.want("")
			ok(t, tx.Commit(t.Context()))
			log.want("1:succeeded")
		},
		"a verdict of wrong changes identical documents": func(t *testing.T, r *rig) {
			log := changeReader{rig: r}
			r.record(r.claim("a"), nil, success(`{"n":1}`))
			r.record(r.claim("same"), nil, success(`{"n":1}`))
			r.record(r.claim("other record"), nil, success(`{"n":2}`))
			log.want("a:succeeded same:succeeded other record:succeeded")
			ok(t, r.audit(r.storyOf("a"), true, "auditor"))
			log.want("a:succeeded")
			ok(t, r.audit(r.storyOf("a"), false, "auditor"))
			log.want("a:succeeded same:succeeded")
		},
		"a large change comes in pages": func(t *testing.T, r *rig) {
			r.addEnded(2500)
			last, err := r.NumberChanges(t.Context())
			ok(t, err)
			var sizes []int
			for position := int64(0); position < last; position += 1000 {
				sizes = append(sizes, len(r.changesIn(report.Span{After: position, Through: position + 1000})))
			}
			equal(t, sizes, []int{1000, 1000, 500})
		},
		"repeated changes and pruned jobs leave the log": func(t *testing.T, r *rig) {
			r.addEnded(5000)
			for range 10 {
				r.rows(`UPDATE winnow_private.job SET round = round + 1`)
				_, err := r.NumberChanges(t.Context())
				ok(t, err)
			}
			r.want(`SELECT max(position), sum(size) FROM winnow_private.change`, "50000|5000")
			ok(t, r.Prune(t.Context(), r.batch, time.Now().Add(time.Hour)))
			r.want(`SELECT position, jobs FROM winnow_private.change ORDER BY 1`, "1000|{}; 50000|{0}")
		},
	})
}
