package store

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/task"
)

func (r *rig) selectEveryView() {
	r.t.Helper()
	r.rows(`TABLE winnow.results; TABLE winnow.rejects; TABLE winnow.jobs; TABLE winnow.attempts; TABLE winnow.costs; TABLE winnow.batches`)
}

func TestAwkwardValues(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"are stored, shown as U+FFFD, and kept exactly": func(t *testing.T, r *rig) {
			const text, shown = "a\x00b\xffc\xed\xa0\x80", "a\uFFFDb\uFFFDc\uFFFD"
			value := json.RawMessage(`{"s":"\u0000 \uD800 \udc00 \ud83d\ude00 \\u0000 ` + "\xff" + `","\u0000":1e1000}`)
			const valueShown = "\uFFFD \uFFFD \uFFFD 😀 \\u0000 \uFFFD"
			for id, end := range map[string]extract.End{
				"good": {Status: extract.Succeeded, Model: text, Record: value},
				"bad":  {Status: extract.Rejected, Model: text, Reason: extract.InvalidOutput, Error: text, Candidate: value},
			} {
				sub, request, a := r.submission(id, text), r.request(), answer(extract.Schema, text, "1e30")
				sub.Document.Meta, request.Call.Model, request.Tail = value, text, []llm.Message{{Content: text}}
				a.Attempt.Error, a.Attempt.RetryAfter, a.Attempt.Duration = text, math.MaxInt64, math.MaxInt64
				a.Bill.Usage = llm.Usage{Input: math.MaxInt, Cached: math.MaxInt, Output: math.MaxInt, Reasoning: -1}
				job, err := r.Claim(t.Context(), us, sub)
				ok(t, err)
				r.beginWith(job, request)
				r.record(job, a, &Release{End: &end})
				_, err = r.Claim(t.Context(), us, sub)
				is(t, err, ErrEnded)

				loaded, err := r.Jobs(t.Context(), []int64{job.Number})
				ok(t, err)
				equal(t, []string{loaded[0].Document.Text, loaded[0].Attempts[0].Reply}, []string{text, text})
			}
			_, err := r.ReportQueues(t.Context(), QueueStatus{Batch: r.batch, Messages: 1, Stalled: text})
			ok(t, err)
			r.selectEveryView()
			r.want(`SELECT state, queued, reason FROM winnow.batches`, "parked|1|"+shown)
			r.want(`SELECT document, last_reply, error, candidate->>'s' FROM winnow.rejects`, strings.Repeat(shown+"|", 3)+valueShown)
			r.want(`SELECT record->>'s', meta->>'s' FROM winnow.results`, valueShown+"|"+valueShown)
		},
		"a record that jsonb cannot hold is refused, and its reply kept": func(t *testing.T, r *rig) {
			job := r.calling("a")
			err := r.tryRecord(job, answer(extract.Accepted, "paid for", "0.5"), success(`{"n":1e999999}`))
			equal(t, IsDataError(err), true)
			r.record(job, nil, reject(extract.Internal))
			r.selectEveryView()
			r.want(`SELECT last_reply, cost_usd FROM winnow.rejects`, "paid for|0.5")
		},
		"one bad row fails alone": func(t *testing.T, r *rig) {
			var group []*write
			for i := range 9 {
				c := &claimWrite{Submission: r.submission(fmt.Sprint(i), "text"), worker: us, claim: int64(i)}
				group = append(group, &write{submit: c, done: make(chan error, 1)})
			}
			group[1].submit.Document.ID = "\x00"
			group[4].submit.Document.Meta = json.RawMessage(`{"n":1e999999}`)
			group[7].submit.Document.Meta = json.RawMessage(`{`)
			r.commitGroup(t.Context(), group)
			for i, w := range group {
				if err := <-w.done; i%3 == 1 {
					equal(t, IsDataError(err), true)
				} else {
					ok(t, err)
					r.want(fmt.Sprintf(`SELECT job FROM winnow.jobs WHERE id = '%d'`, i), fmt.Sprint(w.submit.job))
				}
			}
			r.selectEveryView()
			r.want(`SELECT pending FROM winnow.batches`, "6")
		},
	})
}

