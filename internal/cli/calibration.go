package cli

import (
	"fmt"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/app"
	"winnow/internal/display"
)

func (p *printout) calibration(c app.Calibration) *printout {
	p.table(labelsTable(c))
	if c.Examples > 0 {
		p.paragraph(fmt.Sprintf("The values of the task's %s count as right ones too.", display.Count(c.Examples, "example")))
	}
	if n := len(c.AbsentGold); n > 0 {
		p.paragraph(fmt.Sprintf("%s not in the batch, and not used: %s", display.Count(n, "gold id"), someOf(c.AbsentGold)))
	}
	if c.Calibrated {
		p.paragraph(
			fmt.Sprintf("AUROC %.3f (95%% interval %.3f to %.3f), cross-validated by document.", *c.AUROC, *c.AUROCLow, *c.AUROCHigh),
			"That is how often a right value gets more confidence than a wrong one. Chance gives 0.5.")
		p.table(bandsTable(c.Bands))
		p.paragraph(fmt.Sprintf("The calibration error is %.1f points: that far apart are predicted and observed, on average.", 100**c.CalibrationError))
		p.table(signalsTable(c.Signals))
		p.weakFields(c.Fields)
		p.paragraph(scoredNotes(c)...)
	}
	return p
}

func labelsTable(c app.Calibration) *display.Table {
	table := figuresTable("Labels from", "Documents", "Values", "Right", "Wrong")
	add := func(name string, t confidence.Tally) {
		table.Add(name, display.Number(t.Documents), display.Number(t.Values), display.Number(t.Right), display.Number(t.Wrong))
	}
	add("gold files", c.Sources.Gold)
	add("corrections", c.Sources.Corrections)
	add("records judged right or approved", c.Sources.Approvals)
	add("verdicts on single values", c.Sources.Verdicts)
	add("all", c.Tally)
	return table
}

func bandsTable(bands []confidence.Band) *display.Table {
	table := figuresTable("Confidence", "Values", "Predicted right", "Observed right")
	for _, b := range bands {
		table.Add(fmt.Sprintf("%.2f to %.2f", b.From, b.To), display.Number(b.Values), display.Percent(b.Predicted), display.Percent(b.Observed))
	}
	return table
}

func signalsTable(weights []confidence.Weight) *display.Table {
	const leastShown = 0.01
	table := figuresTable("What a value's confidence goes by", "Weight")
	for _, w := range weights {
		if w.Share >= leastShown {
			table.Add(w.Signal, fmt.Sprintf("%.0f%%", 100*w.Share))
		}
	}
	return table
}

// weakFields relies on the weak fields coming first.
func (p *printout) weakFields(fields []confidence.Field) {
	const mostShown = 15
	table, weak := figuresTable("Weak field", "Labels", "Wrong", "Right"), 0
	for _, f := range fields {
		if !f.IsWeak {
			break
		}
		if weak++; weak <= mostShown {
			table.Add(f.Field, display.Number(f.Values), display.Number(f.Wrong), display.Percent(1-float64(f.Wrong)/float64(f.Values)))
		}
	}
	switch {
	case weak > mostShown:
		p.table(table)
		p.paragraph(fmt.Sprintf("--json lists all %s.", display.Count(weak, "weak field")))
	case weak > 0:
		p.table(table)
	default:
		p.paragraph("No field is clearly weaker than the others.")
	}
}

func scoredNotes(c app.Calibration) []string {
	notes := []string{fmt.Sprintf("Scored %s of %s. Workers score later records of this task version and these models.", display.Count(c.Scored, "record"), c.Task)}
	if c.Withdrawn > 0 {
		notes = append(notes, fmt.Sprintf("Took %s out of review, for which there was no confidence. The next `winnow run` or a worker evaluates the conditions again, with no call.",
			display.Count(c.Withdrawn, "record")))
	}
	note := func(n int64, why string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf("It gives no confidence to %s %s.", display.Count(n, "record"), why))
		}
	}
	note(c.OtherVersions, "made under another version of the task")
	note(c.OtherModels, "made by another first model, or with other readers")
	note(c.Pruned, "whose text is pruned")
	return notes
}
