package app

import (
	"context"
	"slices"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/certify"
	"winnow/internal/store"
)

// DrawnValue is one value of a certificate's sample.
type DrawnValue = store.DrawnValue

// Sample is how far the judging for a batch's certificate has come.
type Sample struct {
	certify.Result
	Target  float64
	Planned int
	// Waiting lists the drawn values that need a verdict, in order. A verdict counts once all before it are given.
	Waiting []DrawnValue
	// Judges counts the verdicts that count, by who gave them.
	Judges []Judge
	// Ahead counts the verdicts that do not count yet.
	Ahead int64

	certificate store.Certificate
	// counted are the draws whose verdicts count.
	counted []certify.Draw
	// byPeople says that a person has judged a drawn value, even if that verdict does not count yet.
	byPeople bool
}

// Judge is a person or a gold file, with the number of a sample's verdicts that are theirs.
type Judge struct {
	Name     string `json:"name"`
	IsGold   bool   `json:"is_gold"`
	Verdicts int    `json:"verdicts"`
}

// UpdateCertificate tests a batch's certificate on the verdicts so far, and says where it stands. It returns
// nil if the batch has none. It reads only the drawn values, so it can follow every verdict.
func (p *Project) UpdateCertificate(ctx context.Context, batch BatchSummary) (*Sample, error) {
	return updateCertificate(ctx, p.ledger, batch)
}

func updateCertificate(ctx context.Context, ledger *store.Store, batch BatchSummary) (sample *Sample, err error) {
	err = ledger.Certify(ctx, batch.ID, func(c *store.Certifier) error {
		sample, err = recount(ctx, c)
		return err
	})
	return sample, err
}

// updateCertificateOf follows a correction or an audit's verdict, which may judge drawn values.
func updateCertificateOf(ctx context.Context, ledger *store.Store, batch BatchSummary, job int64) error {
	drawn, err := ledger.IsDrawn(ctx, job)
	if drawn {
		_, err = updateCertificate(ctx, ledger, batch)
	}
	return err
}

func recount(ctx context.Context, c *store.Certifier) (*Sample, error) {
	certificates, err := c.Certificates(ctx)
	if err != nil || len(certificates) == 0 {
		return nil, err
	}
	drawn, err := c.Draws(ctx, certificates[0].Sample)
	if err != nil {
		return nil, err
	}
	sample := newSample(certificates[0], drawn)
	return sample, c.SaveResult(ctx, sample.certificate, sample.Result)
}

func newSample(certificate store.Certificate, drawn []DrawnValue) *Sample {
	s := &Sample{Target: certificate.Plan.Target, Planned: certificate.Planned, Judges: []Judge{}, certificate: certificate}
	for i, d := range drawn {
		right, judge, isJudged := verdictOn(d)
		s.byPeople = s.byPeople || isJudged && !judge.IsGold
		if !isJudged && d.Record == nil {
			break // its record is gone, so no later verdict can ever count
		}
		switch {
		case isJudged && len(s.counted) == i:
			s.counted = append(s.counted, certify.Draw{Rank: d.Rank, Right: right})
			s.credit(judge)
		case i >= s.Planned:
		case isJudged:
			s.Ahead++
		default:
			s.Waiting = append(s.Waiting, d)
		}
	}
	if s.Result = certificate.Plan.Test(s.counted, s.Planned); s.State == certify.Failed {
		s.Waiting, s.Ahead = nil, 0
	}
	return s
}

// verdictOn takes a value to be wrong if either its verdict or a correction says so.
// A value that a correction has kept without vouching for it still needs a verdict.
func verdictOn(d DrawnValue) (right bool, by Judge, isJudged bool) {
	if d.CurrentPath == "" {
		if kept := !d.IsChanged && (accuracy.Matching{}).Judge(d.Correction, d.Record)[d.Path]; !kept || d.Right == nil {
			return kept, Judge{Name: d.CorrectedBy}, true
		}
	}
	return d.Right != nil && *d.Right, Judge{Name: d.JudgedBy, IsGold: d.FromGold}, d.Right != nil
}

func (s *Sample) waitingItems() []Item {
	items := make([]Item, len(s.Waiting))
	for i, d := range s.Waiting {
		items[i] = Item{Job: d.Job, ID: d.ID, Path: d.CurrentPath}
	}
	return items
}

// heldAtDraw counts the values that the sample was drawn from and does not vouch for.
func (s *Sample) heldAtDraw() int64 {
	if s.IsCertified() {
		return s.certificate.Plan.Values() - s.Set.Values
	}
	return s.certificate.Plan.Values()
}

func (s *Sample) credit(judge Judge) {
	i := slices.IndexFunc(s.Judges, func(j Judge) bool { return j.Name == judge.Name && j.IsGold == judge.IsGold })
	if i < 0 {
		i, s.Judges = len(s.Judges), append(s.Judges, judge)
	}
	s.Judges[i].Verdicts++
}
