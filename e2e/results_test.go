package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/testenv"
)

const resultStream = "WINNOW+RESULTS"

// announced returns the messages of the stream that keeps results, in order.
func (p *project) announced() (messages []*jetstream.RawStreamMsg) {
	p.t.Helper()
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, resultStream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		for next := uint64(1); err == nil; {
			var msg *jetstream.RawStreamMsg
			if msg, err = stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(">")); errors.Is(err, jetstream.ErrMsgNotFound) {
				return nil
			} else if err == nil {
				messages, next = append(messages, msg), msg.Sequence+1
			}
		}
		return err
	})
	return messages
}

// wantAnnouncedAsExported checks that the last message of each document of a batch is its export line.
func (p *project) wantAnnouncedAsExported(batch string) {
	p.t.Helper()
	last := map[string]string{}
	for _, msg := range p.announced() {
		if msg.Subject == "winnow.results.laptops."+batch {
			id, err := url.PathUnescape(msg.Header.Get("Winnow-Id"))
			must(p.t, err)
			last[id] = string(msg.Data) + "\n"
		}
	}
	exported := p.winnow("export", "laptops", "--batch", batch).exits(0).stdout.String()
	for line := range strings.Lines(exported) {
		var o struct{ ID string }
		must(p.t, json.Unmarshal([]byte(line), &o))
		equal(p.t, "the last message of "+o.ID, last[o.ID], line)
	}
	equal(p.t, "the documents announced", len(last), strings.Count(exported, "\n"))
}

func TestEveryCommandAnnouncesWhatItChanges(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(when(func(c call) bool { return c.doc == 2 }, always(text("no"))))
	p.run(p.write("in.jsonl", row(1)+row(2)+strings.Replace(row(3), "d3", `<é 100%>\n`, 1))).ends("succeeded", "invalid_output", "succeeded")
	p.wantAnnouncedAsExported("default")
	equal(t, "messages", len(p.announced()), 3)

	p.winnow("correct", "laptops", "d2", `{"name":"<b>","weight_kg":1.10}`).exits(0)
	p.wantAnnouncedAsExported("default")

	// Without NATS the change waits, and status says so.
	p.command("winnow", "correct", "laptops", "d1", record(7)).without("WINNOW_NATS_URL").start().exits(0)
	p.winnow("status").exits(0).says("1 result is not announced yet", "winnow announce")
	p.winnow("announce", "--max-age", "30d").exits(0).prints("keeps winnow.results.> for 30 days and up to ", "and holds 5 messages")
	p.wantAnnouncedAsExported("default")

	p.run(p.listingsFrom(4, 9), "--batch", "march.1").exits(0)
	p.certify("80%", "--batch", "march.1").exits(1)
	p.wantAnnouncedAsExported("march.1")
	messages := p.announced()
	contains(t, "a result under a certificate", string(messages[len(messages)-1].Data), `"held":["name","weight_kg"]`)

	p.winnow("announce", "--off").exits(0)
	p.run(p.listingsFrom(10, 10), "--batch", "quiet").exits(0)
	p.winnow("announce", "--on").exits(0)
	equal(t, "messages", len(p.announced()), len(messages))

	p.winnow("prune", "laptops", "--batch", "default", "--yes").exits(0)
	equal(t, "messages", len(p.announced()), len(messages)-5)
	p.command("winnow", "prune", "laptops", "--yes").without("WINNOW_NATS_URL").start().exits(0).says("stay in NATS")
	p.run(p.listingsFrom(4, 4), "--batch", "march.1").exits(0)
	p.wantAnnouncedAsExported("march.1")
	p.provider.mu.Lock()
	p.provider.log = p.provider.log[10:] // the ledger has lost these
	p.provider.mu.Unlock()
}

func (c *process) without(variable string) *process {
	c.cmd.Env = append(c.cmd.Env, variable+"=")
	return c
}

func TestALargeChangeDoesNotHoldUpNewResults(t *testing.T) {
	p := newProject(t, settings{})
	p.useDatabase(testenv.PgBouncer(t, p.databaseURL))
	p.run(p.listings(1)).succeedsWith(1)
	// One commit gives many old records a change, and ends a job that comes after them in the log.
	const old = 6000
	p.query(fmt.Sprintf(`
		INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version)
		SELECT batch, n, decode(md5(n::text), 'hex'), now(), n, version FROM winnow_private.job, generate_series(0, %[1]d) n;
		UPDATE winnow_private.job SET status = 'succeeded', record = '{}',
			finished_at = now() - CASE WHEN document_id = '%[1]d' THEN interval '0' ELSE interval '1 day' END WHERE status = 'pending'`, old))

	first, second := p.worker(), p.worker()
	p.winnow("announce").exits(0).prints(fmt.Sprintf("holds %d,00%d messages", old/1000, 2))
	equal(t, "the first to be announced", p.announced()[1].Header.Get("Winnow-Id"), fmt.Sprint(old))
	first.signal(syscall.SIGTERM).exits(0)
	second.signal(syscall.SIGTERM).exits(0)
}

