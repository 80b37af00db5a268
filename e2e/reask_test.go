package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAReaskCarriesEveryProblemAndNoBadReply(t *testing.T) {
	p := newProject(t, settings{main: "output: text"})
	replies := []string{"{\n  \"name\": \"Acme-1\",\n  \"weight_kg\": @@\n}", `{"weight_kg":"heavy"}`, record(1)}
	p.provider.script(func(c call) reply { return text(replies[c.try-1]) })

	p.run(p.listings(1)).succeedsWith(1)
	p.wantAttempts("d1", "main first syntax", "main reask schema", "main reask accepted")
	p.wantRows("SELECT reply FROM attempts ORDER BY n", replies...)

	calls := p.provider.calls()
	for i, c := range calls[1:] {
		if !strings.HasPrefix(c.text(), calls[0].text()) {
			t.Errorf("a re-ask does not begin with the first request:\n%s", c.text())
		}
		lacks(t, "a re-ask", c.text(), replies[i])
	}
	contains(t, "the first request", calls[0].text(), "Extract the laptop.", `"weight_kg"`, listing(1))
	_, problems, _ := strings.Cut(calls[1].lastMessage(), "IMPORTANT")
	contains(t, "the syntax problem", problems, "line 3", "column 16")
	count, problems, _ := strings.Cut(calls[2].lastMessage(), "IMPORTANT")
	contains(t, "the count", count, "2 times")
	contains(t, "the schema problems", problems, "name", "weight_kg", "number", "heavy")
	lacks(t, "the second re-ask", calls[2].text(), "@@")
}

func TestAPatchGoesIntoTheRecordInEveryMode(t *testing.T) {
	for _, mode := range []string{"json_schema", "json_object", "tool", "text"} {
		t.Run(mode, func(t *testing.T) {
			p := newProject(t, settings{main: "output: " + mode})
			p.provider.script(func(c call) reply {
				if c.try == 1 {
					return wrong(c)
				}
				return giving(c, `{"weight_kg":1.5}`)
			})

			p.run(p.listings(1)).succeedsWith(1)
			patch := p.provider.calls()[1]
			contains(t, "the re-ask", patch.lastMessage(), listing(1), "weight_kg: expected a number")
			lacks(t, "its schema", patch.messages[0].Content+string(patch.body["response_format"]), `"name":{`)
			p.winnow("show", "d1").exits(0).prints("asks only for weight_kg, to go into the record of attempt 1", patch.messages[0].Content[:20])
		})
	}
}

func TestPatchesSurviveACrashAndAReplay(t *testing.T) {
	p := newProject(t, settings{main: "output: text"})
	p.provider.script(func(c call) reply {
		switch c.try {
		case 1:
			return wrong(c)
		case 2:
			return text(`{"weight_kg":"light"}`)
		case 3:
			c.waitFor(nil)
		}
		return text(`{"weight_kg":1.5}`)
	})
	run := p.run(p.listings(1))
	p.provider.awaitCalls(3)
	run.kill()

	p.run(p.listings(1)).succeedsWith(1)
	p.wantAttempts("d1", "main first schema", "main reask schema", "main reask interrupted", "main reask accepted")

	p.configure(settings{main: "output: text", task: "grounded: true"})
	p.winnow("replay", "laptops", "d1", "--free-only").exits(0)
	p.run(p.listings(1)).succeedsWith(1)
	p.provider.wantCalls(4)
}

func TestEvalReadsAPatchOfAJobThatHasNotEnded(t *testing.T) {
	p := newProject(t, settings{main: "output: text", task: "grounded: true"})
	p.provider.script(func(c call) reply {
		return []reply{wrong(c), text(`{"weight_kg":1.5}`)}[c.try-1]
	})
	p.run(p.listings(1)).succeedsWith(1)
	// As if the worker had stopped between the reply and the job's end.
	p.query("UPDATE winnow_private.job SET status = 'cancelled', record = NULL")

	gold := p.write("gold.jsonl", `{"id":"d1","record":`+record(1)+"}")
	p.winnow("eval", "laptops", "--gold", gold, "--json").exits(0).prints(`"recall": 1,`)
}

func TestARepeatedMistakeRaisesOnlyAConfiguredTemperature(t *testing.T) {
	for setting, want := range map[string]string{"temperature: 0": "0 0 0.9 0.9", "temperature: 1.2": "1.2 1.2 1.2 1.2", "": "   "} {
		t.Run(setting, func(t *testing.T) {
			p := newProject(t, settings{main: setting})
			p.provider.script(wrong)
			p.run(p.listings(1)).ends("invalid_output")

			var sent []string
			for _, c := range p.provider.calls() {
				sent = append(sent, string(c.body["temperature"]))
			}
			equal(t, "the temperatures", strings.Join(sent, " "), want)
			shown := p.winnow("show", "d1").exits(0).stdout.String()
			equal(t, "the raised temperature is stored", strings.Contains(shown, `"temperature":0.9`), setting == "temperature: 0")
		})
	}
}

