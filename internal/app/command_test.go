package app

import "testing"

func TestASuggestedCommandKeepsToTheLedger(t *testing.T) {
	settings := DefaultSettings()
	settings.DataDir, settings.DatabaseURL, settings.NATS.Namespace = "my data", "postgres://me:password@db", "rehearsal"
	p, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	const flags = " --data-dir 'my data' --namespace rehearsal"
	for _, c := range []struct {
		batch string
		cause Cause
		want  string
	}{
		{DefaultBatch, Cause{}, "winnow replay products"},
		{"may", Cause{Reason: "invalid_output", Kind: "schema", Field: "size"}, "winnow replay products --batch may --reason invalid_output --kind schema --field size"},
		{DefaultBatch, Cause{Reason: "too_long", Kind: "too_long", Field: "."}, "winnow replay products --reason too_long --kind too_long"},
		{DefaultBatch, Cause{Field: "it's $(x)"}, `winnow replay products --field 'it'\''s $(x)'`},
	} {
		if got := p.ReplayCommand(Address{Task: "products", Batch: c.batch}, c.cause, ""); got != c.want+flags {
			t.Errorf("got  %s\nwant %s", got, c.want+flags)
		}
	}
}
