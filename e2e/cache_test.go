package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/examples/shop"
	"winnow/internal/testenv"
)

// copies writes rows that all have one text, with the ids c1 to cn and some meta.
func (p *project) copies(n int, text, meta string) string {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, `{"id":"c%d","text":%q%s}`+"\n", i+1, text, meta)
	}
	return p.write("copies.jsonl", rows.String())
}

func TestAThousandIdenticalDocumentsCostOneCall(t *testing.T) {
	p := newProject(t, settings{main: "concurrency: 500", task: "cache: {ttl: 1h}"})
	allInFlight := make(chan struct{})
	p.provider.script(rightAfter(allInFlight))
	p.enqueue(p.copies(1000, listing(1), ""))
	p.worker()
	p.worker()
	p.awaitRows("SELECT pending > 500 FROM batches", "t")
	close(allInFlight)
	p.awaitRows("SELECT count(*), count(*) FILTER (WHERE cached AND cost_usd = 0), count(DISTINCT record) FROM results", "1000|999|1")
	p.provider.wantCalls(1)
	p.winnow("cost").exits(0).prints("Saved by the cache: 999 calls, cost $0.19")
}

func TestWhatTheCacheMayAnswer(t *testing.T) {
	const task = `max_retries: 0, cache: {ttl: 1h, scope: tenant}, rules: ["!has(meta.most) || record.weight_kg < meta.most"]`
	p := newProject(t, settings{task: task})
	batches := 0
	want := func(what, meta string, cached bool, flags ...string) outcome {
		t.Helper()
		batches++
		before := p.provider.count()
		o := p.run(append(flags, p.copies(1, listing(1), meta), "--batch", fmt.Sprint(batches))...).exits(0).outcomes()[0]
		equal(t, what+" is cached, and needs no call", fmt.Sprint(o.Cached, p.provider.count() == before), fmt.Sprint(cached, cached))
		return o
	}
	const a, b = `,"tenant":"a"`, `,"tenant":"b"`
	want("the first", a, false)
	want("the same", a, true)
	want("another tenant's", b, false)
	want("nobody's", "", false)
	want("nobody's again", "", false)
	want("a bypass", a, false, "--no-cache")

	p.winnow("correct", "laptops", "c1", record(9), "--batch", fmt.Sprint(batches)).exits(0)
	equal(t, "after a correction", string(want("a corrected one", a, true).Record), record(9))
	want("one that breaks a rule", a+`,"most":5`, false)
	want("the same once more", a, true)
	equal(t, "a replayed hit", p.replay("c1", "--batch", fmt.Sprint(batches)).outcomes()[0].Cached, false)

	p.winnow("cache", "clear", "laptops", "--scope", "a").exits(0).says("Cleared 1 document")
	want("a cleared one", a, false)
	want("one that was not cleared", b, true)
	p.configure(settings{task: task, main: "temperature: 0.7"})
	want("another temperature's", b, false)
	p.configure(settings{task: strings.Replace(task, "1h", "1ms", 1)})
	want("an old one", b, false)
	p.configure(settings{task: task + ", models: [spare]"})
	p.provider.script(wrong)
	want("another model's", b, false)
	want("a reject", b, false)
}

func TestACorrectedCopyTakesItsSourceOutOfTheCache(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h}"})
	input := p.copies(1, listing(1), "")
	isCached := func(batch string) bool { return p.run(input, "--batch", batch).ends("succeeded")[0].Cached }
	equal(t, "the source and its copy are cached", fmt.Sprint(isCached("source"), isCached("copy")), "false true")
	p.winnow("cost", "--batch", "copy").exits(0).prints("laptops/copy", "Saved by the cache: 1 call")
	p.correct("c1", record(9), "--batch", "copy").exits(0)
	equal(t, "the next two are cached", fmt.Sprint(isCached("third"), isCached("fourth")), "false true")
}

func TestADocumentThatChangesItsScopeIsDoneAgain(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h, scope: tenant}"})
	p.run(p.copies(1, listing(1), `,"tenant":"a"`)).ends("succeeded")
	p.run(p.copies(1, listing(1), `,"tenant":"a","shelf":2`)).ends("succeeded")
	p.provider.wantCalls(1)
	p.run(p.copies(1, listing(1), `,"tenant":"b"`), "--redo").ends("succeeded")
	p.provider.wantCalls(2)
}

