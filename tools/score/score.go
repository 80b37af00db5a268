package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/big"
	"os"
	"slices"

	"winnow/internal/charset"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

type testCase struct {
	ID           string          `json:"id"`
	Schema       json.RawMessage `json:"schema"`
	Reply        *string         `json:"reply"`
	FinishReason string          `json:"finish_reason"`
	Expect       string          `json:"expect"`
	Value        any             `json:"value"`
}

// scorecard counts outcomes, and prints each case that deserves a look.
type scorecard struct {
	out               io.Writer
	verbose, noRepair bool
	schemas           map[string]*schema.Schema

	cases, accepted map[string]int // by label; "" for none
	repairs         map[string]int
	exact, wrong    int
}

func newScorecard(out io.Writer, verbose, noRepair bool) *scorecard {
	return &scorecard{
		out: out, verbose: verbose, noRepair: noRepair, schemas: map[string]*schema.Schema{},
		cases: map[string]int{}, accepted: map[string]int{}, repairs: map[string]int{},
	}
}

func (s *scorecard) scoreFile(path string) error {
	content, err := os.ReadFile(path)
	if err == nil {
		content, err = charset.UTF8.Decode(content)
	}
	if err != nil {
		return err
	}
	for i, line := range bytes.Split(content, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := s.score(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}

func (s *scorecard) score(line []byte) error {
	var c testCase
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if err := decoder.Decode(&c); err != nil {
		return err
	}
	if c.Reply == nil || !slices.Contains([]string{"", "accept", "reask", "either"}, c.Expect) {
		return fmt.Errorf("case %q needs a reply, and expect, if given, is accept, reask or either", c.ID)
	}
	if s.schemas[string(c.Schema)] == nil {
		compiled, err := schema.Compile(c.Schema, nil)
		if err != nil {
			return fmt.Errorf("schema: %w", err)
		}
		s.schemas[string(c.Schema)] = compiled
	}
	result := parse.Read(*c.Reply, s.schemas[string(c.Schema)], parse.Options{NoRepair: s.noRepair, CutOff: c.FinishReason == "length"})

	s.cases[c.Expect]++
	switch {
	case result.Record == nil && (c.Expect == "reask" || c.Expect == "either"):
	case result.Decline != nil:
		fmt.Fprintf(s.out, "declined  %s: %s\n", c.ID, result.Decline.Reason)
	case result.Record == nil:
		fmt.Fprintf(s.out, "re-asked  %s: %s\n", c.ID, result.Problems[0])
	case c.Expect == "reask" || c.Expect != "" && !same(result.Value, c.Value):
		s.wrong++
		fmt.Fprintf(s.out, "WRONG     %s: %s\n", c.ID, result.Record)
	default:
		s.count(c, result)
	}
	return nil
}

func (s *scorecard) count(c testCase, result parse.Result) {
	s.accepted[c.Expect]++
	for _, name := range result.Repairs {
		s.repairs[name]++
	}
	if len(result.Repairs) == 0 {
		s.exact++
	} else if s.verbose {
		fmt.Fprintf(s.out, "repaired  %s: %v %s\n", c.ID, result.Repairs, result.Record)
	}
}

// same compares decoded JSON, with numbers as exact decimals.
func same(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, same)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case json.Number:
		b, _ := b.(json.Number)
		x, okX := new(big.Rat).SetString(a.String())
		y, okY := new(big.Rat).SetString(b.String())
		return okX && okY && x.Cmp(y) == 0
	default:
		return a == b
	}
}

func (s *scorecard) summarise(path string) {
	fmt.Fprintf(s.out, "\n%s\n", path)
	for _, row := range []struct{ label, title string }{
		{"", "read with no second call"}, {"accept", "recovered"}, {"either", "optional, recovered"},
	} {
		if total := s.cases[row.label]; total > 0 {
			accepted := s.accepted[row.label]
			fmt.Fprintf(s.out, "  %-26s %d of %d (%.1f%%)\n", row.title, accepted, total, 100*float64(accepted)/float64(total))
		}
	}
	if labelled := s.cases["accept"] + s.cases["either"] + s.cases["reask"]; labelled > 0 {
		fmt.Fprintf(s.out, "  %-26s %d in %d cases\n", "wrong values accepted", s.wrong, labelled)
	}
	fmt.Fprintf(s.out, "  %-26s %d\n", "needed no repair", s.exact)
	byUse := func(a, b string) int { return cmp.Or(cmp.Compare(s.repairs[b], s.repairs[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(s.repairs), byUse) {
		fmt.Fprintf(s.out, "    %-24s %d\n", name, s.repairs[name])
	}
}
