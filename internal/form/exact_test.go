package form

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
	"winnow/internal/testenv"
)

// checkExact saves a record untouched, after both views, and after edits that were undone. Each must give its bytes.
func checkExact(t *testing.T, s *schema.Schema, record json.RawMessage, random *rand.Rand) page {
	t.Helper()
	want := string(compact(record))
	opened := page{t: t, schema: s, stored: string(record)}.post(nil)
	opened.unchecked = true
	p := opened.saves(want).presses(toJSON).presses(toFields).saves(want)

	fields := slices.Collect(p.Root.shown())
	for range 3 {
		switch field := fields[random.IntN(len(fields))]; {
		case field.HasControl():
			p = p.types(field.Key, pick(random, "", "1,5", "7", "x", `"card"`, "{")).types(field.Key, field.Text)
		case field.CanMove():
			p = p.presses(remove + field.Key).presses(restore + field.parent.Key)
		case field.Kind == List && len(field.Fields) < field.pageSize():
			p = p.presses(addRow + field.Key)
		default:
			p = p.presses(open + field.Key)
		}
	}
	p.saves(want)
	for field := range p.Fields() {
		if field.Changed() {
			t.Errorf("%s is marked as changed in %s", field.Key, want)
		}
	}
	if p.Changed() || t.Failed() {
		t.Fatalf("the form has changed the record, under the schema %s", s.Text())
	}
	return opened
}

func pick(random *rand.Rand, items ...string) string { return items[random.IntN(len(items))] }

var awkwardNames = []string{`"a"`, `"b"`, `"kind"`, `""`, `"a.b"`, `"a/b"`, `"0"`, `"x y"`, `"x+y"`, `"l\r\nf"`, `"\u00e9"`, `"<\"&"`}

func randomSchema(random *rand.Rand, depth int) string {
	inner := func() string { return randomSchema(random, depth-1) }
	switch n := random.IntN(8); {
	case depth == 0 || n < 2:
		return pick(random, `{}`, `{"type":"string"}`, `{"type":["number","null"]}`, `{"type":"integer"}`, `{"type":"boolean"}`,
			`{"type":"string","format":"date"}`, `{"enum":["a","",1,null,[]]}`, `{"const":"card"}`, `{"type":["string","number"]}`, `{"$ref":"#"}`, `false`)
	case n == 2:
		return `{"anyOf":[` + inner() + `,` + inner() + `]}`
	case n == 3:
		return `{"type":"array","prefixItems":[` + inner() + `,` + inner() + `]}`
	case n == 4:
		return `{"type":"array","items":` + inner() + `}`
	default:
		return randomObjectSchema(random, depth)
	}
}

func randomObjectSchema(random *rand.Rand, depth int) string {
	var names, properties []string
	for _, i := range random.Perm(len(awkwardNames))[:random.IntN(6)] {
		names, properties = append(names, awkwardNames[i]), append(properties, awkwardNames[i]+":"+randomSchema(random, depth-1))
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":%s}`,
		strings.Join(properties, ","), strings.Join(names[:len(names)/2], ","), pick(random, "true", "false", `{"type":"string"}`))
}

// randomValue mostly follows a shape, and otherwise is anything.
func randomValue(random *rand.Rand, shape *schema.Shape, depth int) string {
	var parts []string
	switch stray := random.IntN(8); {
	case depth > 0 && (stray == 0 || stray > 2 && shape.Allows(schema.Object)):
		return randomObject(random, shape, depth)
	case depth > 0 && (stray == 1 || stray > 2 && shape.Allows(schema.Array)):
		for i := range random.IntN(4) {
			parts = append(parts, randomValue(random, shape.Item(i), depth-1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return pick(random, `null`, `true`, `false`, `1.50`, `-0`, `1E+2`, `1.0`, `12345678901234567890.000`, `""`, `" "`, `"a"`, `"\u0061"`, `"card"`,
			`"1,5"`, `"7"`, `"null"`, `"2024-02-30"`, `"2024-2-3"`, `"\nlead"`, `"a\r\nb\rc\n"`, `"\u0000"`, `"\ufffd\u0085\u2028\t"`, `" padded "`,
			`"</textarea>&amp;\/"`, `"\ud83d\ude00"`, `"`+strings.Repeat("long ", 20)+`"`)
	}
}

func randomObject(random *rand.Rand, shape *schema.Shape, depth int) string {
	var members []string
	for _, i := range random.Perm(len(awkwardNames)) {
		name := jsonvalue.Text(json.RawMessage(awkwardNames[i]))
		if shape.Declares(name) && random.IntN(4) > 0 || random.IntN(10) == 0 {
			members = append(members, awkwardNames[i]+": "+randomValue(random, shape.Member(name), depth-1))
		}
	}
	return "{" + strings.Join(members, ",\n") + "}"
}

func TestARandomRecordComesBackExactly(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, err := schema.Compile([]byte(randomObjectSchema(random, 3)), nil)
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			checkExact(t, s, json.RawMessage(randomObject(random, s.Shape(), 3)), random)
		}
	}
}

// unquoted reads JSON that a data set may hold inside a string.
func unquoted(value json.RawMessage) json.RawMessage {
	if jsonvalue.KindOf(value) == jsonvalue.String {
		return json.RawMessage(jsonvalue.Text(value))
	}
	return value
}

func TestRealRecordsComeBackExactly(t *testing.T) {
	type row struct {
		Schema, Gold, Record json.RawMessage
		Answers              map[string]json.RawMessage
		Reply                string
	}
	var records, controls, boxes int
	random, compiled := rand.New(rand.NewPCG(1, 0)), map[string]*schema.Schema{}
	check := func(r row) {
		s, known := compiled[string(r.Schema)]
		if !known {
			s, _ = schema.Compile(unquoted(r.Schema), nil) // a few are meant to be refused
			compiled[string(r.Schema)] = s
		}
		if s == nil {
			return
		}
		read := parse.Read(r.Reply, s, parse.Options{})
		all := []json.RawMessage{r.Gold, unquoted(r.Record), read.Record, read.Candidate}
		for _, name := range slices.Sorted(maps.Keys(r.Answers)) {
			all = append(all, r.Answers[name])
		}
		if !known {
			all = append(all, Blank(s))
		}
		for _, record := range slices.DeleteFunc(all, func(record json.RawMessage) bool { return !isContainer(record) }) {
			records++
			for field := range checkExact(t, s, record, random).Fields() {
				if field.HasControl() {
					controls++
				}
				if field.Kind == JSON {
					boxes++
				}
			}
		}
	}
	for _, file := range []string{"schemas.jsonl", "real_replies.jsonl", "docubench/records.jsonl"} {
		for _, r := range testenv.SharedLines[row](t, "data/"+file) {
			check(r)
		}
	}
	for _, file := range []string{"attributes/gold.jsonl", "products/gold.jsonl", "restaurants/gold.jsonl"} {
		text, err := os.ReadFile(testenv.Shared(t, "data/"+path.Dir(file)+"/schema.json"))
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range testenv.SharedLines[row](t, "data/"+file)[:100] {
			r.Schema = text
			check(r)
		}
	}
	t.Logf("%d records under %d schemas; %d of their %d controls are JSON boxes", records, len(compiled), boxes, controls)
}
