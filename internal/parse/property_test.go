package parse

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
)

// pieces make up generated strings. They are what a careless reader takes for structure.
var pieces = []string{
	"a", "word", "It's", "Zoë", "中文", "😀", "12", " ", " ", ", ", ":", `"`, `'`, "“", "”", "，", "｝", `\`, "\n", "\t", "{", "}", "[", "]",
	"//", "/*", "#", "```", "</think>", "<think>", "True", "null", `"name": `, `{"name": "x"}`, "\u200b",
}

const generatedSchema = `{"$ref":"#/$defs/thing","$defs":{"thing":{"type":"object","required":["name"],"additionalProperties":false,"properties":{
	"name":{"type":"string"},"size":{"type":["number","null"]},"sold":{"type":"boolean"},"note":{"type":"string"},
	"tags":{"type":"array","items":{"type":"string"}},"counts":{"type":"array","items":{"type":"integer"}},
	"parts":{"type":"array","items":{"$ref":"#/$defs/thing"}}}}}}`

type generator struct{ *rand.Rand }

func seeded(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 1))} }

func (g generator) text() *node {
	var s strings.Builder
	for range g.IntN(6) {
		s.WriteString(pieces[g.IntN(len(pieces))])
	}
	return &node{Kind: text, Text: s.String()}
}

func (g generator) list(item func() *node) *node {
	n := &node{Kind: array}
	for range g.IntN(4) {
		n.Children = append(n.Children, item())
	}
	return n
}

func (g generator) thing(depth int) *node {
	n := &node{Kind: object}
	add := func(key string, member *node) {
		if member.Key = key; key == "name" || g.IntN(2) == 0 {
			n.Children = append(n.Children, member)
		}
	}
	add("name", g.text())
	add("size", []*node{{Kind: null, Text: "null"}, {Kind: number, Text: "-0.125"}, {Kind: number, Text: "12345678901234567890.5"}}[g.IntN(3)])
	add("sold", []*node{{Kind: jsonvalue.True, Text: "true"}, {Kind: jsonvalue.False, Text: "false"}}[g.IntN(2)])
	add("note", g.text())
	add("tags", g.list(g.text))
	add("counts", g.list(func() *node { return &node{Kind: number, Text: strconv.Itoa(g.IntN(1200))} }))
	if depth < 2 {
		add("parts", g.list(func() *node { return g.thing(depth + 1) }))
	}
	g.Shuffle(len(n.Children), func(i, j int) { n.Children[i], n.Children[j] = n.Children[j], n.Children[i] })
	return n
}

// damage is a set of faults to write a record with. None of them loses information.
type damage struct {
	singleQuotes, bareKeys, python, trailingComma, noComma, comments, rawNewlines, wide, stringScalars, upperKeys bool
}

