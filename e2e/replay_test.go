package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (p *project) replay(args ...string) *process {
	p.t.Helper()
	return p.winnow(append([]string{"replay", "laptops"}, args...)...).exits(0)
}

func TestTheCommandForRejectsWithoutAFieldTakesThemAlone(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(func(c call) reply {
		if c.doc == 1 {
			return wrong(c)
		}
		return text("A fine laptop.")
	})
	p.run(p.listings(2)).ends("invalid_output", "invalid_output")
	p.winnow("rejects").exits(0).prints("--kind syntax --no-field")

	p.provider.script(right)
	p.winnow("replay", "laptops", "--no-field").exits(0)
	p.wantRows("SELECT id FROM results", "d2")
}

func TestReplayReadsStoredRepliesFirstAndBuysOnlyTheRest(t *testing.T) {
	p := newProject(t, settings{task: `max_retries: 0, rules: ["record.weight_kg < 2"]`})
	p.provider.script(when(aboutDoc(4), wrong))
	input := p.write("input.jsonl", row(1)+row(2)+row(3)+row(4)+"broken\n")
	p.run(input).ends("succeeded", "invalid_output", "invalid_output", "invalid_output", "unreadable")
	must(t, os.Remove(filepath.Join(p.dir, input)))

	p.configure(settings{task: `max_retries: 0, rules: ["record.weight_kg < 20"]`})
	p.provider.script(right)
	p.replay("--dry-run").prints("4 documents selected", "2 recovered", "1 to be asked again, for about $0.000", "1 left alone")
	p.replay("--dry-run", "--json").prints(`"free": 2`, `"paid": 1`)
	p.wantRows("SELECT count(*) FROM rejects", "4")

	p.replay("--free-only").ends("succeeded", "succeeded", "invalid_output")
	p.provider.wantCalls(4)
	p.replay().ends("succeeded")
	p.wantRows("SELECT round, outcome FROM attempts WHERE id = 'd4' ORDER BY n", "1|schema", "2|accepted")
	p.provider.wantCalls(5)
}

func TestReplaySelectsByReasonFieldAndId(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(func(c call) reply {
		return []reply{right(c), wrong(c), declining(c), text("no idea")}[c.doc-1]
	})
	p.run(p.listings(4)).ends("succeeded", "invalid_output", "not_in_document", "invalid_output")

	for want, args := range map[string][]string{
		"d2 d3 d4": nil,
		"d3":       {"--reason", "not_in_document"},
		"d2 d3":    {"--field", "weight_kg"},
		"d4":       {"--kind", "syntax"},
		"d1 d4":    {"d4", "--id", "d1"},
	} {
		var ids []string
		for _, o := range p.replay(args...).outcomes() {
			ids = append(ids, o.ID)
		}
		equal(t, "replayed by "+strings.Join(args, " "), strings.Join(ids, " "), want)
	}

	p.command("winnow", "replay", "laptops", "-").reading(strings.NewReader("\ufeffd1\r\n\r\n")).start().exits(0).ends("succeeded")
	p.winnow("replay", "laptops", "d1", "nobody").exits(2).says(`has no document "nobody", so nothing was changed`)
	p.winnow("replay", "laptops", "--reason", "invalid").exits(2).says("invalid_output")
	p.winnow("replay", "laptops", "--model", "best").exits(2).says("main, spare")
	p.winnow("replay", "laptops", "--batch", "other").exits(2).says("no batch")
}

func TestReplayToAnotherModelStandsInLaterRuns(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(when(toModel("main"), wrong))
	p.run(p.listings(1)).ends("invalid_output")

	p.replay("--model", "spare", "--no-wait")
	p.worker()
	p.awaitRows("SELECT model FROM results", "spare")
	p.run(p.listings(1)).succeedsWith(1)
	p.provider.wantCalls(2)
}

func TestReplayTakesTheRecordsOfFallbackModels(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0, models: [main, spare]"})
	p.provider.script(when(func(c call) bool { return c.model == "main" && c.doc == 2 && c.try == 1 }, wrong))
	p.run(p.listings(2)).succeedsWith(2)

	p.replay("--fallbacks").ends("succeeded")
	p.wantAttempts("d2", "main first schema", "spare fallback accepted", "main first accepted")
	p.wantRows("SELECT count(*) FROM results WHERE fallback", "0")
}

func TestAReplayDoesNotBuyTheBatchsQueue(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(wrong)
	p.run(p.listings(1)).ends("invalid_output")
	p.enqueue(p.listingsFrom(2, 9))

	p.provider.script(right)
	p.winnow("replay", "laptops").exits(1).says("queued ahead of this replay")
	p.provider.wantCalls(1)
	p.wantRows("SELECT id FROM rejects", "d1")
	p.run(p.listingsFrom(2, 9)).exits(0)
	p.replay().ends("succeeded")
}

func TestAReplayThatIsRunAgainSaysWhyItCannotFinish(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(wrong)
	p.run(p.listings(1)).ends("invalid_output")
	p.replay("--no-wait")

	p.provider.script(wrongKey)
	p.winnow("replay", "laptops").exits(1).says("no model can be used")
	p.provider.script(right)
	p.replay()
	p.wantRows("SELECT id FROM results", "d1")
}

func TestAfterAReplayTheBatchIsUnderTheMendedTask(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(wrong)
	p.run(p.listings(1)).ends("invalid_output")
	p.configure(settings{task: "max_retries: 0, instructions: Other words."})
	p.replay().ends("invalid_output")
	p.winnow("diagnose", "laptops", "--dry-run").exits(0).prints("Other words.")
}
