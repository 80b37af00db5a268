package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/form"
	"winnow/internal/parse"
)

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestAProblemIsMarkedOnTheLineOfItsValue(t *testing.T) {
	text := `{
  "kg": 1.50,
  "lines": [
    {
      "qty": 1
    },
    {
      "qty": "x"
    }
  ]
}`
	for path, want := range map[string]string{
		"kg":            `"kg": 1.50, [bad]`,
		"lines[1].qty":  `"qty": "x" [bad]`,
		"lines[0].name": `{ [lines[0].name: bad]`,
		"":              `{ [bad]`,
	} {
		e := newEditor(form.New(nil, nil, url.Values{"record": {text}}), []parse.Problem{{Path: path, Message: "bad"}}, nil).JSON()
		line := e.Lines[e.Problems[0].Line-1]
		wantText(t, fmt.Sprint(strings.TrimSpace(line.Text), " ", line.Messages), want)
	}
}

func TestRepliesAreComparedByWholeWords(t *testing.T) {
	wantText(t, changesBetween(`{"kg":1.5}`, `{"kg":1.5}`), "[]")
	wantText(t, changesBetween(`{"kg":1.5}`, `{"kg":1.6}`), `[{{"kg": false false} {1.5 true false} {1.6 false true} {} false false}]`)
}

func TestEachStageOfTheFunnelGetsWhatTheOneBeforeLeft(t *testing.T) {
	var stages []string
	for _, s := range funnelStages(app.Funnel{Cached: 1, FirstTry: 10, Reasked: 3, Rejected: 2}) {
		stages = append(stages, fmt.Sprintf("%s %d/%d", s.Name, s.Ended, s.Reached))
	}
	wantText(t, strings.Join(stages, ", "), "Cache 1/16, First try 10/15, Local repair 0/5, Re-ask 3/5, Fallback 0/2, Corrected 0/2, Rejected 2/2")
}

func TestDollarsKeepThreeDigits(t *testing.T) {
	for amount, want := range map[string]string{"0": "$0.00", "0.00012345": "$0.000123", "0.5": "$0.50", "1234.567": "$1234.57"} {
		wantText(t, dollars(cost.Dollars(decimal.RequireFromString(amount))), want)
	}
}
