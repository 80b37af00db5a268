package evidence_test

import (
	"encoding/json"
	"testing"

	"winnow/internal/content"
	"winnow/internal/task/evidence"
)

func TestBoxes(t *testing.T) {
	t.Parallel()
	words := content.Words{
		{Start: 0, End: 5, Box: content.Box{0.1, 0.1, 0.2, 0.12}},
		{Start: 6, End: 10, Box: content.Box{0.21, 0.09, 0.333333, 0.11}},
		{Start: 11, End: 14, Box: content.Box{0.5, 0.5, 0.6, 0.52}},
	}
	for _, c := range []struct{ document, value, want string }{
		{"Café Acme Ltd", "Café Acme", `[{"path":"","start":0,"end":9,"page":1,"box":[0.1,0.09,0.3333,0.12]}]`},
		{"Café Acme\fLtd", "Ltd", `[{"path":"","start":10,"end":13,"page":2,"box":[0.5,0.5,0.6,0.52]}]`},
		{"Café Acme\fLtd", "Acme Ltd", `[{"path":"","start":5,"end":13,"page":1,"box":[0.21,0.09,0.3333,0.11]}]`},
		{"Café Acme Ltd note", "note", `[{"path":"","start":14,"end":18,"page":1}]`},
	} {
		spans, _ := evidence.Find(c.document, c.value, []string{""})
		evidence.AddBoxes(spans, c.document, words)
		if got, err := json.Marshal(spans); err != nil || string(got) != c.want {
			t.Errorf("%q in %q: got %s (%v), want %s", c.value, c.document, got, err, c.want)
		}
	}
}
