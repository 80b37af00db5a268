package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// released holds what the released programs wrote. Its README says how it was made.
const released = "testdata/release-cc8cb6d"

type releasedStream struct {
	Config    jetstream.StreamConfig     `json:"config"`
	Consumers []jetstream.ConsumerConfig `json:"consumers,omitempty"`
	Messages  []releasedMessage          `json:"messages"`
}

type releasedMessage struct {
	Sequence uint64      `json:"sequence"`
	Subject  string      `json:"subject"`
	Headers  nats.Header `json:"headers,omitempty"`
	Body     string      `json:"body"`
}

func readReleased(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(released, name))
	must(t, err)
	return string(content)
}

// useReleasedProject replaces the project's config, and adds the inputs.
func (p *project) useReleasedProject() {
	must(p.t, os.Remove(filepath.Join(p.dir, "winnow.yaml")))
	must(p.t, os.CopyFS(p.dir, os.DirFS(filepath.Join(released, "project"))))
}

// restoreLedger loads the dump, and puts its calls on the provider's bill, so that the books can be checked at the end.
func (p *project) restoreLedger() {
	p.query(readReleased(p.t, "ledger.sql") + "RESET ALL")
	p.provider.mu.Lock()
	defer p.provider.mu.Unlock()
	for line := range strings.Lines(p.query("SELECT concat_ws(' ', model, input_tokens, cached_tokens, output_tokens) FROM attempts")) {
		var c call
		_, err := fmt.Sscan(line, &c.model, &c.billed.input, &c.billed.cached, &c.billed.output)
		must(p.t, err)
		p.provider.log = append(p.provider.log, c)
	}
}

func (p *project) restoreQueue() {
	var streams []releasedStream
	must(p.t, json.Unmarshal([]byte(readReleased(p.t, "queue.json")), &streams))
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		for _, s := range streams {
			s.Config.FirstSeq = s.Messages[0].Sequence
			stream, err := js.CreateStream(ctx, s.Config)
			must(p.t, err)
			for _, consumer := range s.Consumers {
				_, err := stream.CreateConsumer(ctx, consumer)
				must(p.t, err)
			}
			for _, m := range s.Messages {
				_, err := js.PublishMsg(ctx, &nats.Msg{Subject: m.Subject, Header: m.Headers, Data: []byte(m.Body)})
				must(p.t, err)
			}
		}
		return nil
	})
}

// wantReleasedViews checks that every row of every view still says what it said. It may have gained columns.
func (p *project) wantReleasedViews() {
	p.query("SET timezone = 'UTC'")
	counts := map[string]int{}
	for line := range strings.Lines(readReleased(p.t, "views.jsonl")) {
		var old struct {
			View string
			Row  json.RawMessage
		}
		must(p.t, json.Unmarshal([]byte(line), &old))
		counts[old.View]++
		if old.View == "batches" { // its state and reason describe the present, and not what is stored
			old.Row = json.RawMessage(p.query(fmt.Sprintf("SELECT $row$%s$row$::jsonb - 'state' - 'reason'", old.Row)))
		}
		p.wantRows(fmt.Sprintf("SELECT count(*) FROM %s v WHERE to_jsonb(v) @> $row$%s$row$", old.View, old.Row), "1")
	}
	for view, count := range counts {
		p.wantRows("SELECT count(*) FROM "+view, fmt.Sprint(count))
	}
}

// wantReleasedExport checks that each line still has the keys and values that it had, the stamp for corrections among them.
func (p *project) wantReleasedExport() {
	got := p.winnow("export", "laptops").exits(0).stdout.String() + p.winnow("export", "laptops", "--batch", "files").exits(0).stdout.String()
	lines, oldLines := slices.Collect(strings.Lines(got)), slices.Collect(strings.Lines(readReleased(p.t, "export.jsonl")))
	if len(lines) != len(oldLines) {
		p.t.Fatalf("the export has %d lines, want %d:\n%s", len(lines), len(oldLines), got)
	}
	for i := range lines {
		var line, oldLine map[string]json.RawMessage
		must(p.t, json.Unmarshal([]byte(lines[i]), &line))
		must(p.t, json.Unmarshal([]byte(oldLines[i]), &oldLine))
		for key, value := range oldLine {
			equal(p.t, fmt.Sprintf("%s of the exported %s", key, oldLine["id"]), string(line[key]), string(value))
		}
	}
}

