package app

import (
	"context"
	"fmt"
	"strconv"

	"winnow/internal/accuracy/certify"
	"winnow/internal/display"
	"winnow/internal/store/report"
)

// IsCertified reports whether the sample meets its target.
func (s *Sample) IsCertified() bool { return s.State == certify.Certified }

// IsFailed reports whether the sample has missed its target.
func (s *Sample) IsFailed() bool { return s.State == certify.Failed }

// IsStuck reports whether the sample has no result, and the record of its next draw has been replaced.
func (s *Sample) IsStuck() bool { return s.State == certify.Waiting && len(s.Waiting) == 0 }

// Left counts the drawn values that wait for a verdict.
func (s *Sample) Left() int64 { return int64(len(s.Waiting)) }

// Reached is the share that the verdicts so far show to be right: of the accepted values or, with none, of those likeliest to be accepted.
func (s *Sample) Reached() float64 {
	if s.IsCertified() {
		return s.Bound
	}
	return s.certificate.Plan.Reached(s.counted)
}

// Standing says in a line how the judging for a certificate stands.
func (s *Sample) Standing() string {
	return standingText(report.Standing{State: s.State, Target: s.Target, Sampled: s.Sampled, Planned: s.Planned, Changed: s.IsStuck()})
}

// HasChangedSinceDraw reports whether a batch's certificate may have a lower bound by now than its sample
// gave: records have changed, or people have found fault with what it accepted. It does not count the values.
func (p *Project) HasChangedSinceDraw(ctx context.Context, batch BatchSummary) (bool, error) {
	if found, err := p.ledger.Reports.HasFaultsSinceDraw(ctx, batch.ID); found || err != nil {
		return found, err
	}
	batches := []BatchSummary{batch}
	err := p.ledger.Reports.AddStandings(ctx, batches)
	return batches[0].Certificate != nil && batches[0].Certificate.Changed, err
}

// ExactPercent writes a target or a bound with all its digits, since to round it could raise it.
func ExactPercent(share float64) string {
	return strconv.FormatFloat(certify.Round(100*share), 'f', -1, 64) + "%"
}

// standingText leaves out the number of wrong values, which a judge might try to keep down.
func standingText(s report.Standing) string {
	target := ExactPercent(s.Target)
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