// natsPermissions are those that docs/messages.md lists for Winnow's own user.
var natsPermissions = &server.Permissions{
	Publish:   &server.SubjectPermission{Allow: []string{"$JS.API.>", "$JS.ACK.>", "$O.WINNOW.>", "_INBOX.>", "winnow.jobs.>", "winnow.workers.*", "winnow.results.>"}},
	Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>", "winnow.workers.*"}},
}

// serveNATS starts a server with some users, and returns it with a function that gives each one's URL.
func (p *project) serveNATS(o *server.Options, users map[string]*server.Permissions) (as func(user string) string, _ *server.Server) {
	p.t.Helper()
	o.Host, o.Port, o.JetStream, o.StoreDir, o.NoLog, o.NoSigs = "127.0.0.1", server.RANDOM_PORT, true, p.t.TempDir(), true, true
	for name, permissions := range users {
		o.Users = append(o.Users, &server.User{Username: name, Password: "secret", Permissions: permissions})
	}
	s, err := server.NewServer(o)
	must(p.t, err)
	s.Start()
	p.t.Cleanup(func() {
		p.close()
		s.Shutdown()
		s.WaitForShutdown()
	})
	await(p.t, "NATS to start", func() bool { return s.ReadyForConnections(time.Second) })
	return func(user string) string { return fmt.Sprintf("nats://%s:secret@%s", user, s.Addr()) }, s
}

func TestResultsWaitForAPermissionAndWorkGoesOn(t *testing.T) {
	p := newProject(t, settings{})
	limited := &server.Permissions{Subscribe: natsPermissions.Subscribe, Publish: &server.SubjectPermission{Allow: natsPermissions.Publish.Allow[:6]}}
	as, _ := p.serveNATS(&server.Options{MaxPayload: 8 << 10}, map[string]*server.Permissions{"early": limited, "winnow": natsPermissions})
	p.natsURL = as("winnow")

	worker := p.worker("--nats-url", as("early"), "--listen", "0")
	p.enqueue(p.listings(20), "--nats-url", as("early"), "--wait")
	worker.awaitSaying("results are not being announced").says("winnow.results.laptops.default", "Let the NATS user publish")
	worker.pages().await("/metrics", "\nwinnow_unannounced_results 20\n")
	worker.signal(syscall.SIGTERM).exits(0)
	equal(t, "warnings", strings.Count(worker.stderr.String(), "WARN"), 1)
	p.winnow("status", "--nats-url", p.natsURL).exits(0).says("20 results are not announced yet", "Let the NATS user publish")

	large := fmt.Sprintf(`{"id":"it's large","text":%q,"note":%q}`+"\n", listing(21), strings.Repeat("x", 20<<10))
	p.run(p.write("large.jsonl", large), "--batch", "large", "--nats-url", p.natsURL).exits(0)
	p.wantAnnouncedAsExported("default")
	messages := p.announced()
	equal(t, "the stand-in", string(messages[len(messages)-1].Data),
		`{"id":"it's large","status":"succeeded","too_large":true,"command":"winnow show --json laptops --batch large 'it'\\''s large'"}`)
	p.winnow("show", "--json", "laptops", "--batch", "large", "it's large").exits(0).prints("Acme-21", strings.Repeat("x", 20<<10))
	lacks(t, "status", p.winnow("status", "--nats-url", p.natsURL).exits(0).stderr.String(), "warning")
}

func TestAnAccountWithOneStreamRunsAndPrunes(t *testing.T) {
	p := newProject(t, settings{})
	account := server.NewAccount("small")
	o := &server.Options{Accounts: []*server.Account{account}, Users: []*server.User{{Username: "winnow", Password: "secret", Account: account}}}
	as, s := p.serveNATS(o, nil)
	account, err := s.LookupAccount("small")
	must(t, err)
	must(t, account.EnableJetStream(map[string]server.JetStreamAccountLimits{"": {MaxStore: -1, MaxStreams: 1}}, nil))
	p.natsURL = as("winnow")

	p.run(p.listings(3), "--nats-url", p.natsURL).succeedsWith(3).says("results are not being announced", "maximum number of streams")
	p.winnow("prune", "laptops", "--yes", "--nats-url", p.natsURL).exits(0)
	p.provider.mu.Lock()
	p.provider.log = nil // the ledger has lost these
	p.provider.mu.Unlock()
}
