package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// loadErrors returns the lines of Load's error, with paths relative to the config.
func loadErrors(t *testing.T, config string, others files, env ...string) []string {
	t.Helper()
	path := write(t, config, others)
	_, err := Load(path, environment(env...))
	if err == nil {
		t.Fatalf("no error for:\n%s", config)
	}
	return strings.Split(strings.ReplaceAll(err.Error(), filepath.Dir(path)+string(filepath.Separator), ""), "\n")
}

// wantOne checks that there is one error, which starts with place and holds cause.
func wantOne(t *testing.T, got []string, place, cause string) {
	t.Helper()
	if len(got) != 1 || !strings.HasPrefix(got[0], place+": ") || !strings.Contains(got[0], cause) {
		t.Errorf("\n got %q\nwant %s: …%s…", got, place, cause)
	}
}

func TestModelErrors(t *testing.T) {
	for _, c := range []struct{ line, key, cause string }{
		{"timout: 5s", "timout", "unknown key; did you mean timeout?"},
		{"max_tokens: 5", "max_tokens", "did you mean max_output_tokens or max_tokens_field?"},
		{"colour: red", "colour", "use one of api, api_key_env, base_url,"},
		{"model: y", "model", "duplicate key; the first is on line 4"},
		{"timeout: 30", "timeout", "with its unit"},
		{"timeout: 0", "timeout", "longer than 0"},
		{"time_limit: -1s", "time_limit", "duration"},
		{"rpm: 5,000", "rpm", "whole number"},
		{"rpm: 5.000", "rpm", "whole number"},
		{"rpm: 1e999999999", "rpm", "whole number"},
		{"tpm: 99999999999999999999", "tpm", "at most"},
		{"concurrency: 0", "concurrency", "1 or more"},
		{"rpm: [1]", "rpm", "not a list"},
		{"rpm: ${UNSET}", "rpm", "the variable UNSET is not set"},
		{"rpm: ${A-1}", "rpm", "${NAME:-default}"},
		{"temperature: .nan", "temperature", "a number"},
		{"output: json-schema", "output", "did you mean json_schema?"},
		{"price: {input: 1}", "price", "output is required"},
		{"price: {input: -1, output: 1}", "price.input", "0 or more"},
		{"price: {input: 0,15, output: 1}", "price.15", "a comma ends a value"},
		{"price: {input: 1, output: 1, batch_discount: 50}", "price.batch_discount", "from 0 to below 1"},
		{"price: {input: 1, output: 1, service_tiers: {flex: 0}}", "price.service_tiers.flex", "above 0"},
		{"price: {input: 1, output: 1, long_prompts: [{input: 2, output: 2}]}", "price.long_prompts[0]", "above is required"},
		{"price: {input: 1, output: 1, long_prompts: [{above: 9, input: 2, output: 2}, {above: 8, input: 3, output: 3}]}", "price.long_prompts[1].above", "more than the 9"},
		{"price: 3", "price", "must be a mapping"},
		{"body: {stream: true}", "body.stream", "cannot set stream"},
		{`body: {a: ["${UNSET}"]}`, "body.a", "UNSET is not set"},
		{"headers: {a b: c}", "headers.a b", "not a header name"},
	} {
		wantOne(t, loadErrors(t, minimal(c.line, ""), nil), "winnow.yaml:5: models.m."+c.key, c.cause)
	}
}

