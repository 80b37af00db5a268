package task_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/source/convert"
	"winnow/internal/task"
	"winnow/internal/testenv"
)

// notPrinted matches the paths of the gold values that DocuBench's documents do not print. It is model-labelled, from the
// pages drawn as pictures. Every other number and string counts as printed, whatever the converter or the search makes of it.
var notPrinted = map[string]*regexp.Regexp{
	"ZN6HbuKp.csv":  regexp.MustCompile(`^accountSummary\.(openingBalance|total|feeTransactionCount)`), // calculated
	"pw8elPW9.docx": regexp.MustCompile(`\.section$`),                                                  // only the totals have those words
}

// goldRecord is a document with its right record, under a task with grounded: true.
type goldRecord struct {
	name    string
	version *task.Version
	text    string
	record  any
}

// leaf is a number or a string in an object of a record.
type leaf struct {
	path, name string
	parent     map[string]any
}

func leaves(node any, path string) (found []leaf) {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			found = append(found, leaves(item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			inner := strings.TrimPrefix(path+"."+name, ".")
			switch node[name].(type) {
			case string, json.Number:
				found = append(found, leaf{inner, name, node})
			default:
				found = append(found, leaves(node[name], inner)...)
			}
		}
	}
	return found
}

// check returns the paths that have evidence, and those that are refused. No image is offered, so nothing goes unchecked.
func (g goldRecord) check(t *testing.T) (found, refused map[string]bool) {
	t.Helper()
	record, err := json.Marshal(g.record)
	if err != nil {
		t.Fatal(err)
	}
	parsed := g.version.CheckRecord(task.Document{Text: g.text}, record)
	found, refused = map[string]bool{}, map[string]bool{}
	for _, span := range parsed.Evidence {
		found[span.Path] = true
	}
	for _, p := range parsed.Problems {
		if refused[p.Path] = true; p.Kind != task.Ungrounded {
			t.Fatalf("%s: %v", g.name, p)
		}
	}
	return found, refused
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readLines[T any](t *testing.T, path ...string) (lines []T) {
	t.Helper()
	for text := range bytes.Lines(readFile(t, path...)) {
		var line T
		if err := json.Unmarshal(text, &line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

func groundingAll(t *testing.T, schema []byte) *task.Version {
	t.Helper()
	v, err := task.Compile(task.Definition{Schema: string(schema), GroundAll: true})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// docuBench returns the documents that have text. The tenth is a photograph, whose values are never checked.
func docuBench(t *testing.T) (records []goldRecord) {
	t.Helper()
	dir := testenv.Shared(t, "data/docubench")
	for _, line := range readLines[struct {
		File         string
		Schema, Gold json.RawMessage
	}](t, dir, "records.jsonl") {
		if line.File == "" || strings.HasSuffix(line.File, ".jpeg") {
			continue
		}
		data := readFile(t, dir, line.File)
		g := goldRecord{filepath.Base(line.File), groundingAll(t, line.Schema), string(data), jsonvalue.Decode(line.Gold)}
		if mediaType := convert.TypeOf(line.File); mediaType != "" {
			c, err := convert.Read(t.Context(), mediaType, data, convert.Options{MaxTextBytes: 1 << 20})
			if err != nil {
				t.Fatal(err)
			}
			g.text = c.Text
		}
		records = append(records, g)
	}
	return records
}

func TestDocuBenchGoldIsGrounded(t *testing.T) {
	var all, allPassed, printed, printedPassed int
	for _, g := range docuBench(t) {
		found, refused := g.check(t)
		for _, l := range leaves(g.record, "") {
			if !found[l.path] && !refused[l.path] { // from an enum
				continue
			}
			isPrinted := notPrinted[g.name] == nil || !notPrinted[g.name].MatchString(l.path)
			if all++; isPrinted {
				printed++
			}
			switch {
			case found[l.path] && isPrinted:
				allPassed, printedPassed = allPassed+1, printedPassed+1
			case found[l.path]:
				allPassed++
			case isPrinted:
				t.Logf("%s: %s = %v is refused", g.name, l.path, l.parent[l.name])
			}
		}
	}
	t.Logf("%d of %d printed values pass, and %d of all %d", printedPassed, printed, allPassed, all)
	if 100*printedPassed < 98*printed {
		t.Error("want at least 98% of the printed values")
	}
}

// corruptions turn a value into a wrong one, or return nil.
var corruptions = map[string]func(any) any{
	"a sign changed":          onNumber(decimal.Decimal.Neg),
	"a decimal point shifted": onNumber(func(n decimal.Decimal) decimal.Decimal { return n.Shift(1) }),
	"a digit changed":         onNumber(func(n decimal.Decimal) decimal.Decimal { return n.Add(decimal.NewFromInt(1)) }),
	"a date changed": func(value any) any {
		if day, err := time.Parse(time.DateOnly, fmt.Sprint(value)); err == nil {
			return day.AddDate(0, 0, 1).Format(time.DateOnly)
		}
		return nil
	},
}

func onNumber(change func(decimal.Decimal) decimal.Decimal) func(any) any {
	return func(value any) any {
		if n, ok := value.(json.Number); ok && !decimal.RequireFromString(n.String()).IsZero() {
			return json.Number(change(decimal.RequireFromString(n.String())).String())
		}
		return nil
	}
}

func TestCorruptedDocuBenchGoldIsRefused(t *testing.T) {
	tried, passed := map[string]int{}, map[string]int{}
	index := regexp.MustCompile(`\[\d+\]`)
	for _, g := range docuBench(t) {
		found, before := g.check(t)
		try := func(kind string, changes map[*leaf]any) {
			for l, value := range changes {
				defer func(old any) { l.parent[l.name] = old }(l.parent[l.name])
				l.parent[l.name] = value
			}
			_, refused := g.check(t)
			maps.DeleteFunc(refused, func(path string, _ bool) bool { return before[path] })
			if tried[kind]++; len(refused) == 0 {
				passed[kind]++
				for l, value := range changes {
					t.Logf("%s: %s = %v passes with %s", g.name, l.path, value, kind)
				}
			}
		}
		above := map[string]*leaf{}
		for _, l := range leaves(g.record, "") {
			if !found[l.path] {
				continue
			}
			for kind, corrupt := range corruptions {
				if wrong := corrupt(l.parent[l.name]); wrong != nil {
					try(kind, map[*leaf]any{&l: wrong})
				}
			}
			column := index.ReplaceAllString(l.path, "")
			if a := above[column]; a != nil && a.parent[l.name] != l.parent[l.name] && differElsewhere(a.parent, l.parent, l.name) {
				try("swapped with the row above", map[*leaf]any{a: l.parent[l.name], &l: a.parent[l.name]})
			}
			above[column] = &l
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(tried)) {
		t.Logf("%s: %d of %d pass", kind, passed[kind], tried[kind])
		if 8*passed[kind] > tried[kind] {
			t.Errorf("%s: want at most an eighth to pass", kind)
		}
	}
}

// differElsewhere reports whether swapping a member of two items does more than change their order.
func differElsewhere(a, b map[string]any, name string) bool {
	a, b = maps.Clone(a), maps.Clone(b)
	a[name], b[name] = nil, nil
	return fmt.Sprint(a) != fmt.Sprint(b)
}

func TestProductTitlesGoldIsGrounded(t *testing.T) {
	for _, set := range []string{"products", "attributes"} {
		dir := testenv.Shared(t, "data/"+set)
		version, texts := groundingAll(t, readFile(t, dir, "schema.json")), map[string]string{}
		for _, doc := range readLines[struct{ ID, Text string }](t, dir, "documents.jsonl") {
			texts[doc.ID] = doc.Text
		}
		var passed, failed int
		for _, gold := range readLines[struct {
			ID     string
			Record json.RawMessage
		}](t, dir, "gold.jsonl") {
			found, refused := goldRecord{gold.ID, version, texts[gold.ID], jsonvalue.Decode(gold.Record)}.check(t)
			if passed, failed = passed+len(found), failed+len(refused); len(refused) > 0 {
				t.Logf("%v of %s is refused in %q", slices.Sorted(maps.Keys(refused)), gold.Record, texts[gold.ID])
			}
		}
		t.Logf("%s: %d of %d values pass", set, passed, passed+failed)
		if 200*failed > passed {
			t.Errorf("%s: want at least 99.5%%", set)
		}
	}
}