func TestANeighbourIsAnExampleUnlessItsRecordIsBorneOut(t *testing.T) {
	const task = "cache: {ttl: 1h, semantic: {model: spare, reuse: %t}}"
	p := newProject(t, settings{task: fmt.Sprintf(task, false)})
	testenv.NeedPgvector(t, p.databaseURL)
	p.run(p.listings(1)).succeedsWith(1)
	p.wantAttempts("d1", "spare embed embedded", "main first accepted")
	p.run(p.listings(2)).succeedsWith(2)
	contains(t, "the request", p.provider.last().lastMessage(), listing(1)+"\n\ngave this record:\n"+record(1), "is:\n\n"+listing(2))

	p.winnow("correct", "laptops", "d1", record(11)).exits(0)
	p.configure(settings{task: fmt.Sprintf(task, true)})
	equal(t, "a twin with other numbers is reused", p.run(p.listings(3)).exits(0).outcomes()[2].Cached, false)
	contains(t, "the example", p.provider.last().lastMessage(), record(11))

	const text = "Acme-7: a silver box of 7.5 kg, with no fuzz or jinx"
	p.run(p.copies(1, text, ""), "--batch", "first").ends("succeeded")
	equal(t, "a respelt document is reused", p.run(p.copies(1, text+"!", ""), "--batch", "second").ends("succeeded")[0].Cached, true)
	p.wantRows("SELECT kind, source_id FROM events WHERE batch = 'second'", "neighbour|c1")

	p.provider.script(when(toModel("spare"), overloaded))
	p.run(p.listings(4)).ends("succeeded", "succeeded", "succeeded", "succeeded")
}

func TestTheSemanticCacheSaysWhatItLacks(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h, semantic: {model: spare}}"})
	p.query("CREATE TYPE public.vector AS ()") // so that the extension cannot be created
	p.run(p.listings(1)).exits(1).says("needs the Postgres extension pgvector")
}

func TestTheShopExample(t *testing.T) {
	p := newProject(t, settings{})
	server := httptest.NewServer(shop.Handler())
	t.Cleanup(server.Close)
	must(t, os.Remove(filepath.Join(p.dir, "winnow.yaml")))
	must(t, os.CopyFS(p.dir, os.DirFS("../examples/shop")))
	p.env = append(p.env, "SHOP_URL="+server.URL, "OPENAI_BASE_URL="+p.provider.url, "OPENAI_MODEL=main")
	p.write("winnow.yaml", strings.Replace(p.read("winnow.yaml"), "temperature: 0", "price: {input: 1, cached_input: 0.5, output: 4}", 1))
	p.provider.script(func(c call) reply {
		message, quantity := c.messages[1].Content, 1
		_, _ = fmt.Sscan(strings.TrimLeftFunc(message, func(r rune) bool { return r < '0' || r > '9' }), &quantity)
		switch {
		case c.results() != nil:
			return giving(c, fmt.Sprintf(`{"sku":%s,"quantity":%d,"reservation":null}`, c.results()[0][len(`{"sku":`):][:len(`"K-100"`)], quantity))
		case strings.Contains(message, "reserve"):
			return reply{calls: []string{`search {"words":"teapot"}`, `reserve {"sku":"T-310","quantity":6}`}}
		case strings.Contains(message, "usual"):
			return reply{calls: []string{`search {"words":"mug"}`, `ask_person {"question":"How many?"}`}}
		default:
			return reply{calls: []string{fmt.Sprintf(`search {"words":%q}`, message)}}
		}
	})
	p.winnow("run", "orders", "messages.jsonl").ends("succeeded", "succeeded", "waiting", "waiting", "waiting", "succeeded")
	p.winnow("answer", "orders", "m3", "m4", "--approve").ends("succeeded", "succeeded")
	p.wantRows("SELECT output FROM events WHERE name = 'reserve' AND kind = 'tool'", "reservation R1 holds 6 of T-310")
	p.wantRows("SELECT count(*) FROM results WHERE cached", "1")
}
