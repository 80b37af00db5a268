package e2e

import (
	"fmt"
	"testing"
)

func TestARecoveredRecordIsCreditedToTheModelThatGaveItFirst(t *testing.T) {
	const task = `models: [main, spare], max_retries: 0, rules: ["record.weight_kg < %d"]`
	p := newProject(t, settings{task: fmt.Sprintf(task, 1)})
	p.provider.script(when(toModel("spare"), func(c call) reply { return giving(c, `{"name":"Acme","weight_kg":7}`) }))
	p.run(p.listings(1)).ends("invalid_output")

	p.configure(settings{task: fmt.Sprintf(task, 20)})
	equal(t, "the record", string(p.replay().ends("succeeded")[0].Record), record(1))
	p.wantRows("SELECT model, fallback::text FROM results", "main|false")
	p.provider.wantCalls(2)
}

func TestOtherMetaBuysNothingUnlessTheTaskReadsIt(t *testing.T) {
	for name, tt := range map[string]struct {
		task  string
		calls int
	}{
		"words that look like it": {`prompt: "Metal goods: {{.Document}}", rules: ["!has(record.metal)"]`, 1},
		"the whole data":          {`prompt: "{{.}}"`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{task: tt.task})
			for _, shop := range []string{"north", "south"} {
				input := p.write("in.jsonl", fmt.Sprintf(`{"id":"d1","text":%q,"shop":%q}`, listing(1), shop))
				p.run(input, "--redo").succeedsWith(1)
				p.wantRows("SELECT meta->>'shop' FROM results", shop)
			}
			p.provider.wantCalls(tt.calls)
		})
	}
}
