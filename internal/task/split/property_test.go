package split

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
)

// A sale is one line of a simulated invoice, and where the document has it.
type sale struct {
	name         string
	size, amount int
	at           span
}

// layouts write a sale, given its name, size and amount.
var layouts = []struct{ name, header, format string }{
	{"table", "| Item | Amount |\n", "| %s size %d | %d.00 |\n"},
	{"table with no header", "", "| %s size %d | %d.00 |\n"},
	{"CSV", "Item,Amount\n", "%s size %d,%d\n"},
	{"records", "", "Item: %s size %d\nAmount: %d\n\n"},
	{"prose", "", "We sold a %s of size %d for %d euros. "},
	{"one sentence", "", "%s size %d at %d, "},
	{"clauses", "", "Sold: one %s, in size %d, for %d euros. "},
}

func simulateInvoice(random *rand.Rand, header, format string) (text string, sales []sale) {
	text = header
	amounts := []int{5, 900}[random.IntN(2)]
	for n := range 30 + random.IntN(50) {
		s := sale{name: []string{"Bolt", "Washer", "Bracket"}[random.IntN(3)], size: n, amount: 100 + random.IntN(amounts)}
		switch chance := random.IntN(12); {
		case n > 0 && chance == 0:
			s = sales[n-1]
		case n > 0 && chance == 1:
			s = sales[random.IntN(n)]
		}
		line := fmt.Sprintf(format, s.name, s.size, s.amount)
		s.at = span{len(text), len(text) + len(strings.TrimSpace(line))}
		text, sales = text+line, append(sales, s)
	}
	return text, sales
}

// misreadings are the ways in which a simulated model gives a sale. The first is right.
var misreadings = []func(s sale) (item, price any){
	func(s sale) (any, any) { return fmt.Sprint(s.name, " size ", s.size), s.amount },
	func(s sale) (any, any) { return fmt.Sprint(s.name, ", size ", s.size), s.amount },
	func(s sale) (any, any) { return fmt.Sprint("SIZE ", s.size, " ", strings.ToUpper(s.name)), s.amount },
	func(s sale) (any, any) { return fmt.Sprint(s.name[:3], ". sz. ", s.size), s.amount },
	func(s sale) (any, any) { return fmt.Sprint("Teil in Größe ", s.size), s.amount },
	func(s sale) (any, any) { return "ein Teil", s.amount },
	func(s sale) (any, any) { return "ein Teil", s.amount * 100 },
	func(s sale) (any, any) { return fmt.Sprint(s.name, " size ", s.size), nil },
	func(s sale) (any, any) { return fmt.Sprint(s.name, " size ", s.size), s.amount + 1 },
}

// simulateModel lists the sales that are wholly in each part. A careless one
// misreads some, skips some that a neighbour lists, and takes a repeated header for an item.
func simulateModel(random *rand.Rand, parts []Part, sales []sale, isCareless bool) (records []json.RawMessage, listed int) {
	var ranges []span
	end := 0
	for _, part := range parts {
		ranges = append(ranges, span{end - part.Shared, end - part.Shared + len(part.Text)})
		end = ranges[len(ranges)-1].to
	}
	lines := make([][]any, len(parts))
	for i, part := range parts {
		if isCareless && part.Header != "" && random.IntN(3) == 0 {
			lines[i] = append(lines[i], map[string]any{"item": "Item", "price": nil})
		}
	}
	habits := random.Perm(len(misreadings) * len(parts))
	for _, s := range sales {
		var readers []int
		for i, r := range ranges {
			if r.from <= s.at.from && s.at.to <= r.to {
				readers = append(readers, i)
			}
		}
		if isCareless && len(readers) == 2 && random.IntN(8) == 0 {
			readers = readers[random.IntN(2):][:1]
		}
		for _, i := range readers {
			item, price := misreadings[0](s)
			if isCareless && random.IntN(3) == 0 {
				item, price = misreadings[habits[i]%len(misreadings)](s)
			}
			lines[i] = append(lines[i], map[string]any{"item": item, "price": price})
		}
		listed += min(1, len(readers))
	}
	for _, l := range lines {
		records = append(records, jsonvalue.Encode(map[string]any{"number": "7", "lines": l}))
	}
	return records, listed
}

func TestTheCountIsExactOrTheMergeSaysThatItCannotTell(t *testing.T) {
	const documents = 100
	shape := invoiceShape(t)
	for _, layout := range layouts {
		for _, isCareless := range []bool{false, true} {
			undecided := 0
			for seed := range uint64(documents) {
				random := rand.New(rand.NewPCG(seed, 13))
				text, sales := simulateInvoice(random, layout.header, layout.format)
				parts := Divide(text, nil, 200+random.IntN(200), 30+random.IntN(35))
				records, want := simulateModel(random, parts, sales, isCareless)

				merged := Merge(shape, parts, records, nil)
				if merged.Undecided != nil || slices.ContainsFunc(merged.Disputes, func(d Dispute) bool { return d.question != "" }) {
					undecided++
				} else if got := len(linesIn(merged)); got != want {
					t.Errorf("%s, seed %d, careless %t: %d items, want %d", layout.name, seed, isCareless, got, want)
				}
			}
			t.Logf("%s, careless %t: the count is in doubt in %d of %d", layout.name, isCareless, undecided, documents)
			if !isCareless && undecided > 0 || undecided > documents*3/4 {
				t.Errorf("%s, careless %t: the count is in doubt in %d documents", layout.name, isCareless, undecided)
			}
		}
	}
}

func linesIn(merged Merged) []json.RawMessage {
	return jsonvalue.Items(jsonvalue.Find(jsonvalue.Members(merged.Record), "lines"))
}
