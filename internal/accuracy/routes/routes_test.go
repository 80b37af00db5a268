package routes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
	"winnow/internal/cost"
	"winnow/internal/testenv"
)

const right = `{"a":1,"b":2,"c":3}`

// model has a price for each document, or 0 if it is unknown, and gives a record for document n.
type model struct {
	name   string
	role   vote.Role
	price  int64
	record func(n int) string
}

// wrongEvery gets a wrong in every so many documents, in its own way.
func wrongEvery(every, wrong int) func(int) string {
	return func(n int) string {
		if n%every == 0 {
			return fmt.Sprintf(`{"a":%d,"b":2,"c":3}`, wrong)
		}
		return right
	}
}

func batchOf(name string, size int, models ...model) Batch {
	b := Batch{name, map[string]Document{}}
	for n := range size {
		var d Document // All have the same text, which is too little to learn a confidence from.
		var earlier []vote.Reading
		for _, m := range models {
			r := Reading{Reading: vote.Reading{Role: m.role, Model: m.name, Record: json.RawMessage(m.record(n))}, Called: []string{m.name}, Calls: 1}
			if m.price > 0 {
				r.Cost = cost.Dollars(decimal.NewFromInt(m.price))
			}
			if m.role != vote.TieBreak || vote.Differ(earlier, nil) {
				d.Readings, earlier = append(d.Readings, r), append(earlier, r.Reading)
			}
		}
		b.Documents[fmt.Sprint(n)] = d
	}
	return b
}

func acceptAll(string, json.RawMessage) bool { return true }

func compare(target float64, size int, batches ...Batch) *Report {
	q := Question{Target: target, Accepts: acceptAll}
	for n := range size {
		q.Gold = append(q.Gold, accuracy.Gold{ID: fmt.Sprint(n), Record: json.RawMessage(right)})
	}
	return Compare(q, batches...)
}

func picks(r *Report) string {
	var names []string
	for _, route := range []*Route{r.Cheapest, r.Unproven, r.KeepsMost} {
		if route == nil {
			route = &Route{Name: "none"}
		}
		names = append(names, route.Name)
	}
	return strings.Join(names, "; ")
}

var (
	small = model{"small", vote.Lead, 1, wrongEvery(2, 8)}
	other = model{"other", vote.Reader, 2, wrongEvery(5, 9)}
	large = model{"large", vote.TieBreak, 10, func(int) string { return right }}
)

