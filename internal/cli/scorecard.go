package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"winnow/internal/accuracy"
	"winnow/internal/display"
	"winnow/internal/stats"
)

func (p *printout) evaluation(r accuracy.Report) *printout {
	headline := fmt.Sprintf("Scored %s of %s. Brackets hold 95%% intervals.", display.Number(r.Scored), display.Count(r.Gold, "gold document"))
	p.paragraph(append([]string{headline}, evalNotes(r)...)...)
	p.table(summaryTable(r))
	if r.Paired != nil {
		p.table(pairedFieldsTable(r))
	}
	for _, s := range r.Batches {
		if r.Paired != nil {
			p.paragraph(s.Batch + ":")
		}
		p.table(fieldsTable(s))
		p.table(retriesTable(s))
		if s.Mistakes != nil {
			p.table(mistakesTable(s))
		}
	}
	return p
}

func evalNotes(r accuracy.Report) (notes []string) {
	for _, s := range r.Batches {
		note := func(n int, noun, what string) {
			if n > 0 {
				notes = append(notes, fmt.Sprintf("%s: %s %s", s.Batch, display.Count(n, noun), what))
			}
		}
		note(len(s.Absent), "gold id", "not in the batch, and not scored: "+someOf(s.Absent))
		note(len(s.Unfinished), "gold id", "with no reply from a model, and not scored: "+someOf(s.Unfinished))
		if 0 < r.Scored && r.Scored < r.Gold {
			notes = append(notes, fmt.Sprintf("%s: over all the gold, where a document with no answer is missed, recall is %s and F1 is %s",
				s.Batch, measureText(s.OfAllGold.Recall), measureText(s.OfAllGold.F1)))
		}
		note(s.Corrected, "document", "corrected by a person, and scored as the model had answered")
		note(s.Reviewed, "record", "held, refused or sent back in review, and scored as the model had answered")
		note(s.Helped, "document", "scored as having no record, since a person helped the model before it gave one")
		note(s.Open, "document", "not finished by a model, and scored by the replies so far")
		note(s.Pruned, "document", "scored as having no record, since the model's own was pruned")
		note(s.Replayed, "document", "done more than once; an earlier round counts only if its task and model were the same")
		note(s.Reread, "record", "recovered from stored replies after the task changed, or given by readers alone, and counted under no retry")
	}
	return notes
}

// someOf names the first few of a list.
func someOf(names []string) string {
	const few = 5
	if len(names) > few {
		return strings.Join(names[:few], ", ") + " and " + display.Number(len(names)-few) + " more"
	}
	return strings.Join(names, ", ")
}

func shareText(r stats.Range) string {
	return fmt.Sprintf("%s [%.1f, %.1f]", display.Percent(r.Likely), 100*r.Low, 100*r.High)
}

func rateText(r accuracy.Rate) string {
	if r.Of == 0 {
		return "none"
	}
	return shareText(r.Range)
}

func measureText(r *stats.Range) string {
	if r == nil {
		return "none"
	}
	return shareText(*r)
}

func pointsText(r *stats.Range) string {
	if r == nil {
		return "none"
	}
	return fmt.Sprintf("%+.1f [%+.1f, %+.1f]", 100*r.Likely, 100*r.Low, 100*r.High)
}

func leadText(d accuracy.Difference) string {
	p := fmt.Sprintf("p=%.3f", d.P)
	if d.P < 0.001 {
		p = "p<0.001"
	}
	return pointsText(&d.Range) + " " + p
}

func costText(s accuracy.Score) string {
	return boundedCost(s.Cost, s.Cost.UpperBound(s.MaxCost.Decimal.Sub(s.Cost.Decimal)))
}

func costPerCorrectText(s accuracy.Score) string {
	r := s.CostPerCorrect
	switch {
	case !s.Cost.Valid:
		return "unknown"
	case r == nil:
		return "none is correct"
	case r.Likely == 0:
		return "$0.00"
	}
	decimals := max(2, 2-int(math.Floor(math.Log10(r.Likely)))) // three significant digits
	return fmt.Sprintf("$%.[1]*[2]f [%.[1]*[3]f, %.[1]*[4]f]", decimals, r.Likely, r.Low, r.High)
}