func TestTaskErrors(t *testing.T) {
	for _, c := range []struct{ lines, place, cause string }{
		{"temperature: 0", "9: tasks.t.temperature", "a key of a model"},
		{"system: x", "9: tasks.t.system", "use one of ask_person, backoff,"},
		{"examples: {path: x.jsonl}", "9: tasks.t.examples.path", "use one of file, nearest"},
		{"budget: 5", "9: tasks.t.budget", "did you mean budget_usd?"},
		{"budget_usd: 5", "9: tasks.t.budget_usd", "give models.m a price"},
		{"max_retries: ${N}", "9: tasks.t.max_retries", "URLs and headers only"},
		{"retry_model: n", "9: tasks.t.retry_model", `no entry "n"`},
		{"readers: [n]", "9: tasks.t.readers[0]", `no entry "n"`},
		{"readers: [m, m]", "9: tasks.t.readers[1]", "m is listed twice"},
		{"tiebreak: m", "9: tasks.t.tiebreak", "needs `readers` too"},
		{"readers: m\ntiebreak: n", "10: tasks.t.tiebreak", `no entry "n"`},
		{"readers: [m]\nask_person: true", "9: tasks.t.readers", "both readers and ask_person"},
		{"readers: [m]\nlimits: {lifetime: {calls: 1}}", "10: tasks.t.limits.lifetime.calls", "at least 2"},
		{"rules: [agreement == 1]", "9: tasks.t.rules[0]", "only under `review`"},
		{"repair: maybe", "9: tasks.t.repair", "true or false"},
		{"fallback_on: [un-available]", "9: tasks.t.fallback_on[0]", "did you mean unavailable?"},
		{"backoff: {factor: 0.5}", "9: tasks.t.backoff.factor", "1 or more"},
		{"backoff:\n  initial: 9s\n  max: 2s", "11: tasks.t.backoff.max", "shorter than initial"},
		{"quality: {max_reject_rate: 50}", "9: tasks.t.quality.max_reject_rate", "0.5 for half"},
		{"quality: {window: 5}", "9: tasks.t.quality", "max_reject_rate is required"},
		{"prompt: Hello", "9: tasks.t.prompt", "{{.Document}}"},
		{"grounded:\n  - brand\n  - colour", "11: tasks.t.grounded[1]", `no field "colour"`},
		{"rules:\n  - record.weight > 0\n  - message: m\n    check: record.weight >", "12: tasks.t.rules[1].check", ""},
		{"rules: [{check: 'true', message: Too light, try again}]", "9: tasks.t.rules[0].try again", "holds a comma in quotes"},
		{"rules:\n  - check: !record.sold", "10: tasks.t.rules[0].check", "starts with ! in quotes"},
		{"examples:\n  - {document: d, record: {weight: x}}", "10: tasks.t.examples[0]", "would not be accepted"},
		{"examples: {nearest: 51}", "9: tasks.t.examples.nearest", "at most 50"},
		{"examples: {file: x.jsonl, neerest: 2}", "9: tasks.t.examples.neerest", "did you mean nearest"},
		{"examples:\n  - {document: d, record: '{oops'}", "10: tasks.t.examples[0].record", "not valid JSON"},
		{"examples:\n  - {document: d, record: {}, meta: [1]}", "10: tasks.t.examples[0].meta", "must be a mapping"},
		{"instructions: a\tb", "9: tasks.t.instructions", "holds a tab"},
		{"instructions: *bold*", "9: tasks.t.instructions", "names no anchor"},
		{"instructions: Note: this", "9", `holds ": " in quotes`},
		{"prompt: {{.Document}}", "9", "starts with a symbol"},
		{`instructions: "C:\path"`, "9", "use single quotes"},
		{"limits: {calls: ${N}}", "9", "put a variable in quotes"},
		{"limits:\n\tcalls: 1", "10", "not tabs"},
		{"retry:\u00a0fix\nrepair: true", "9", "plain spaces"},
		{"limits：1\nrepair: true", "9", "ASCII colon"},
	} {
		wantOne(t, loadErrors(t, minimal("", c.lines), nil), "winnow.yaml:"+c.place, c.cause)
	}
}

func TestFileErrors(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(minimal("", ""), from, to, 1) }
	for _, c := range []struct{ config, place, cause string }{
		{"", ":1", "models is required"},
		{"```yaml\n" + minimal("", "") + "```", ":1", "Markdown fence"},
		{"- a", ":1", "must be a mapping"},
		{"models: {}", ":1: models", "at least one"},
		{edit("    model: x\n", ""), ":2: models.m", "model is required"},
		{edit("base_url", "baseurl"), ":3: models.m.baseurl", "did you mean base_url?"},
		{edit("http://", ""), ":3: models.m.base_url", "starts with http"},
		{edit("  t:", "  a.b:"), ":6: tasks.a.b", "cannot name a task"},
		{edit("[m]", "[]"), ":8: tasks.t.models", "at least one"},
		{edit("[m]", "[{model: m, schema: s.json}]"), ":8: tasks.t.models[0].schema", "last of several"},
		{edit("[m]", "[m, {model: m, schema: s.json}, m]"), ":8: tasks.t.models[1].schema", "last of several"},
		{edit("s.json", "gone.json"), ":7: tasks.t.schema", "cannot read gone.json"},
		{edit("s.json", `"d\new.json"`), ":7: tasks.t.schema", "single quotes"},
		{minimal("", "") + "---\na: 1", ":10", "second YAML document"},
		{minimal("", "instructions: caf\xe9"), "", "line 9 is not UTF-8"},
		{"m\x00o\x00d\x00e\x00l\x00s\x00:\x00", "", "line 1 is not UTF-8"},
		{strings.Repeat("#", maxFileBytes+1), "", "larger than 8 MiB"},
		{strings.Repeat("[", 1000), ":1", "nested more than"},
		{strings.Repeat("- ", 1000), ":1", "nested more than"},
		{strings.Repeat("- a\n", maxTokens), ":25001", "YAML tokens"},
	} {
		wantOne(t, loadErrors(t, c.config, nil), "winnow.yaml"+c.place, c.cause)
	}
}

