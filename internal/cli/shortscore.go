package cli

import (
	"fmt"

	"winnow/internal/accuracy"
	"winnow/internal/display"
)

// shortEvaluation gives each batch's main figures as counts. It keeps the notes, without which they could flatter.
func (p *printout) shortEvaluation(r accuracy.Report) *printout {
	p.paragraph(evalNotes(r)...)
	for _, s := range r.Batches {
		if r.Paired != nil {
			p.paragraph(s.Batch + ":")
		}
		v := s.Values
		p.paragraph(
			fmt.Sprintf("%s of %s are correct: right in every field, or rightly rejected.", display.Number(s.Correct.Count), display.Count(s.Correct.Of, "document")),
			valuesSentence("%s of the %s that the model gave are right (precision %s).", v.Right, v.Right+v.Wrong+v.Invented),
			valuesSentence("It found %s of the %s in the gold records (recall %s).", v.Right, v.Right+v.Wrong+v.Missed))
		if s.Mistakes != nil {
			p.table(mistakesTable(s))
		}
	}
	return p
}

func valuesSentence(format string, right, of int) string {
	share := "unknown"
	if of > 0 {
		share = display.Percent(float64(right) / float64(of))
	}
	return fmt.Sprintf(format, display.Number(right), display.Count(of, "value"), share)
}
