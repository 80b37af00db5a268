package routes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
)

// table has a row for each document, and a column for each model of each batch.
type table struct {
	columns []column
	rows    []row
}

type column struct {
	name string
	// isTieBreak says that the model has read only disputed documents, so that it is no route by itself.
	isTieBreak bool
}

type row struct {
	gold json.RawMessage
	text string
	// readings has an entry for each column, which is nil where a tie-break was not needed.
	readings []*Reading
}

// newTable keeps the documents that have, in each batch, the readers that most of them have.
func newTable(gold []accuracy.Gold, batches []Batch) (t table) {
	usual := make([]string, len(batches))
	for i, b := range batches {
		usual[i] = usualReaders(gold, b)
	}
	gold = slices.Clone(gold)
	for i, b := range batches {
		gold = slices.DeleteFunc(gold, func(g accuracy.Gold) bool {
			d, ok := b.Documents[g.ID]
			return !ok || d.readers() != usual[i]
		})
	}
	for _, g := range gold {
		t.rows = append(t.rows, row{gold: g.Record, text: batches[0].Documents[g.ID].Text})
	}
	for i, b := range batches {
		suffix := ""
		if i > 0 {
			suffix = " in " + b.Name
		}
		t.addColumns(gold, b, suffix)
	}
	return t
}

// readers names the models that have read a document beside the lead, without the tie-break model.
func (d Document) readers() string {
	var names []string
	for _, r := range d.Readings {
		if r.Role == vote.Reader {
			names = append(names, r.Model)
		}
	}
	return strings.Join(names, "\n")
}

func usualReaders(gold []accuracy.Gold, b Batch) (usual string) {
	counts := map[string]int{}
	for _, g := range gold {
		if d, ok := b.Documents[g.ID]; ok {
			readers := d.readers()
			if counts[readers]++; counts[readers] > counts[usual] {
				usual = readers
			}
		}
	}
	return usual
}

func (t *table) addColumns(gold []accuracy.Gold, b Batch, suffix string) {
	for n := 0; ; n++ {
		var c column
		cells := make([]*Reading, len(gold))
		for i, g := range gold {
			if readings := b.Documents[g.ID].Readings; n < len(readings) {
				cells[i], c.isTieBreak = &readings[n], readings[n].Role == vote.TieBreak
			}
		}
		if !slices.ContainsFunc(cells, func(r *Reading) bool { return r != nil }) {
			return
		}
		c.name = t.unusedName(modelsIn(cells) + suffix)
		t.columns = append(t.columns, c)
		for i, cell := range cells {
			t.rows[i].readings = append(t.rows[i].readings, cell)
		}
	}
}

// modelsIn names the models that made a column's readings, such as "small/large" for one with a fallback.
func modelsIn(cells []*Reading) string {
	var names []string
	for _, r := range cells {
		if r == nil {
			continue
		}
		for _, name := range r.Called {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, "/")
}

// unusedName tells apart two readings by the same model.
func (t *table) unusedName(model string) string {
	name := model
	for n := 2; slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name }); n++ {
		name = fmt.Sprintf("%s (%d)", model, n)
	}
	return name
}

// plan says which columns read every document, and which one reads those on which they differ.
type plan struct {
	readers  []int
	tieBreak int
}

const noTieBreak = -1

// plans lists each model alone, each pair and all together, and each of those sets with each other model as its tie-break.
func (t *table) plans() (plans []plan) {
	var all []int
	var sets [][]int
	for i, c := range t.columns {
		if c.isTieBreak {
			continue
		}
		for _, earlier := range all {
			sets = append(sets, []int{earlier, i})
		}
		all, plans = append(all, i), append(plans, plan{[]int{i}, noTieBreak})
	}
	if len(all) > 2 {
		sets = append(sets, all)
	}
	for _, set := range sets {
		plans = append(plans, plan{set, noTieBreak})
		for i := range t.columns {
			if !slices.Contains(set, i) {
				plans = append(plans, plan{set, i})
			}
		}
	}
	return plans
}
