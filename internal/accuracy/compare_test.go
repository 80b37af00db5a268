package accuracy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
)

func TestJudgeGivesAVerdictForEachValueByItsOwnPath(t *testing.T) {
	gold := json.RawMessage(`{"a.b":"x","gone":1,"empty":"y","lines":[{"sku":"bolt","qty":1},{"sku":"nut","qty":2}]}`)
	got := json.RawMessage(`{"a.b":"X","empty":"","new":false,"lines":[{"sku":"nut","qty":3}]}`)
	want := map[string]bool{`["a.b"]`: true, "new": false, "lines[0].sku": true, "lines[0].qty": false}
	if verdicts := (Matching{Loose: true}).Judge(gold, got); !maps.Equal(verdicts, want) {
		t.Errorf("got %v, want %v", verdicts, want)
	}
}

// mostRight tries every pairing of two lists.
func mostRight(gold, got []json.RawMessage) int {
	if len(gold) == 0 {
		return 0
	}
	most := mostRight(gold[1:], got)
	for j, item := range got {
		most = max(most, rightIn(gold[0], item)+mostRight(gold[1:], slices.Concat(got[:j], got[j+1:])))
	}
	return most
}

func rightIn(gold, got json.RawMessage) int {
	return lists.Count(Matching{}.compare(jsonvalue.Place{}, gold, got), Mark.isRight)
}

func TestNoPairingOfItemsScoresHigher(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	list := func() (items []json.RawMessage) {
		for range 1 + r.IntN(4) {
			items = append(items, fmt.Appendf(nil, `{"text":"steel bolt %d","qty":%d,"price":%d,"sizes":[%d,%d]}`, r.IntN(5), r.IntN(3), r.IntN(3), r.IntN(4), r.IntN(4)))
		}
		return items
	}
	for range 200 {
		gold, got := list(), list()
		if n, want := rightIn(jsonvalue.Encode(gold), jsonvalue.Encode(got)), mostRight(gold, got); n != want {
			t.Fatalf("%s has %d right values against %s, want %d", got, n, gold, want)
		}
	}
}
