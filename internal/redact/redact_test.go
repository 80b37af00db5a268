package redact_test

import (
	"strings"
	"testing"

	"winnow/internal/redact"
)

const key = "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8tWxYz"

func TestString(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ secret, text, want string }{
		{key, "Bearer " + key + ", again:" + key + "x", "Bearer #, again:#x"},
		{key + "\r\n", key, "#"},
		{key, "Incorrect API key provided: sk-proj-********WxYz. See", "Incorrect API key provided: #. See"},
		{key, "Your api key: ****WxYz is invalid", "Your api key: # is invalid"},
		{key, "Key = sk-...WxYz, sk***Yz, sk-proj-Ab3d… and sk-•••xYz", "Key = #, #, # and #"},
		{key, "unknown token sk-proj-Ab3dEf6hIj9kL (cut)", "unknown token # (cut)"},
		{key, "ends in 9kLm2nOp5qRs8tWxYz.", "ends in #."},
		{key, "Wait... **bold** ****1234 tasks... sk-other***abcd", "Wait... **bold** ****1234 tasks... sk-other***abcd"},
		{`a/b+c="d"<e> 1`, `a/b+c=\"d\"<e> 1|a\/b+c=\"d\"<e> 1|a/b+c=\"d\"\u003ce\u003e 1`, "#|#|#"},
		{"ab/cd+ef= 12", "ab%2Fcd%2Bef%3D+12|ab%2fcd%2bef%3d%2012|ab%2Fcd+ef=%2012", "#|#|#"},
		{"hunter2", "postgres://u:hunter2@db hunter22", "postgres://u:#@db hunter22"},
		{"", "text", "text"},
		{"x", "x marks the text", "x marks the text"},
		{"none", "none of them", "none of them"},
		{"EMPTY", "EMPTY body", "EMPTY body"},
		{"ollama", "run ollama pull", "run ollama pull"},
		{"not-needed", "not-needed", "not-needed"},
	} {
		if got, want := redact.New(c.secret).String(c.text), strings.ReplaceAll(c.want, "#", redact.Mark); got != want {
			t.Errorf("secret %q: got %q, want %q", c.secret, got, want)
		}
	}
}

func TestDataKeepsCoincidences(t *testing.T) {
	t.Parallel()
	r := redact.New("sk-test-abcdef1234", "sunshine", "12345678")
	const record = `{"card": "****1234", "weather": "sunshine", "order": 12345678}`
	if got := r.Data(record); got != record {
		t.Errorf("got %s", got)
	}
	if got := r.Data("sk-test-abcdef1234 sk-test-***1234"); got != redact.Mark+" "+redact.Mark {
		t.Errorf("got %s", got)
	}
}

func TestKeyThatHoldsAnotherGoesWhole(t *testing.T) {
	t.Parallel()
	first := redact.New("key-12345")
	if got := first.With("key-12345-and-more").String("key-12345-and-more key-12345"); got != redact.Mark+" "+redact.Mark {
		t.Errorf("got %q", got)
	}
	if got := first.String("key-12345-and-more"); got != redact.Mark+"-and-more" {
		t.Errorf("With changed its receiver: %q", got)
	}
}

func TestNilRedactorChangesNothing(t *testing.T) {
	t.Parallel()
	var r *redact.Redactor
	if r.String(key) != key || r.Data(key) != key {
		t.Error("the text was changed")
	}
}

func FuzzKeyNeverSurvives(f *testing.F) {
	f.Add("sk-***", "...WxYz")
	f.Add("sk-proj-Ab3dEf6hIj9k", "…\xff")
	r := redact.New(key)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := r.String(before + key + after); strings.Contains(got, key[8:24]) && !strings.Contains(before+after, key[12:20]) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAShortSecretLeavesMessagesAndStaysInRecords(t *testing.T) {
	r := redact.New("s3cr", "none")
	if got, want := r.String("none takes the key s3cr"), "none takes the key "+redact.Mark; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := r.Data("part s3cr"); got != "part s3cr" {
		t.Errorf("got %q", got)
	}
}