func TestReading(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"a story gives each request as it was sent": func(t *testing.T, r *rig) {
			version, err := task.Compile(task.Definition{
				Schema: `{"type":"object","properties":{"brand":{"type":"string"}},"required":["brand"]}`,
				Prompt: "From {{.Meta.shop}}: {{.Document}}",
			})
			ok(t, err)
			ok(t, r.SaveVersion(t.Context(), version))
			ok(t, r.PinVersion(t.Context(), r.batch, version.ID))
			sub := r.submission("a", "Acme\x00 <笔记本>")
			sub.Pinned, sub.Document.Meta = true, json.RawMessage(`{"shop":"north"}`)
			job, err := r.Claim(t.Context(), us, sub)
			ok(t, err)
			equal(t, job.Version, version.ID)

			document, err := version.Render(sub.Document)
			ok(t, err)
			head := Head{Version: version.ID, Settings: []byte(`{"temperature":0}`), Preamble: []llm.Message{{Role: llm.System, Content: "Extract."}}}
			r.head, err = r.SaveHead(t.Context(), head)
			ok(t, err)
			var sent [][]llm.Message
			for i, tail := range [][]llm.Message{
				nil,
				{{Role: llm.Assistant, Content: "{\x00"}, {Role: llm.User, Content: "Again."}},
				{{Role: llm.User, Content: "Mend this."}},
			} {
				request := r.request()
				if request.Tail = tail; i == 2 {
					request.Call.OmitsDocument, document = true, ""
				}
				r.beginWith(job, request)
				r.record(job, answer(extract.Syntax, "{", "0.25"), nil)
				sent = append(sent, extract.Conversation(head.Preamble, document, tail))
			}

			stories, err := r.Reports.Stories(t.Context(), "", "", "a", 0)
			ok(t, err)
			equal(t, []any{len(stories), len(stories[0].Attempts), stories[0].Cost}, "[1 3 $0.75]")
			for i, call := range stories[0].Attempts {
				equal(t, call.Messages, sent[i])
				equal(t, string(call.Settings), string(head.Settings))
			}
		},
		"a standalone attempt has no document": func(t *testing.T, r *rig) {
			request := r.request()
			request.Call.Purpose = "check"
			key, err := r.BeginStandaloneAttempt(t.Context(), request)
			ok(t, err)
			r.complete(key, answer(extract.Accepted, "hello", "0.5"))
			r.want(`SELECT id, purpose, outcome, cost_usd FROM winnow.attempts`, "NULL|check|accepted|0.5")
			summary, err := r.Reports.Batch(t.Context(), "products", "default")
			ok(t, err)
			equal(t, []any{summary.Calls, summary.Cost}, "[0 $0.00]")
		},
		"a query's values are exact": func(t *testing.T, r *rig) {
			var g grid
			_, err := r.Query(t.Context(), `SELECT NULL, '', true, 9007199254740993, 0.10, 'NaN'::float8, '12',
				'{"n":1.50}'::jsonb, ARRAY['a,b', NULL], task FROM batches`, &g)
			ok(t, err)
			encoded, err := json.Marshal(g.values)
			ok(t, err)
			equal(t, string(encoded), `[null,"",true,9007199254740993,0.10,"NaN","12",{"n":1.50},["a,b",null],"products"]`)

			status, err := r.Query(t.Context(), `BEGIN READ ONLY; SELECT id FROM results`, &g)
			ok(t, err)
			equal(t, []any{status, g.columns}, "[BEGIN [id]]")
			r.record(r.claim("the open transaction is gone"), nil, shelve(time.Hour))
			_, err = r.Query(t.Context(), `SELECT 1/0`, &g)
			equal(t, IsQueryError(err), true)
		},
	})
}
