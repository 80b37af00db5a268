package accuracy

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestJudgeGivesAVerdictForEachValueByItsOwnPath(t *testing.T) {
	gold := json.RawMessage(`{"a.b":"x","gone":1,"empty":"y","lines":[{"sku":"bolt","qty":1},{"sku":"nut","qty":2}]}`)
	got := json.RawMessage(`{"a.b":"X","empty":"","new":false,"lines":[{"sku":"nut","qty":3}]}`)
	want := map[string]bool{`["a.b"]`: true, "new": false, "lines[0].sku": true, "lines[0].qty": false}
	if verdicts := (Matching{Loose: true}).Judge(gold, got); !maps.Equal(verdicts, want) {
		t.Errorf("got %v, want %v", verdicts, want)
	}
}
