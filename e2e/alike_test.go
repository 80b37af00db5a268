package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"
)

func webPage(status int) reply {
	return reply{status: status, body: fmt.Sprintf("<html><head><title>%d</title></head><body>nginx</body></html>", status)}
}

func filtered() reply {
	return failure(400, "content_filter", "The prompt was filtered by the content management policy.")
}

func TestManyDocumentsThatSuddenlyFailAlikeAreAnOutage(t *testing.T) {
	for name, fault := range map[string]reply{
		"empty":          text(""),
		"the same reply": text("<html>Down for maintenance</html>"),
		"refusal":        {refusal: "I cannot help with that."},
		"filter":         filtered(),
		"page 200":       webPage(200),
		"page 413":       webPage(413),
		"page 400":       webPage(400),
		"page 403":       webPage(403),
		"page 404":       webPage(404),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{main: "concurrency: 16, breaker: {cooldown: 500ms}"})
			ends := sync.OnceValue(func() time.Time { return time.Now().Add(3 * time.Second) })
			p.provider.script(when(func(c call) bool { return c.number > 100 && time.Now().Before(ends()) }, always(fault)))

			run := p.run(p.listings(300)).succeedsWith(300)
			lacks(t, "the messages", run.stderr.String(), "base_url", "api_key_env")
			wasted := p.provider.count() - 300
			if t.Logf("%d calls wasted", wasted); wasted > 200 {
				t.Error("too many")
			}
		})
	}
}

func TestDocumentsThatAreAtFaultAreRejectedHoweverManyAreAdjacent(t *testing.T) {
	for name, c := range map[string]struct {
		fault             reply
		first, last, of   int
		reason, mostCalls string
	}{
		"too long, in a run":    {webPage(413), 21, 70, 90, "too_long", "2"},
		"filtered, all of them": {filtered(), 1, 60, 60, "refused", "2"},
		"empty, all of them":    {text(""), 1, 30, 30, "invalid_output", "5"},
		"empty, alone":          {text(""), 1, 1, 1, "invalid_output", "4"},
		"a 400, in a run":       {failure(400, "oops", "This request is odd."), 21, 70, 90, "provider_error", "12"},
		"a 400, alone":          {failure(400, "oops", "This request is odd."), 1, 1, 1, "provider_error", "9"},
		"a 500, alone":          {failure(500, "oops", "This request broke us."), 1, 1, 1, "provider_error", "35"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{main: "concurrency: 8, breaker: {cooldown: 300ms}"})
			p.provider.script(when(func(call call) bool { return c.first <= call.doc && call.doc <= c.last }, always(c.fault)))

			p.run(p.listings(c.of)).exits(0)
			p.wantRows("SELECT reason, count(*) FROM rejects GROUP BY 1", fmt.Sprint(c.reason, "|", c.last-c.first+1))
			p.wantRows("SELECT id, count(*) FROM attempts WHERE purpose <> 'check' GROUP BY 1 HAVING count(*) > " + c.mostCalls)
			t.Log(p.query("SELECT count(*), count(*) FILTER (WHERE purpose = 'check') FROM attempts"))
		})
	}
}

func TestTheSameRecordForEveryDocumentIsNoOutage(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(func(c call) bool { return c.doc > 10 }, func(c call) reply { return giving(c, record(1)) }))
	p.run(p.listings(60)).exits(0).says("60 succeeded")
	p.provider.wantCalls(60)
}

func TestCreditThatRunsOutInTheMiddleStillEndsTheRun(t *testing.T) {
	p := newProject(t, settings{main: "concurrency: 4"})
	p.leavesWork = true
	p.provider.script(when(func(c call) bool { return c.number > 20 }, noCredit))
	p.run(p.listings(60)).exits(1).says("out of credit", "0 rejected")
}