func TestWhatTheReleaseStoredOpensWholeAndFinishes(t *testing.T) {
	p := newProject(t, settings{})
	p.useReleasedProject()
	p.restoreLedger()
	p.restoreQueue()
	bought := p.provider.count()

	p.winnow("status").exits(0).prints("default", "files", "night", "later")
	p.wantReleasedViews()
	p.wantRows("SELECT name, weight_kg, corrected_by FROM winnow_records.laptops WHERE batch = 'default' AND id = 'd4'", "Acme-4|4.5|day shift")
	p.wantReleasedExport()
	p.winnow("show", "laptops", "d2").exits(0).prints("Extract the laptop.", listing(2), "heavy b", "spare")
	p.winnow("show", "laptops", "d4").exits(0).prints("Acme-40", "day shift")
	p.wantRows("SELECT d.text FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id WHERE NOT j.latest", listing(60))

	// A worker finishes what was under way or only queued, with one call for each document.
	worker := p.worker()
	p.awaitRows("SELECT count(*) FROM results WHERE batch IN ('night', 'later')", "6")
	await(t, "the queue to empty", func() bool { return p.messages() == 0 })
	worker.signal(syscall.SIGTERM).exits(0)
	p.provider.wantCalls(bought + 6)
	p.wantAttempts("d11", "main first schema", "main reask accepted")
	reask := p.provider.calls()[slices.IndexFunc(p.provider.calls(), aboutDoc(11))]
	contains(t, "the re-ask", reask.text(), "heavy b")
	p.wantRows("SELECT id, length(document), meta FROM jobs WHERE batch = 'later' ORDER BY id", "d21|27|NULL", "d22|2187|NULL", `d23|27|{"shop": "south"}`)
	p.wantRows("SELECT count(DISTINCT task_version) FROM jobs", "1")

	p.answer("d5", "--approve").ends("succeeded")

	// With no terminal, a run that had a question would exit with 2.
	jobs := p.query("SELECT count(*) FROM winnow_private.job")
	again := p.run("listings.jsonl").ends("succeeded", "succeeded", "invalid_output", "succeeded", "succeeded", "succeeded")
	equal(t, "the corrected record", string(again[3].Record), record(4))
	p.run("inbox", "--batch", "files").ends("succeeded", "succeeded")
	p.run("night.jsonl", "--batch", "night").ends("succeeded", "succeeded", "succeeded")
	p.run("later.jsonl", "--batch", "later").ends("succeeded", "succeeded")
	p.wantRows("SELECT count(*) FROM winnow_private.job", jobs)
	p.wantRows("SELECT count(*) FROM audits WHERE stands AND is_right", "1")
	p.provider.wantCalls(bought + 6)

	// Its records grow like any others. Only the reject is read whole.
	p.write("winnow.yaml", strings.Replace(readReleased(t, "project/winnow.yaml"), "      required:", "        colour: {type: string}\n      required:", 1))
	p.provider.script(readingOrders)
	p.run("listings.jsonl", "--redo").exits(0).says("5 to be asked only for colour", "1 to be read again whole, since there is no record to keep")
	p.wantRows("SELECT count(colour), max(corrected_by) FROM winnow_records.laptops WHERE batch = 'default'", "6|day shift")
}

func TestTheReleasesInterruptedRunIsFinishedByTheSameCommand(t *testing.T) {
	p := newProject(t, settings{})
	p.leavesWork = true // the batch "later"
	p.useReleasedProject()
	p.restoreLedger()
	p.restoreQueue()
	bought := p.provider.count()

	p.run("night.jsonl", "--batch", "night").ends("succeeded", "succeeded", "succeeded")
	p.wantAttempts("d11", "main first schema", "main reask accepted")
	p.provider.wantCalls(bought + 3)
}

func TestTaskVersionsAreAsReleased(t *testing.T) {
	p := newLocalProject(t, settings{})
	config, err := filepath.Abs(filepath.Join(released, "every-key", "winnow.yaml"))
	must(t, err)
	var checks []struct {
		Task    string
		Version string `json:"task_version"`
	}
	must(t, json.Unmarshal([]byte(p.winnow("check", "--offline", "--json", "--config", config).exits(0).stdout.String()), &checks))
	var got strings.Builder
	for _, c := range checks {
		fmt.Fprintln(&got, c.Task, c.Version)
	}
	equal(t, "the versions", got.String(), readReleased(t, "every-key/versions.txt"))
}