func TestEachRouteHasItsOwnCostAndValues(t *testing.T) {
	r := compare(0.98, 200, batchOf("b", 200, small, other, large))
	var got []string
	for _, route := range r.Routes {
		got = append(got, fmt.Sprintf("%s: %s %.3f %d %d %s", route.Name, route.Cost, route.Precision.Likely, route.Kept, route.Left, route.Verdict))
	}
	want := []string{ // The two differ on 120 documents, and are both wrong on 20.
		"small alone: $1.00 0.833 600 0 misses",
		"other alone: $2.00 0.933 600 0 misses",
		"small + other, agreed values: $3.00 1.000 480 120 unproven",
		"small + other, tie-break large, all values: $9.00 0.967 600 0 misses",
		"small + other, tie-break large, agreed values: $9.00 1.000 580 20 unproven",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestWhichRoutesAreNamed(t *testing.T) {
	const agreed, broken = "small + other, agreed values", "small + other, tie-break large, all values"
	unpriced, sparse := other, small
	unpriced.price, sparse.record = 0, func(int) string { return `{"a":1}` }
	for _, c := range []struct {
		name   string
		target float64
		size   int
		models []model
		want   string
	}{
		{"the cheapest model is enough", 0.7, 200, []model{small, other, large}, "small alone; none; none"},
		{"a cheaper route is unproven", 0.93, 200, []model{small, other, large}, agreed + "; other alone; " + broken},
		{"too little gold", 0.95, 10, []model{small, other}, "none; " + agreed + "; none"},
		{"out of reach", 0.95, 200, []model{small}, "none; none; none"},
		{"a route that keeps little", 0.85, 200, []model{sparse, other}, "other alone; none; none"},
		{"an unknown cost is not the lowest", 0.7, 200, []model{small, unpriced}, "small alone; none; none"},
	} {
		if got := picks(compare(c.target, c.size, batchOf("b", c.size, c.models...))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAnotherBatchAddsItsModelsOnTheDocumentsThatBothHave(t *testing.T) {
	second := other
	second.role = vote.Lead
	r := compare(0.95, 300, batchOf("t/a", 300, small), batchOf("t/b", 200, second))
	if got, want := fmt.Sprint(r.Documents, " ", picks(r)), "200 small + other in t/b, agreed values; none; none"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if r := compare(0.95, 5, batchOf("t/a", 5, small), batchOf("t/b", 0, second)); r.Documents != 0 || len(r.Routes) != 0 {
		t.Errorf("with no document in common, got %+v", r)
	}
}

// invoices has a text for each document, and a model invents one value in so many, which confidence can then find.
func invoices(size int, target float64, cheapErrs, dearErrs int) *Report {
	q, documents := Question{Target: target, Accepts: acceptAll}, map[string]Document{}
	for n := range size {
		record := func(errsEvery int) json.RawMessage {
			values := []int{1000 + n, 3000 + n, 5000 + n}
			for i := range values {
				if (3*n+i)%errsEvery == 0 {
					values[i] += 10_000 * errsEvery
				}
			}
			return fmt.Appendf(nil, `{"a":%d,"b":%d,"c":%d}`, values[0], values[1], values[2])
		}
		read := func(role vote.Role, name string, price int64, errsEvery int) Reading {
			return Reading{vote.Reading{Role: role, Model: name, Record: record(errsEvery)}, []string{name}, 1, cost.Dollars(decimal.NewFromInt(price))}
		}
		gold := fmt.Appendf(nil, `{"a":%d,"b":%d,"c":%d}`, 1000+n, 3000+n, 5000+n)
		q.Gold = append(q.Gold, accuracy.Gold{ID: fmt.Sprint(n), Record: gold})
		documents[fmt.Sprint(n)] = Document{string(gold), []Reading{read(vote.Lead, "cheap", 1, cheapErrs), read(vote.Reader, "dear", 10, dearErrs)}}
	}
	return Compare(q, Batch{Documents: documents})
}

func TestTwoPricedModels(t *testing.T) {
	for _, size := range []int{150, 500} {
		if r := invoices(size, 0.9, 25, 50); r.Cheapest.Name != "cheap alone" || r.WithoutConfidence != nil {
			t.Errorf("%d documents, with both good enough: got %s", size, picks(r))
		}
		r := invoices(size, 0.9, 4, 50)
		if !strings.HasPrefix(r.Cheapest.Name, "cheap, confidence") || r.WithoutConfidence.Name != "dear alone" {
			t.Errorf("%d documents, with one good enough: got %s, and %v", size, picks(r), r.WithoutConfidence)
		}
	}
}

// TestRealProductTitles logs the figures of docs/evaluation.md.
func TestRealProductTitles(t *testing.T) {
	q, documents := Question{Target: 0.9, Accepts: acceptAll}, map[string]Document{}
	roles := map[string]vote.Role{"gpt-3.5": vote.Lead, "gpt-4": vote.Reader}
	type row struct {
		accuracy.Gold
		Text, Model string
	}
	for _, name := range []string{"documents", "gold", "answers"} {
		for _, line := range testenv.SharedLines[row](t, "data/attributes/"+name+".jsonl") {
			d := documents[line.ID]
			if d.Text += line.Text; name == "gold" {
				q.Gold = append(q.Gold, line.Gold)
			} else if role, reads := roles[line.Model]; reads {
				reading := vote.Reading{Role: role, Model: line.Model, Record: line.Record}
				d.Readings = append(d.Readings, Reading{Reading: reading, Called: []string{line.Model}, Calls: 1})
			}
			documents[line.ID] = d
		}
	}
	r := Compare(q, Batch{Documents: documents})
	for _, route := range r.Routes {
		t.Logf("%s: %.3f, %d kept, %d left, %s", route.Name, *route.Precision, route.Kept, route.Left, route.Verdict)
	}
	if r.Cheapest == nil || r.Cheapest.Keep != Confident {
		t.Errorf("only confidence should reach the target; got %s", picks(r))
	}
}