func (g generator) damage() damage {
	some := func() bool { return g.IntN(4) == 0 }
	return damage{some(), some(), some(), some(), some(), some(), some(), some(), some(), some()}
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (d damage) quote(s string) string {
	mark := pick(d.singleQuotes, `'`, `"`)
	return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", pick(d.rawNewlines, "\n", `\n`), "\t", `\t`).Replace(s) + mark
}

func (d damage) write(n *node) string {
	switch {
	case n.Kind == text:
		return d.quote(n.Text)
	case !n.IsContainer() && d.stringScalars:
		return d.quote(n.Text)
	case (n.Kind == jsonvalue.True || n.Kind == jsonvalue.False) && d.python:
		return pick(n.Text == "true", "True", "False")
	case n.Kind == null && d.python:
		return "None"
	case !n.IsContainer():
		return n.Text
	}
	out := pick(n.Kind == object, "{", "[")
	for i := range n.Children {
		if n.Kind == object {
			key := pick(d.upperKeys, strings.ToUpper(n.Children[i].Key), n.Children[i].Key)
			out += pick(d.bareKeys, key, d.quote(key)) + pick(d.wide, "：", ": ")
		}
		out += d.write(n.Children[i])
		if last := i == len(n.Children)-1; last && d.trailingComma || !last && !d.noComma {
			out += pick(d.wide, "，", ",")
		}
		out += pick(d.comments, " // seen\n", "\n ")
	}
	return out + pick(n.Kind == object, "}", "]")
}

func TestValidInputIsUnchanged(t *testing.T) {
	s := compile(t, generatedSchema)
	for seed := range uint64(800) {
		record := seeded(seed).thing(0)
		compact := string(record.AppendJSON(nil, appendString))
		indented, err := json.MarshalIndent(json.RawMessage(compact), "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		for _, reply := range []string{compact, string(indented)} {
			if got := outcome(Read(reply, s, Options{})); got != compact {
				t.Fatalf("seed %d: %s was read as %s", seed, reply, got)
			}
		}
	}
}

func TestDamagedRecordIsRestoredOrRefused(t *testing.T) {
	const tries = 2000
	s, restored := compile(t, generatedSchema), 0
	frames := []string{"%", "```json\n%\n```", "Here [1] is {it}:\n%\nDone.", "<think>{\"name\": \"draft\"}</think>%<|im_end|>", "[%]", "{\"data\": %}", "%\n%"}
	for seed := range uint64(tries) {
		g := seeded(seed)
		record := g.thing(0)
		reply := strings.ReplaceAll(frames[g.IntN(len(frames))], "%", g.damage().write(record))
		result := read(t, reply, s, Options{})
		if want := record.AppendJSON(nil, appendString); result.Record != nil && string(result.Record) != string(want) {
			t.Fatalf("seed %d: %s\nwas read as %s\nwant %s", seed, reply, result.Record, want)
		}
		if result.Record != nil {
			restored++
		}
	}
	if restored < tries*9/10 {
		t.Errorf("only %d of %d were restored", restored, tries)
	}
}

func TestNoProperPrefixIsAccepted(t *testing.T) {
	things := compile(t, strings.Replace(generatedSchema, `"$ref":"#/$defs/thing"`, `"type":"array","items":{"$ref":"#/$defs/thing"}`, 1))
	thing, anything := compile(t, generatedSchema), compile(t, `true`)
	for seed := range uint64(80) {
		g := seeded(seed)
		record, s := g.thing(1), thing
		if seed%2 == 0 {
			record, s = g.list(func() *node { return g.thing(2) }), things
		}
		for _, whole := range []string{string(record.AppendJSON(nil, appendString)), damage{}.write(record)} {
			for end := range len(whole) {
				if Read(whole[:end], s, Options{}).Record != nil || Read(whole[:end], anything, Options{}).Record != nil {
					t.Fatalf("seed %d: accepted %s, a prefix of %s", seed, whole[:end], whole)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	schemas := []string{orderSchema, anyObject, listSchema, ownNames, union, generatedSchema, `true`}
	compiled := compiler{}
	for _, text := range schemas {
		compiled.compile(f, text)
	}
	rename := strings.NewReplacer("sku", "name", "quantity", "size", "text", "name", "readings", "counts")
	for i, c := range labelledCases(f) {
		f.Add(rename.Replace(c.Reply), uint8(5+i%2))
	}
	f.Add(`{"record":{"id":"a","note":null},"not_in_document":{"field":"id","reason":"x"}}`, uint8(0))
	f.Add(`{"record":{"kind":"count","value":"7","until":null}}`, uint8(128+2))
	f.Fuzz(func(t *testing.T, reply string, choice uint8) {
		s := compiled[schemas[int(choice)%len(schemas)]]
		opts := Options{Wire: choice >= 128}
		result := read(t, reply, s, opts)
		opts.NoRepair = true
		exact := read(t, reply, s, opts)
		if exact.Record != nil && !json.Valid([]byte(reply)) {
			t.Fatalf("%q is not JSON, yet needed no repair", reply)
		}
		if result.Record != nil && result.Repairs == nil && string(exact.Record) != string(result.Record) {
			t.Fatalf("%q was repaired without saying so", reply)
		}
	})
}
