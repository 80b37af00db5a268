package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/certify"
	"winnow/internal/display"
	"winnow/internal/store"
)

// CertifyOptions say what to certify, and who judges.
type CertifyOptions struct {
	// Target is the share of the accepted values that must be right.
	Target float64
	// Sample is the number of values to draw in all. With 0, Winnow chooses.
	Sample int
	// Gold, if there is any, judges the drawn values under the name GoldName.
	Gold     []accuracy.Gold
	GoldName string
	Matching accuracy.Matching
}

// Statement is all that is said of a batch's certificate.
type Statement struct {
	store.CertificateSummary
	Confidence float64 `json:"confidence"`
	// Population counts the values that the sample is drawn from, and Calibrated says that confidence ranks them.
	Population int64   `json:"population"`
	Calibrated bool    `json:"calibrated"`
	Judges     []Judge `json:"judges"`
	// Waiting counts the drawn values that need a verdict.
	Waiting int `json:"waiting"`
	// WithoutRecord counts the batch's documents that are rejected, cancelled or unfinished.
	WithoutRecord int64           `json:"documents_without_record"`
	Forecast      []certify.Reach `json:"forecast"`

	Result certify.Result `json:"-"`
	// Redrawn says that this call has replaced an earlier sample.
	Redrawn bool `json:"-"`
}

// Outdated is the state of a certificate whose batch has changed since its sample was drawn.
const Outdated = store.Outdated

// Certify draws a sample of a batch's values unless it has one, tests it for a target, and states the result.
func (p *Project) Certify(ctx context.Context, address Address, o CertifyOptions) (*Statement, error) {
	if o.Target = certify.Round(o.Target); o.Target <= 0 || o.Target > 1 {
		return nil, Invalidf("give the share of values that must be right, such as --target 95%%")
	} else if o.Sample < 0 || o.Sample > certify.MostVerdicts {
		return nil, Invalidf("--sample must be from 1 to %s", display.Number(certify.MostVerdicts))
	}
	batch, err := p.Batch(ctx, address)
	if err != nil {
		return nil, err
	} else if batch.Pending > 0 && batch.State == store.Active {
		return nil, fmt.Errorf("%s has %s in progress; certify it when they have ended, or pause it first",
			address, display.Count(batch.Pending, "document"))
	}
	redrawn, err := p.drawSample(ctx, batch, o)
	if err != nil {
		return nil, err
	}
	statement := &Statement{
		Confidence: 1 - certify.Risk, Redrawn: redrawn,
		WithoutRecord: batch.Rejected + batch.Cancelled + batch.Waiting + batch.Pending + batch.Queued,
	}
	return statement, p.ledger.Certify(ctx, batch.ID, func(c *store.Certifier) error { return statement.fill(ctx, c, o.Target) })
}

// drawSample puts in force a certificate for the target, and has the gold judge its draws.
func (p *Project) drawSample(ctx context.Context, batch BatchSummary, o CertifyOptions) (redrawn bool, err error) {
	var drawn []DrawnValue
	err = p.ledger.Certify(ctx, batch.ID, func(c *store.Certifier) error {
		var certificate store.Certificate
		if certificate, redrawn, err = chooseCertificate(ctx, c, o); errors.Is(err, ErrNotFound) {
			return nothingToDraw(batch)
		} else if err != nil {
			return err
		} else if certificate.Planned > certify.MostVerdicts {
			return Invalidf("that target takes about %s, and a sample has at most %s; choose a lower one",
				display.Count(certificate.Planned, "verdict"), display.Number(certify.MostVerdicts))
		}
		if err := c.PutInForce(ctx, certificate); err != nil {
			return err
		}
		drawn, err = c.Draws(ctx, certificate.Sample)
		return err
	})
	if err == nil {
		_, err = p.ledger.SaveLabels(ctx, o.labels(drawn))
	}
	return redrawn, err
}

func nothingToDraw(batch BatchSummary) error {
	if batch.Succeeded == 0 {
		return Invalidf("%s has no records to certify", AddressOf(batch))
	}
	return Invalidf("%s has no value to draw: each of its records served for calibrating, was corrected, was judged wrong or is empty. "+
		"A sample must come from other documents than the calibration, so calibrate on fewer", AddressOf(batch))
}

// chooseCertificate keeps the batch's sample for as long as its values and their ranks are the same.
func chooseCertificate(ctx context.Context, c *store.Certifier, o CertifyOptions) (_ store.Certificate, redrawn bool, _ error) {
	earlier, err := c.Certificates(ctx)
	if err != nil {
		return store.Certificate{}, false, err
	}
	if len(earlier) > 0 {
		// Counting first leaves the right figures in a certificate that is replaced.
		sample, err := recount(ctx, c)
		if err != nil {
			return store.Certificate{}, false, err
		}
		if redrawn, err = c.IsSampleStale(ctx, earlier[0]); err != nil {
			return store.Certificate{}, false, err
		} else if !redrawn {
			certificate, err := o.onSameSample(ctx, c, earlier, sample.Sampled)
			return certificate, false, err
		}
	}
	sample, population, err := c.NewSample(ctx)
	if err != nil {
		return store.Certificate{}, false, err
	}
	return o.newCertificate(sample, population, 0, 0), redrawn, nil
}

// onSameSample plans freely until the first verdict counts. From then on a target keeps its plan, and a new one gets less risk.
func (o CertifyOptions) onSameSample(ctx context.Context, c *store.Certifier, earlier []store.Certificate, sampled int) (store.Certificate, error) {
	current := earlier[0]
	if i := slices.IndexFunc(earlier, func(e store.Certificate) bool { return e.Plan.Target == o.Target }); i >= 0 {
		same := earlier[i]
		if o.Sample == 0 && o.Gold == nil {
			return same, nil
		} else if sampled > 0 {
			same.Planned = max(sampled, o.size(same.Plan.Population, same.Planned, same.Plan.Horizon))
			return same, nil
		}
	}
	if sampled == 0 {
		return o.newCertificate(current.Sample, current.Plan.Population, len(earlier)-1, 0), c.Discard(ctx, current)
	}
	return o.newCertificate(current.Sample, current.Plan.Population, len(earlier), sampled), nil
}

func (o CertifyOptions) newCertificate(sample int, population certify.Population, earlierTargets, sampled int) store.Certificate {
	planned := max(sampled, o.size(population, population.Suggest(o.Target, earlierTargets), 0))
	return store.Certificate{Sample: sample, Plan: population.Plan(o.Target, planned, earlierTargets), Planned: planned}
}

func (s *Statement) fill(ctx context.Context, c *store.Certifier, target float64) error {
	sample, err := recount(ctx, c)
	if err != nil {
		return err
	} else if sample == nil || sample.Target != target {
		return errors.New("another command has changed the batch's certificate meanwhile; run this one again")
	}
	plan := sample.certificate.Plan
	s.Result, s.Judges, s.Waiting = sample.Result, sample.Judges, len(sample.Waiting)
	s.Population, s.Calibrated, s.Forecast = plan.Values(), plan.Calibrated, plan.Forecast()
	s.CertificateSummary, err = c.Summary(ctx, sample.certificate)
	return err
}
