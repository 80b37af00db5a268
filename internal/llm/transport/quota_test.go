package transport

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"winnow/internal/llm"
)

func TestQuota(t *testing.T) {
	t.Parallel()
	allowance := func(limit, remaining int, reset time.Duration) llm.Allowance {
		return llm.Allowance{Limit: limit, Remaining: &remaining, Reset: reset}
	}
	requests := func(limit, remaining, reset string, more ...string) map[string]string {
		fields := map[string]string{"x-ratelimit-limit-requests": limit, "x-ratelimit-remaining-requests": remaining, "x-ratelimit-reset-requests": reset}
		if len(more) == 2 {
			fields[more[0]] = more[1]
		}
		return fields
	}
	const period = "x-ratelimit-renewalperiod-requests"
	for _, c := range []struct {
		name   string
		header map[string]string
		want   llm.Quota
	}{
		{"none", nil, llm.Quota{}},
		{"OpenAI", requests("5000", "4999", "12ms", "x-ratelimit-limit-tokens", "90000"),
			llm.Quota{Requests: allowance(5000, 4999, 12*time.Millisecond), Tokens: llm.Allowance{Limit: 90000}}},
		{"none left", requests("60", "0", "1m0s"), llm.Quota{Requests: allowance(60, 0, time.Minute)}},
		{"a day's, by its pace", requests("10000", "9999", "8.64s"), llm.Quota{Requests: allowance(0, 9999, 8640*time.Millisecond)}},
		{"a day's, by its reset", requests("1000", "10", "20h"), llm.Quota{Requests: allowance(0, 10, time.Hour)}},
		{"Groq", requests("14400", "14400", "0s", "x-groq-region", "fra"), llm.Quota{Requests: allowance(0, 14400, 0)}},
		{"Azure", requests("2500", "2499", "24", period, "60"), llm.Quota{Requests: allowance(2500, 2499, 24*time.Second)}},
		{"Azure, for ten seconds", requests("10", "9", "1", period, "10"), llm.Quota{Requests: allowance(60, 9, time.Second)}},
		{"Azure, for a day", requests("150", "149", "", period, "86400"), llm.Quota{Requests: allowance(0, 149, 0)}},
		{"Azure, unknown", requests("-1", "-1", "0"), llm.Quota{}},
		{"Anthropic", map[string]string{
			"anthropic-ratelimit-tokens-limit": "38000", "anthropic-ratelimit-tokens-remaining": "30000", "anthropic-ratelimit-tokens-reset": "2030-01-01T12:00:13Z",
		}, llm.Quota{Tokens: allowance(38000, 30000, 13*time.Second)}},
		{"OpenRouter", map[string]string{"x-ratelimit-limit": "20", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1893499230000"},
			llm.Quota{Requests: allowance(20, 0, 30*time.Second)}},
	} {
		header := http.Header{}
		for name, value := range c.header {
			header.Set(name, value)
		}
		if got := ReadQuota(header, time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}
