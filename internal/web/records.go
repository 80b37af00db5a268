package web

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/form"
	"winnow/internal/jsonvalue"
)

const (
	mostColumns = 6
	// longestCell is in characters.
	longestCell = 90
)

type recordsView struct {
	listView
	Columns []field
	// OtherColumns counts the fields that the table has no room for.
	OtherColumns int64
	Records      []recordRow
}

type recordRow struct {
	listRow
	Cells []cell
	// Least is the lowest confidence, and LeastOf the label of the field that has it.
	Least, LeastOf string
	Marks          []pill
}

type cell struct {
	Label string
	marked
	IsHeld, IsNumber bool
}

// pill is a short note in a colour of base.css.
type pill struct{ Class, Text string }

func (s *server) records(w http.ResponseWriter, r *http.Request, f frame) error {
	f.Title = "Records"
	list, err := s.newListView(r, f, recordsTab, "record")
	if err != nil {
		return err
	} else if list.moved != "" {
		return redirect(w, r, list.moved)
	}
	view, search := recordsView{listView: list}, list.searched()
	view.chooseColumns()
	for _, row := range list.Rows {
		values := jsonvalue.Values(row.Record)
		record := recordRow{listRow: row, Marks: marksOf(row.ListedJob)}
		for _, column := range view.Columns {
			record.Cells = append(record.Cells, cellOf(column, values, row.Held, search))
		}
		record.Least, record.LeastOf = view.leastSure(values, row.Confidence)
		view.Records = append(view.Records, record)
	}
	return s.views.page(w, http.StatusOK, "records", view)
}

// chooseColumns takes the first fields, and makes room for those that the filter is about.
func (v *recordsView) chooseColumns() {
	filter := v.Here.Filter
	isFiltered := func(f field) bool { return f.Name != "" && (f.Name == filter.Tested || f.Name == filter.Scored) }
	room := mostColumns
	for _, f := range v.Fields {
		if isFiltered(f) {
			room--
		}
	}
	for _, f := range v.Fields {
		switch {
		case isFiltered(f):
			v.Columns = append(v.Columns, f)
		case f.InList:
		case room > 0:
			v.Columns, room = append(v.Columns, f), room-1
		default:
			v.OtherColumns++
		}
	}
}

var itemIndex = regexp.MustCompile(`^\[\d+\]`)

func cellOf(column field, values []jsonvalue.Value, held []string, search *regexp.Regexp) cell {
	c := cell{Label: column.Label, IsNumber: column.IsNumber}
	var texts, items []string
	for _, value := range values {
		if isWithin(value.Field, column.Name) {
			c.IsHeld = c.IsHeld || slices.Contains(held, value.Path)
			texts = append(texts, form.ValueText(value.JSON))
			items = append(items, itemIndex.FindString(strings.TrimPrefix(value.Path, column.Name)))
		}
	}
	if column.IsGrid && items != nil {
		c.Before = display.Count(len(slices.Compact(items)), "item")
		return c
	}
	text := []rune(strings.Join(texts, ", "))
	if len(text) > longestCell {
		text = append(text[:longestCell], '…')
	}
	c.marked = mark(string(text), search)
	return c
}

// leastSure rounds down, so that a value under a level is never shown at it.
func (v recordsView) leastSure(values []jsonvalue.Value, confidence map[string]float64) (percent, label string) {
	least := math.Inf(1)
	for _, value := range values {
		if p, ok := confidence[value.Path]; ok && p < least && isWithin(value.Field, v.Here.Filter.Scored) {
			least = p
			percent, label = fmt.Sprintf("%.1f%%", min(999, math.Floor(1000*p+1e-9))/10), v.Fields.Label(value.Field)
		}
	}
	return percent, label
}

func marksOf(job app.ListedJob) (marks []pill) {
	if job.CorrectedBy != "" {
		marks = append(marks, pill{"active", "Corrected by " + job.CorrectedBy})
	}
	if len(job.Held) > 0 {
		marks = append(marks, pill{"held", display.Number(len(job.Held)) + " held"})
	}
	judged := map[bool]int{}
	for _, isRight := range job.ValueVerdicts {
		judged[isRight]++
	}
	switch {
	case job.Verdict == "wrong":
		marks = append(marks, pill{"rejected", "Judged wrong"})
	case judged[false] > 0:
		marks = append(marks, pill{"rejected", display.Count(judged[false], "value") + " judged wrong"})
	case job.Verdict == "right":
		marks = append(marks, pill{"succeeded", "Judged right"})
	case judged[true] > 0:
		marks = append(marks, pill{"succeeded", display.Count(judged[true], "value") + " judged right"})
	}
	return marks
}

// Width counts the table's columns: the fields', the document's, the state's and any for confidence.
func (v recordsView) Width() int {
	if v.HasConfidence() {
		return len(v.Columns) + 3
	}
	return len(v.Columns) + 2
}