func summaryTable(r accuracy.Report) *display.Table {
	header := []string{""}
	for _, s := range r.Batches {
		header = append(header, s.Batch)
	}
	var precision, recall, f1, correct, firstTry, valid string
	if r.Paired != nil {
		header = append(header, "LEAD IN POINTS")
		precision, recall, f1 = pointsText(r.Paired.Precision), pointsText(r.Paired.Recall), pointsText(r.Paired.F1)
		correct, firstTry, valid = leadText(r.Paired.Correct), leadText(r.Paired.FirstTry), leadText(r.Paired.Valid)
	}
	table := figuresTable(header...)
	add := func(label, lead string, figure func(accuracy.Score) string) {
		cells := []string{label}
		for _, s := range r.Batches {
			cells = append(cells, figure(s))
		}
		table.Add(append(cells, lead)[:len(header)]...)
	}
	add("precision", precision, func(s accuracy.Score) string { return measureText(s.Precision) })
	add("recall", recall, func(s accuracy.Score) string { return measureText(s.Recall) })
	add("F1", f1, func(s accuracy.Score) string { return measureText(s.F1) })
	add("right values", "", func(s accuracy.Score) string { return display.Number(s.Values.Right) })
	add("wrong values", "", func(s accuracy.Score) string { return display.Number(s.Values.Wrong) })
	add("invented values", "", func(s accuracy.Score) string { return display.Number(s.Values.Invented) })
	add("missed values", "", func(s accuracy.Score) string { return display.Number(s.Values.Missed) })
	add("correct in every field", correct, func(s accuracy.Score) string { return rateText(s.Correct) })
	add("correct, of the valid", "", func(s accuracy.Score) string { return rateText(s.CorrectOfValid) })
	add("valid at the first try, unrepaired", "", func(s accuracy.Score) string { return rateText(s.Unaided) })
	add("valid at the first try", firstTry, func(s accuracy.Score) string { return rateText(s.FirstTry) })
	add("valid in the end", valid, func(s accuracy.Score) string { return rateText(s.Valid) })
	add("calls", "", func(s accuracy.Score) string { return display.Number(s.Calls) })
	add("cost", "", costText)
	add("cost per correct record", "", costPerCorrectText)
	return table
}

func pairedFieldsTable(r accuracy.Report) *display.Table {
	first, second := r.Batches[0], r.Batches[1]
	table := figuresTable("F1 OF THE FIELD", first.Batch, second.Batch, "LEAD IN POINTS")
	for i, f := range first.Fields {
		table.Add(f.Field, measureText(f.F1), measureText(second.Fields[i].F1), pointsText(r.Paired.Fields[f.Field]))
	}
	return table
}

func fieldsTable(s accuracy.Score) *display.Table {
	table := figuresTable("FIELD", "PRECISION", "RECALL", "RIGHT", "WRONG", "INVENTED", "MISSED")
	for _, f := range s.Fields {
		table.Add(f.Field, measureText(f.Precision), measureText(f.Recall), display.Number(f.Values.Right),
			display.Number(f.Values.Wrong), display.Number(f.Values.Invented), display.Number(f.Values.Missed))
	}
	return table
}

func retriesTable(s accuracy.Score) *display.Table {
	table := figuresTable("TRY", "DOCUMENTS", "VALID", "SHARE", "CORRECT", "VALID SO FAR")
	for _, r := range s.Retries {
		label := "first"
		if r.Number > 0 {
			label = "retry " + strconv.Itoa(r.Number)
		}
		table.Add(label, display.Number(r.Recovered.Of), display.Number(r.Recovered.Count), rateText(r.Recovered),
			display.Number(r.Correct), rateText(r.SoFar))
	}
	return table
}

func mistakesTable(s accuracy.Score) *display.Table {
	table := &display.Table{Header: []string{"ID", "FIELD", "MISTAKE", "GOLD", "GOT"}, MaxCell: terminalCell}
	for _, m := range s.Mistakes {
		table.Add(m.ID, m.Field, string(m.Verdict), cmp.Or(string(m.Gold), "null"), cmp.Or(string(m.Got), "null"))
	}
	return table
}
