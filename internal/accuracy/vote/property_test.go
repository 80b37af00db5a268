package vote

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"winnow/internal/jsonvalue"
)

// randomValue draws from so few names and values that unrelated records collide in every way.
func randomValue(r *rand.Rand, depth int) any {
	scalars := []any{nil, "", "a", "steel bolt", "Steel bolts", 1, 2, true}
	switch kind := r.IntN(3); {
	case depth == 0 || kind == 0:
		return scalars[r.IntN(len(scalars))]
	case kind == 1:
		list := []any{}
		for range r.IntN(5) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	default:
		object := map[string]any{}
		for range r.IntN(4) {
			object[string(rune('a'+r.IntN(3)))] = randomValue(r, depth-1)
		}
		return object
	}
}

func randomRecord(r *rand.Rand) json.RawMessage {
	return jsonvalue.Encode(map[string]any{"x": randomValue(r, 3), "y": randomValue(r, 3)})
}

func TestPropertiesOfAnyRecords(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		a, b, c := Reading{Record: randomRecord(r)}, Reading{Record: randomRecord(r)}, Reading{Record: randomRecord(r)}
		for _, readings := range [][]Reading{{a}, {a, a, a}, {a, b}, {a, b, a}, {b, a, a}, {{}, a, {}}, {a, b, b, a}} {
			if record, _ := Combine(readings, nil, acceptAll); Differ([]Reading{a, {Record: record}}, nil) {
				t.Fatalf("%s should give %s, and gave %s", readings, a.Record, record)
			}
		}
		readings := []Reading{a, b, c}
		record, _ := Combine(readings, nil, acceptAll)
		values, ballots := jsonvalue.Values(record), Ballots(record, readings, nil)
		if !json.Valid(record) || !slices.EqualFunc(values, ballots, func(v jsonvalue.Value, b Ballot) bool { return v.Path == b.Path }) {
			t.Fatalf("%s gave %s, whose ballots are not its values", readings, record)
		}
		given := slices.Concat(jsonvalue.Values(a.Record), jsonvalue.Values(b.Record), jsonvalue.Values(c.Record))
		for i, v := range values {
			isGiven := slices.ContainsFunc(given, func(g jsonvalue.Value) bool { return g.Field == v.Field && slices.Equal(g.JSON, v.JSON) })
			if !isGiven || ballots[i].Agreed() == 0 {
				t.Fatalf("%s gave %s, and no reading has its %s", readings, record, v.Path)
			}
		}
	}
}

// invoice has lines that differ in their part number, and share much else.
func invoice(r *rand.Rand, size int) (lines []map[string]any) {
	for i := range size {
		lines = append(lines, map[string]any{
			"sku": fmt.Sprint("P-", 7919*(i+1)), "text": fmt.Sprintf("part %x", r.Uint32()), "qty": r.IntN(3), "price": r.IntN(100000), "currency": "USD",
		})
	}
	return lines
}

// misread spoils every third line from first on: it is left out, or one of its values is wrong.
func misread(r *rand.Rand, lines []map[string]any, first int) (read []map[string]any) {
	for i, line := range lines {
		if i%3 == first {
			line = map[string]any{"sku": line["sku"], "text": line["text"], "qty": line["qty"], "price": line["price"], "currency": "USD"}
			field := []string{"sku", "text", "qty", "price", "currency", ""}[r.IntN(6)]
			if field == "" {
				continue
			}
			line[field] = fmt.Sprintf("%x", r.Uint32())
		}
		read = append(read, line)
	}
	return read
}

func TestTwoReadingsMendTheThirdInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, size := range append(r.Perm(30), 1000) {
		lines := invoice(r, size+3)
		readings := make([]Reading, 3)
		for i := range readings {
			read := misread(r, lines, i)
			r.Shuffle(len(read), func(a, b int) { read[a], read[b] = read[b], read[a] })
			readings[i].Record = jsonvalue.Encode(read)
		}
		if record, _ := Combine(readings, nil, acceptAll); Differ([]Reading{{Record: jsonvalue.Encode(lines)}, {Record: record}}, nil) {
			t.Fatalf("%d lines: got %.2000s", len(lines), record)
		}
	}
}