func TestMaxRetries(t *testing.T) {
	for setting, calls := range map[string]int{"": 4, "max_retries: 0": 1} {
		t.Run(fmt.Sprint(calls, " calls"), func(t *testing.T) {
			p := newProject(t, settings{task: setting})
			p.provider.script(wrong)

			o := p.run(p.listings(1)).ends("invalid_output")[0]
			contains(t, "the error", o.Error, "weight_kg")
			p.provider.wantCalls(calls)
			p.wantRows("SELECT document, last_reply, attempts FROM rejects",
				fmt.Sprintf("%s|%s|%d", listing(1), wrong(p.provider.calls()[calls-1]).content, calls))
		})
	}
}

func TestRetryDelayAndRetryModel(t *testing.T) {
	p := newProject(t, settings{task: "retry_delay: 700ms, retry_model: spare"})
	p.provider.script(when(toModel("main"), wrong))

	p.run(p.listings(1)).succeedsWith(1)
	p.wantAttempts("d1", "main first schema", "spare reask accepted")
	wantGaps(t, p.provider.calls(), 700*time.Millisecond)
}

// wantGaps checks that each call came at least so long after the one before.
func wantGaps(t *testing.T, calls []call, least ...time.Duration) {
	t.Helper()
	for i, want := range least {
		if gap := calls[i+1].at.Sub(calls[i].at); gap < want {
			t.Errorf("call %d came after %s, want at least %s", i+2, gap, want)
		}
	}
}

func TestRetryFixLeavesOutTheDocumentForSyntaxAlone(t *testing.T) {
	p := newProject(t, settings{main: "output: text", task: "retry: fix"})
	p.provider.script(when(firstTries(1), func(c call) reply {
		if c.doc == 1 {
			return text(`{"name": "Acme-1", "weight_kg": 1.5, "weight_kg" ]`)
		}
		return wrong(c)
	}))

	p.run(p.listings(2)).succeedsWith(2)
	p.wantAttempts("d1", "main first syntax", "main reask accepted")
	p.wantAttempts("d2", "main first schema", "main reask accepted")
	for _, c := range p.provider.calls() {
		equal(t, fmt.Sprintf("try %d of d%d shows the document", c.try, c.doc), strings.Contains(c.text(), listing(c.doc)), c.try == 1 || c.doc == 2)
	}
}

func TestABrokenRuleGoesBackWithItsMessage(t *testing.T) {
	p := newProject(t, settings{task: `rules: [{check: "record.weight_kg <= meta.most && document.contains(record.name)", message: Too heavy for this shop.}]`})
	p.provider.script(when(firstTries(1), func(c call) reply { return giving(c, `{"name":"Acme-1","weight_kg":1500}`) }))

	p.run(p.write("in.jsonl", fmt.Sprintf(`{"id":"d1","text":%q,"most":10}`, listing(1)))).succeedsWith(1)
	p.wantAttempts("d1", "main first rule", "main reask accepted")
	contains(t, "the re-ask", p.provider.calls()[1].lastMessage(), "Too heavy for this shop.")
}

func TestAValueThatIsNotInTheDocumentIsAskedAgainThenRejected(t *testing.T) {
	p := newProject(t, settings{task: "grounded: [name, weight_kg], max_retries: 1"})
	const invented = `{"name":"Acme-2","weight_kg":9}`
	p.provider.script(when(aboutDoc(2), func(c call) reply { return giving(c, invented) }))

	outcomes := p.run(p.listings(2)).ends("succeeded", "invalid_output")
	p.wantAttempts("d2", "main first ungrounded", "main reask ungrounded")
	equal(t, "the nearest record", string(outcomes[1].Candidate), invented)
	contains(t, "the stored spans", p.query("SELECT evidence FROM results"), "name", "weight_kg", "18", "21")
}

func TestACutOffReplyIsAskedAgainWithALargerCap(t *testing.T) {
	p := newProject(t, settings{main: "max_output_tokens: 100, output: text"})
	p.provider.script(when(firstTries(1), always(reply{content: `{"name":"Acme-1","weight_kg":1`, finishReason: "length"})))

	p.run(p.listings(1)).succeedsWith(1)
	p.wantAttempts("d1", "main first truncated", "main reask accepted")
	for i, limit := range []string{"100", "200"} {
		equal(t, "max_tokens", string(p.provider.calls()[i].body["max_tokens"]), limit)
	}
}

func TestLimitsEndADocumentWithItsNearestRecord(t *testing.T) {
	for limit, calls := range map[string]int{"calls: 2": 2, "calls: 3, steps: 3": 3, "time: 50ms": 1} {
		t.Run(limit, func(t *testing.T) {
			p := newProject(t, settings{task: `max_retries: 9, rules: [{check: "record.weight_kg > 5"}], limits: {` + limit + "}"})
			p.provider.script(func(c call) reply {
				time.Sleep(60 * time.Millisecond)
				return right(c)
			})

			o := p.run(p.listings(1)).ends("limit")[0]
			equal(t, "the nearest record", string(o.Candidate), record(1))
			p.provider.wantCalls(calls)
		})
	}
}
