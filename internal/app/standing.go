package app

import (
	"fmt"
	"strconv"

	"winnow/internal/accuracy/certify"
	"winnow/internal/display"
	"winnow/internal/store/report"
)

// Standing says in a line how the judging for a certificate stands.
func (s *Sample) Standing() string {
	isStuck := s.State == certify.Waiting && len(s.Waiting) == 0 // the record of the next draw has been replaced
	return standingText(report.Standing{State: s.State, Target: s.Target, Sampled: s.Sampled, Planned: s.Planned, Changed: isStuck})
}

// Progress is the share of the planned verdicts that count already.
func (s *Sample) Progress() float64 {
	return float64(s.Sampled) / float64(max(1, s.Planned, s.Sampled))
}

// standingText leaves out the number of wrong values, which a judge might try to keep down.
func standingText(s report.Standing) string {
	target := strconv.FormatFloat(certify.Round(100*s.Target), 'f', -1, 64) + "%"
	judged := fmt.Sprintf("%s of %s judged", display.Number(s.Sampled), display.Count(max(s.Planned, s.Sampled), "drawn value"))
	switch {
	case s.Changed:
		return fmt.Sprintf("records have changed since the sample for %s was drawn, and their values are held", target)
	case s.State == certify.Certified:
		return fmt.Sprintf("the sample meets the target of %s, with %s", target, judged)
	case s.State == certify.Failed:
		return fmt.Sprintf("the sample fails the target of %s, with %s", target, judged)
	default:
		return fmt.Sprintf("the certificate for %s waits for verdicts, with %s", target, judged)
	}
}

func (p *Project) certificateNote(b BatchSummary) string {
	next := "`" + Command("certify", AddressOf(b)) + " --status" + p.Flags() + "` says more"
	if b.Certificate.State == certify.Waiting && !b.Certificate.Changed {
		next = "`" + Command("judge", AddressOf(b)) + p.Flags() + "` asks for them"
	}
	return standingText(*b.Certificate) + ". " + next
}
