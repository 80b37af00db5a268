package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"winnow/internal/task/schema"
)

type replyCase struct {
	ID           string          `json:"id"`
	Schema       json.RawMessage `json:"schema"`
	Reply        string          `json:"reply"`
	FinishReason string          `json:"finish_reason"`
	Expect       string          `json:"expect"`
	Value        json.RawMessage `json:"value"`
}

func loadCases(t testing.TB, paths ...string) []replyCase {
	t.Helper()
	var cases []replyCase
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) && strings.Contains(path, "shared") {
			t.Skipf("%s is absent", path)
		}
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(content) {
			var c replyCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func labelledCases(t testing.TB) []replyCase {
	return loadCases(t, "testdata/replies.jsonl", "testdata/more_replies.jsonl")
}

// compiler compiles each schema once.
type compiler map[string]*schema.Schema

func (c compiler) compile(t testing.TB, text string) *schema.Schema {
	t.Helper()
	if c[text] == nil {
		c[text] = compile(t, text)
	}
	return c[text]
}

func compile(t testing.TB, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile([]byte(text), nil)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func decode(t testing.TB, text []byte) any {
	t.Helper()
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case json.Number:
		b, _ := b.(json.Number)
		x, okX := new(big.Rat).SetString(a.String())
		y, okY := new(big.Rat).SetString(b.String())
		return okX && okY && x.Cmp(y) == 0
	default:
		return a == b
	}
}

// read is Read, with a check of all that Result promises.
func read(t testing.TB, reply string, s *schema.Schema, opts Options) Result {
	t.Helper()
	result := Read(reply, s, opts)
	outcomes := 0
	for _, set := range []bool{result.Record != nil, result.Decline != nil, len(result.Problems) > 0} {
		if set {
			outcomes++
		}
	}
	if outcomes != 1 || result.Record != nil && result.Candidate != nil {
		t.Fatalf("%q has %d outcomes: %+v", reply, outcomes, result)
	}
	texts := []string{string(result.Record), string(result.Candidate)}
	for _, p := range result.Problems {
		if texts = append(texts, p.String()); len(p.Message) > 20_000 {
			t.Fatalf("%q has a message of %d bytes", reply, len(p.Message))
		}
	}
	if result.Decline != nil {
		texts = append(texts, result.Decline.Field, result.Decline.Reason)
	}
	for _, record := range []json.RawMessage{result.Record, result.Candidate} {
		if record != nil && (!json.Valid(record) || bytes.Contains(bytes.ReplaceAll(record, []byte(`\\`), nil), []byte(`\u0000`))) {
			t.Fatalf("%q gives %q, which jsonb refuses", reply, record)
		}
	}
	if slices.ContainsFunc(texts, func(s string) bool { return !utf8.ValidString(s) || strings.Contains(s, "\x00") }) {
		t.Fatalf("%q gives text that cannot be stored: %q", reply, texts)
	}
	if result.Record != nil {
		if violations, _ := s.Validate(result.Value, 1); violations != nil || !sameValue(result.Value, decode(t, result.Record)) {
			t.Fatalf("%q gives the record %s, the value %v and the violations %v", reply, result.Record, result.Value, violations)
		}
	}
	return result
}

func TestLabelledReplies(t *testing.T) {
	schemas := compiler{}
	for _, c := range labelledCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			result := read(t, c.Reply, schemas.compile(t, string(c.Schema)), Options{CutOff: c.FinishReason == "length"})
			switch {
			case result.Record == nil && c.Expect == "accept":
				t.Errorf("%q was refused: %v", c.Reply, result.Problems)
			case result.Record != nil && (c.Expect == "reask" || !sameValue(result.Value, decode(t, c.Value))):
				t.Errorf("%q was read as %s, want %s %s", c.Reply, result.Record, c.Expect, c.Value)
			}
		})
	}
}

func TestRepairsAreNamedAndCanBeTurnedOff(t *testing.T) {
	schemas, used := compiler{}, map[string]bool{}
	for _, c := range labelledCases(t) {
		s := schemas.compile(t, string(c.Schema))
		tolerant, exact := read(t, c.Reply, s, Options{}), read(t, c.Reply, s, Options{NoRepair: true})
		if unrepaired := tolerant.Record != nil && tolerant.Repairs == nil; unrepaired && exact.Record == nil ||
			exact.Record != nil && !sameValue(exact.Value, decode(t, []byte(c.Reply))) {
			t.Errorf("%s: repairs are %v, and without them the record is %q", c.ID, tolerant.Repairs, exact.Record)
		}
		for _, name := range tolerant.Repairs {
			used[name] = true
		}
	}
	manual, err := os.ReadFile("../../docs/reader.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range repairNames {
		if documented := bytes.Contains(manual, []byte("| `"+name+"` |")); !used[name] || !documented {
			t.Errorf("repair %s: has a case %t, is documented %t", name, used[name], documented)
		}
	}
}

func TestRealReplies(t *testing.T) {
	schemas, accepted := compiler{}, 0
	for _, c := range loadCases(t, "../../../shared/data/real_replies.jsonl") {
		if read(t, c.Reply, schemas.compile(t, string(c.Schema)), Options{}).Record != nil {
			accepted++
		}
	}
	if accepted < 2950 {
		t.Errorf("read %d replies, want at least 2950", accepted)
	}
}

func TestNoCutOffRealReplyIsAccepted(t *testing.T) {
	schemas := compiler{}
	for _, c := range loadCases(t, "../../../shared/data/real_replies_hard.jsonl") {
		finished := strings.HasSuffix(strings.TrimSpace(c.Reply), "}") || strings.Contains(c.Reply, "}\n```")
		if result := read(t, c.Reply, schemas.compile(t, string(c.Schema)), Options{}); result.Record != nil && !finished {
			t.Errorf("%s was accepted", c.ID)
		}
	}
}
