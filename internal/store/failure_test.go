package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/testenv"
)

func TestClassify(t *testing.T) {
	code := func(c string) error { return &pgconn.PgError{Code: c} }
	for want, errs := range map[failure][]error{
		outage: {
			code("08P01"), code("25006"), code("40P01"), code("53100"), code("57P01"), io.ErrUnexpectedEOF,
			&net.OpError{Op: "read", Err: syscall.ECONNRESET}, context.DeadlineExceeded, pgconn.ErrConnClosed, db.ErrShared,
		},
		badData:    {code("22021"), code("23514"), code("54000")},
		refusal:    {code("42501"), code("42703"), code("42P01"), code("28P01"), code("3D000")},
		unexpected: {code("21000"), code("XX001"), code(""), errors.New("failed to encode args[0]"), pgx.ScanArgError{Err: errors.New("NULL")}},
	} {
		for _, err := range errs {
			if got := classify(fmt.Errorf("wrapped: %w", err)); got != want {
				t.Errorf("%v is of kind %d, want %d", err, got, want)
			}
		}
	}
}

// logLines passes on what is logged, and drops what nobody reads.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

// listen must be called while no statement is running.
func (r *rig) listen() logLines {
	lines := make(logLines, 16)
	r.log = slog.New(slog.NewTextHandler(lines, nil))
	return lines
}

func (l logLines) await(t *testing.T, text string) {
	t.Helper()
	for timeout := time.After(time.Minute); ; {
		select {
		case line := <-l:
			if strings.Contains(line, text) {
				return
			}
		case <-timeout:
			t.Fatalf("%q was not logged", text)
		}
	}
}

func failsWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func TestErrorsThatDoNotPass(t *testing.T) {
	unencodable := func() *write {
		return &write{other: func(b *pgx.Batch) { b.Queue(`SELECT $1::integer`, int64(1)<<40) }}
	}
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"end a command": func(t *testing.T, r *rig) {
			command := open(t, r.url, r.namespace)
			err := command.commit(t.Context(), unencodable())
			failsWith(t, err, "failed to encode")
			equal(t, IsDataError(err), false)

			r.rows(`ALTER TABLE winnow_private.request_head RENAME preamble TO other`)
			_, err = command.SaveHead(t.Context(), Head{})
			failsWith(t, err, `column "preamble"`)
		},
		"a worker keeps its reply, and says why, until a missing column is back": func(t *testing.T, r *rig) {
			job, log := r.calling("a"), r.listen()
			r.rows(`ALTER TABLE winnow_private.attempt RENAME reply_raw TO other`)
			recorded := make(chan error)
			go func() {
				recorded <- r.tryRecord(job, answer(extract.Accepted, "paid for", "0.5"), success(`{}`))
			}()
			log.await(t, "will not pass by itself")
			_, err := r.SaveHead(t.Context(), Head{Version: "one that succeeds"})
			ok(t, err)
			equal(t, strings.Contains(r.Trouble(), "reply_raw"), true)

			r.rows(`ALTER TABLE winnow_private.attempt RENAME other TO reply_raw`)
			ok(t, <-recorded)
			r.want(`SELECT status, last_reply FROM winnow.jobs`, "succeeded|paid for")
			equal(t, r.Trouble(), "")
		},
		"a write that cannot be encoded is logged, and holds up no other": func(t *testing.T, r *rig) {
			log := r.listen()
			ctx, giveUp := context.WithCancel(t.Context())
			committed := make(chan error)
			go func() { committed <- r.commit(ctx, unencodable()) }()
			log.await(t, "failed to encode")
			r.record(r.claim("a"), nil, success(`{}`))
			giveUp()
			is(t, <-committed, context.Canceled)
		},
		"a heartbeat that is refused is logged": func(t *testing.T, r *rig) {
			log := r.listen()
			r.rows(`ALTER TABLE winnow_private.worker RENAME beat_at TO other`)
			failsWith(t, r.Heartbeat(t.Context(), us, time.Hour, func(News) any { return nil }), "beat_at")
			log.await(t, "beat_at")
		},
	})
}

func TestAServerThatIsAwayIsAnOutageAndAWrongLoginIsNot(t *testing.T) {
	t.Parallel()
	url := testenv.DirectPostgres(t)
	config, err := pgconn.ParseConfig(url)
	ok(t, err)
	config.Password = "wrong"
	_, err = pgconn.ConnectConfig(t.Context(), config)
	equal(t, classify(err), refusal)

	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no route") }
	_, err = pgconn.ConnectConfig(t.Context(), config)
	equal(t, classify(err), outage)
}
