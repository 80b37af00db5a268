package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"winnow/internal/accuracy/certify"
	"winnow/internal/app"
	"winnow/internal/display"
)

// statement prints a certificate for the receiver of the records, who may know nothing of Winnow.
func (p *printout) statement(s *app.Statement) *printout {
	p.paragraph(
		fmt.Sprintf("Certificate %d: task %s, batch %s", s.Number, s.Task, s.Batch),
		fmt.Sprintf("Task version %s. %s.", strings.Join(s.Versions, ", "), s.UpdatedAt.UTC().Format("2 January 2006, 15:04 MST")))
	p.paragraph(finding(s)...)
	if s.ChangedDocuments > 0 {
		p.paragraph(fmt.Sprintf("%s changed or arrived since the sample was drawn. It says nothing of the new records: only a person releases their values.",
			display.Count(s.ChangedDocuments, "document")))
	}
	p.table(valueCounts(s))
	p.paragraph(sampleLines(s)...)
	p.paragraph(earlierAttempts(s)...)
	if s.LowerBound != nil {
		p.paragraph(
			"This does not cover:",
			"- omitted values: those that a document has and its record lacks",
			fmt.Sprintf("- rejected or unfinished documents, which have no record (%s here)", display.Number(s.WithoutRecord)),
			"- any single field or record, which may be worse than the whole",
			"- errors of the judges: their verdicts and corrections are taken to be right",
			"- held values, those that only an approval of their record has released, and any later change to a record")
	}
	return p
}

func finding(s *app.Statement) []string {
	target, r := app.ExactPercent(s.Target), s.Result
	switch s.State {
	case certify.Certified:
		return []string{"Certified. " + boundSentence(s)}
	case certify.Waiting:
		return []string{fmt.Sprintf("Not certified yet: the target of %s waits for verdicts. Until then, values that nobody has judged right are held.", target)}
	case certify.Failed:
		among := "Of the"
		if r.Set.Values < s.Population {
			among = "Among the " + display.Number(r.Set.Values) + " most trusted values, of the"
		}
		return []string{
			fmt.Sprintf("Not certified: the sample does not show that %s of the values are right.", target),
			fmt.Sprintf("%s %s judged, %s right. Values that nobody has judged right are held.",
				among, display.Number(r.SampledInSet), display.Number(r.SampledInSet-r.WrongInSet)+display.Plural(r.SampledInSet-r.WrongInSet, " is", " are")),
		}
	default:
		return outdatedFinding(s)
	}
}

func outdatedFinding(s *app.Statement) []string {
	lines := []string{fmt.Sprintf("Outdated: records have changed or been judged wrong since the sample was drawn, and it cannot vouch for a target of %s.",
		app.ExactPercent(s.Target))}
	if s.LowerBound != nil {
		lines = append(lines, boundSentence(s))
	}
	return lines
}

func boundSentence(s *app.Statement) string {
	bound := roundDown(*s.LowerBound)
	if *s.LowerBound >= s.Target {
		bound = max(bound, s.Target)
	}
	return fmt.Sprintf("With %s confidence, at least %s of the %s are right. The target was %s.",
		display.Percent(s.Confidence), app.ExactPercent(bound), display.Count(s.Accepted, "accepted value"), app.ExactPercent(s.Target))
}

func valueCounts(s *app.Statement) *display.Table {
	table := figuresTable("", "Values")
	table.Add("Accepted", display.Number(s.Accepted))
	table.Add("  on the strength of the sample", display.Number(s.Accepted-s.JudgedRight-s.Corrected))
	table.Add("  judged right", display.Number(s.JudgedRight))
	table.Add("  given by people, in "+display.Count(s.CorrectedRecords, "corrected record"), display.Number(s.Corrected))
	if s.Approved > 0 {
		table.Add("Approved with their records, and not covered", display.Number(s.Approved))
	}
	table.Add("Held", display.Number(s.Held))
	table.Add("All", display.Number(s.Accepted+s.Approved+s.Held))
	return table
}

func sampleLines(s *app.Statement) []string {
	lines := []string{fmt.Sprintf("Sample: %s of %s planned, drawn at random from %s. %s wrong.",
		display.Count(s.Sampled, "value")+" judged", display.Number(s.Planned), display.Number(s.Population), display.Number(s.Wrong)+display.Plural(s.Wrong, " was", " were"))}
	if r := s.Result; s.LowerBound != nil && r.Set.Values < s.Population {
		rank := "a confidence of at least " + strconv.FormatFloat(r.Set.Cutoff, 'f', -1, 64)
		if !s.Calibrated {
			rank = "the agreement of at least " + display.Percent(r.Set.Cutoff) + " of the readings"
		} else if s.Recalibrated {
			rank += " before the batch was calibrated again"
		}
		lines = append(lines, fmt.Sprintf("It vouches for the values with %s: %s wrong among %s judged.", rank, display.Number(r.WrongInSet), display.Number(r.SampledInSet)))
	}
	var judges []string
	for _, j := range s.Judges {
		if j.IsGold {
			j.Name = "the gold file " + j.Name
		}
		judges = append(judges, fmt.Sprintf("%s (%s)", j.Name, display.Number(j.Verdicts)))
	}
	if judges != nil {
		lines = append(lines, "The sample was judged by "+strings.Join(judges, ", ")+". A value that is judged wrong is held until it is corrected.")
	}
	if s.Undrawn > 0 {
		lines = append(lines, fmt.Sprintf("Not drawn from: %s that served for calibrating, or that an audit judged wrong. Only a person releases their values.",
			display.Count(s.Undrawn, "record")))
	}
	return lines
}

func earlierAttempts(s *app.Statement) (lines []string) {
	for _, e := range s.Earlier {
		sample, outcome := "an earlier sample", string(e.State)
		if e.SameSample {
			sample = "this sample"
		}
		if e.State == certify.Waiting {
			outcome = "left unfinished"
		}
		lines = append(lines, fmt.Sprintf("Other attempt: a target of %s on %s, %s (%s wrong among %s judged).",
			app.ExactPercent(e.Target), sample, outcome, display.Number(e.Wrong), display.Number(e.Sampled)))
	}
	return lines
}

// roundDown cuts a bound to a tenth of a per cent.
func roundDown(share float64) float64 { return math.Floor(certify.Round(share*1000)) / 1000 }
