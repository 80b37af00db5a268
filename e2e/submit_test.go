package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/source/convert/sample"
	"winnow/internal/testenv"
)

// largePDF is a listing in a file that no message can hold.
func largePDF(n int) string {
	return sample.PDFExtras{Objects: []string{"(" + strings.Repeat("x", 1600<<10) + ")"}}.PDF(sample.Text(listing(n)))
}

// submit starts examples/submit/submit.py.
func (p *project) submit(args ...string) *process {
	p.t.Helper()
	script, err := filepath.Abs("../examples/submit/submit.py")
	must(p.t, err)
	python := exec.Command(testenv.PythonWithNATS(p.t), append([]string{script, "laptops", "--timeout=170"}, args...)...)
	c := p.command("submit.py", args...)
	c.cmd.Path, c.cmd.Args = python.Path, python.Args
	return c.start()
}

func (p *project) putObject(name, content string) {
	p.t.Helper()
	await(p.t, "the object store", func() (found bool) {
		p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
			store, err := js.ObjectStore(ctx, "WINNOW")
			if found = err == nil; found {
				_, err = store.PutString(ctx, name, content)
				return err
			}
			return nil
		})
		return found
	})
}

func TestTheExampleSubmitsALargeFileAndGetsItsOwnResult(t *testing.T) {
	p := newProject(t, settings{})
	file := p.write("50% é.pdf", largePDF(1))
	p.submit(file, "--timeout=0.5").exits(1).says("No result in time")
	early := p.submit(file)
	p.worker()
	p.worker()
	early.exits(0).prints(`"id":"50% é.pdf"`, record(1))
	p.submit(file).exits(0).prints(record(1))
	p.enqueue(file, "--wait").exits(0)
	p.wantRows("SELECT count(*) FROM revisions", "1")
	p.provider.wantCalls(1)

	// The earlier revision is announced while the client waits for the new one.
	p.winnow("pause", "laptops").exits(0)
	revised := p.submit(p.write(file, largePDF(2)))
	p.awaitRows("SELECT queued FROM batches", "1")
	p.winnow("correct", "laptops", file, record(7)).exits(0)
	p.winnow("resume", "laptops").exits(0)
	revised.exits(0).prints(record(2))

	p.submit(p.write("broken.pdf", "%PDF-1.4 and no more")).exits(3).says("rejected: unreadable: ").prints(`"status":"rejected"`)
	p.provider.wantCalls(2)
}

func TestMessagesThatNameAnObjectAfterItHasBeenDeleted(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()
	const results = "SELECT string_agg(concat_ws(' ', batch, id, status), ', ' ORDER BY batch, id) FROM revisions"
	p.putObject("pdf", largePDF(1))
	p.putObject("text", listing(2)+"\x00")
	submit := func(batch string) {
		p.publish("winnow.jobs.laptops."+batch, "", "Winnow-Id", "pdf", "Winnow-Object", "pdf")
		p.publish("winnow.jobs.laptops."+batch, "", "Winnow-Id", "text", "Winnow-Object", "text")
		await(t, "the stream and the object store to be empty", func() bool { return p.messages() == 0 })
	}
	submit("a")
	submit("a")
	submit("b")
	const all = "a pdf succeeded, a text succeeded, b pdf succeeded, b text succeeded"
	p.wantRows(results, all)
	p.wantRows("SELECT count(DISTINCT document_bytes) FROM jobs", "2")

	p.winnow("prune", "laptops", "--batch", "a", "--text", "--yes").exits(0)
	p.winnow("prune", "laptops", "--batch", "b", "--text", "--yes").exits(0)
	submit("a")
	submit("c")
	p.wantRows(results, all+", c pdf rejected, c text rejected")
	p.provider.wantCalls(4)
}