func TestSchemaErrorsNameTheFileThatWasWritten(t *testing.T) {
	const badJSON = "{\n  \"type\": \"object\",\n  \"properties\": {\"a\": {\"type\": \"text\"}}\n}"
	const badYAML = "type: object\n\nproperties:\n  a:\n    type: text"
	others := files{
		"bad.json": badJSON, "bad.yaml": badYAML, "cut.json": "{\n\"type\": ",
		"d/ref.json": `{"type":"object","properties":{"b":{"$ref":"part.yaml"}}}`, "d/part.yaml": badYAML,
	}
	nest := strings.NewReplacer("\n", "\n  ").Replace
	for schema, place := range map[string]string{
		"bad.json":            "bad.json:3",
		"bad.yaml":            "bad.yaml:5",
		"cut.json":            "cut.json:2",
		"d/ref.json":          "d/part.yaml:5",
		nest("\n" + badYAML):  "winnow.yaml:10",
		nest("|\n" + badJSON): "winnow.yaml:8",
	} {
		wantOne(t, loadErrors(t, withSchema(schema), others), place+": tasks.t.schema", "")
	}
}

func TestAllErrorsComeAtOnceInLineOrder(t *testing.T) {
	var places []string
	for _, e := range loadErrors(t, minimal("rpm: x\ntimeout: 1", "budget_usd: 1\nretry: no")+"extra: 1\n", nil) {
		place, _, _ := strings.Cut(e, ": ")
		places = append(places, place)
	}
	equal(t, places, []string{"winnow.yaml:5", "winnow.yaml:6", "winnow.yaml:11", "winnow.yaml:12", "winnow.yaml:13"})
}

func TestAMissingConfigSaysHowToGetOne(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "winnow.yaml"), environment())
	if err == nil || !strings.Contains(err.Error(), "winnow init") {
		t.Errorf("got %v", err)
	}
}

func TestAnAliasBombIsRefused(t *testing.T) {
	config := "x-0: &a0 [x]\n"
	for i := range 30 {
		config += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	got := loadErrors(t, config+minimal("body: {a: *a30}", ""), nil)
	wantOne(t, got[:1], "winnow.yaml:8: x-7", "aliases expand to more than")
}

func TestErrorsNeverPrintAKey(t *testing.T) {
	for _, key := range []string{"sk-proj-Zq81x", "gsk_Zq81x", "Zq81x0123456789abcdef0123456789ab", "Zq81x-short"} {
		for _, line := range []string{
			"api_key_env: %s", "api_key_env: ${KEY}", "api_key: %s", "token: %s", "api_key %s: 1", "api_key=%s\nrpm: 1",
			"api_key_env: '%s", "api_key_env: |%s", "api_key_env: *%s", "api_key_env: %s\n  oops: 1",
			"rpm: ${KEY}", "output: %s", "timeout: %s", "headers: %s", "headers: {Bearer %s}", `headers: {a: "%s\0"}`,
			"rpm: ${%s",
		} {
			line = strings.ReplaceAll(line, "%s", key)
			if got := strings.Join(loadErrors(t, minimal(line, ""), nil, "KEY="+key), "\n"); strings.Contains(got, "Zq81x") {
				t.Errorf("%s: %s", line, got)
			}
		}
	}
	wantOne(t, loadErrors(t, minimal("api_key: sk-1", ""), nil), "winnow.yaml:5: models.m.api_key", "api_key_env: OPENAI_API_KEY")
}

func FuzzReading(f *testing.F) {
	f.Add(minimal("body: &b {a: [1, !!str 2]}\nheaders: {<<: *b}\nrpm: ${R:-1}", "examples:\n  - {document: d, record: {}}\nprompt: |\n  {{.Document}}"))
	f.Add(withSchema("{type: object, properties: {a: {enum: [1, ~]}}}"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "schema: /") || strings.Contains(text, "..") {
			t.Skip("a path outside the test's folder")
		}
		l := &loader{file: filepath.Join(dir, "winnow.yaml"), lookupEnv: environment()}
		if root, ok := l.parse(l.file, text); ok {
			l.readRoot(value{node: root, loader: l, line: 1})
		}
		for name, entry := range l.config.Tasks {
			if len(l.errors) == 0 && (entry.Version == nil || len(entry.Policy.Models) == 0) {
				t.Errorf("task %q is unusable, and no error says so", name)
			}
		}
	})
}

func TestWhatAnthropicLacksIsAnError(t *testing.T) {
	const anthropic = "\nprovider: anthropic"
	for _, c := range []struct{ line, key, cause string }{
		{"temperature: 1.5", "temperature", "at most 1"},
		{"output: json_object", "output", "json_schema"},
		{"body: {output_config: {format: {}}}", "body.output_config", "cannot set output_config.format"},
	} {
		wantOne(t, loadErrors(t, minimal(c.line+anthropic, ""), nil), "winnow.yaml:5: models.m."+c.key, c.cause)
	}
	got := loadErrors(t, minimal(anthropic, "cache: {ttl: 1h, semantic: {model: m}}"), nil)
	if len(got) != 1 || !strings.Contains(got[0], "cache.semantic.model: the provider anthropic has no embeddings") {
		t.Errorf("got %q", got)
	}
}