func TestAJobGoesOnWhenTheNameOfItsObjectIsUsedAgain(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(rightAfter(make(chan struct{})))
	first := p.worker()
	p.putObject("o", largePDF(1))
	p.publish("winnow.jobs.laptops", "", "Winnow-Id", "d1", "Winnow-Object", "o")
	p.provider.awaitCalls(1)
	first.kill()
	p.provider.script(right)
	p.publish("winnow.jobs.laptops", "", "Winnow-Id", "unread", "Winnow-Object", "o")
	p.putObject("o", largePDF(2))
	p.publish("winnow.jobs.laptops", "", "Winnow-Id", "d2", "Winnow-Object", "o")
	p.worker()
	p.awaitRows("SELECT id, coalesce(record ->> 'name', reason) FROM jobs ORDER BY id", "d1|Acme-1", "d2|Acme-2", "unread|unreadable")
	p.wantRows("SELECT count(*) FROM revisions", "3")
	await(t, "the object to be deleted", func() bool { return p.messages() == 0 })
}

func TestAJobSeesTheSameMetaWhenItIsDoneAgain(t *testing.T) {
	p := newProject(t, settings{task: `prompt: "From {{.Meta.shop}}: {{.Document}}", cache: {ttl: 1h, scope: shop}`})
	input := p.write("nul.jsonl", `{"id":"d1","text":"`+listing(1)+`","shop":"a\u0000b","\u0000":"\ud800"}`+"\n")
	p.run(input).succeedsWith(1)
	p.run(input).succeedsWith(1)
	p.winnow("cache", "clear", "laptops").exits(0)
	p.winnow("replay", "laptops", "d1", "--fresh").exits(0)
	p.provider.wantCalls(2)
	for _, c := range p.provider.calls() {
		contains(t, "the prompt", c.documentMessage(), "From a\uFFFDb")
	}
}

func TestAnEmailWithNoExtensionIsConvertedAndReplayedForWhatWasUnread(t *testing.T) {
	p := newProject(t, settings{})
	letter := "From: Ann\nSubject: Offer\n\n" + listing(2)
	p.write("in/1.", sample.Email(sample.Part("Content-Type: text/plain", listing(1)), sample.Attachment("a.dwg", "\x00\x01")))
	p.write("in/letter", letter)
	p.run("in").givesRecords(2)
	p.wantRows("SELECT document FROM jobs WHERE id = 'in/letter'", letter)
	outcomes := p.winnow("replay", "laptops", "--unread", "--fresh").exits(0).ends("succeeded")
	equal(t, "what is replayed", outcomes[0].ID, "in/1.")

	// As the earlier release stored it.
	email := "From: a@example.com\nMessage-Id: <1@example.com>\n\n" + listing(3)
	p.run(p.write("row.jsonl", fmt.Sprintf(`{"id":"mail","text":%q}`, email))).givesRecords(1)
	p.query("UPDATE winnow_private.ledger SET files_since = now()")
	p.run(p.write("mail", email)).givesRecords(1)
	p.provider.wantCalls(4)
}

func TestAClientNeedsFewRightsAndItsFileWaitsOutTheObjectStore(t *testing.T) {
	p := newProject(t, settings{})
	client := &server.Permissions{ // as docs/messages.md lists them
		Publish: &server.SubjectPermission{Allow: []string{
			"winnow.jobs.laptops.>", "$O.WINNOW.>", "$JS.API.STREAM.INFO.OBJ_WINNOW", "$JS.API.STREAM.MSG.GET.OBJ_WINNOW",
			"$JS.API.STREAM.NAMES", "$JS.API.CONSUMER.CREATE.WINNOW+RESULTS", "$JS.FC.>",
		}},
		Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
	}
	cutOff := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"$JS.API.STREAM.MSG.GET.OBJ_WINNOW"}}}
	as, _ := p.serveNATS(&server.Options{}, map[string]*server.Permissions{"client": client, "cut-off": cutOff, "winnow": natsPermissions})
	p.natsURL = as("winnow")

	worker := p.worker("--nats-url", as("cut-off"))
	p.env = append(p.env, "WINNOW_NATS_URL="+as("client"))
	waiting := p.submit(p.write("a.pdf", largePDF(1)))
	p.env = append(p.env, "WINNOW_NATS_URL="+p.natsURL)
	p.awaitRows("SELECT state, reason LIKE 'the object store cannot be read%', queued FROM batches", "parked|t|1")
	worker.signal(syscall.SIGTERM).exits(0)
	p.worker()
	waiting.exits(0).prints(record(1))
	equal(t, "the client's complaints", waiting.stderr.String(), "")
}
