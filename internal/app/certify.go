package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"winnow/internal/accuracy/certify"
	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/store"
)

// CertifyOptions say what to certify, and who judges.
type CertifyOptions struct {
	// Target is the share of the accepted values that must be right.
	Target float64
	// Sample is the number of values to draw in all. With 0, Winnow chooses.
	Sample int
	// Redraw replaces the batch's sample, even if it could still serve.
	Redraw bool
	// Gold judges the drawn values. It is nil if people must.
	Gold *GoldFile
}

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
	if err := p.ScoreBatch(ctx, batch); err != nil {
		return nil, err
	}
	if o.Gold, err = p.goldFor(ctx, batch, o.Gold); err != nil {
		return nil, err
	}
	s, err := p.testSample(ctx, batch, o)
	if err == nil && (s.State == Outdated || s.State == certify.Failed && s.Recalibrated) {
		o.Redraw = true
		return p.testSample(ctx, batch, o)
	}
	return s, err
}

func (p *Project) testSample(ctx context.Context, batch BatchSummary, o CertifyOptions) (*Statement, error) {
	redrawn, err := p.drawSample(ctx, batch, o)
	if err != nil {
		return nil, err
	}
	statement, err := p.Statement(ctx, AddressOf(batch))
	if err != nil {
		return nil, err
	} else if statement.Target != o.Target {
		return nil, errors.New("another command has changed the batch's target meanwhile; run this one again")
	}
	statement.Redrawn = redrawn
	return statement, nil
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
	if err == nil && o.Gold != nil {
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

// labels has the gold judge the drawn values that no person has judged. A line that only repeats an
// approved record judges nothing: it may be that approval, exported as gold.
func (o CertifyOptions) labels(drawn []DrawnValue) (labels []store.Label) {
	gold := map[string]json.RawMessage{}
	for _, g := range o.Gold.Records {
		gold[g.ID] = g.Record
	}
	for _, d := range drawn {
		if record, ok := gold[d.ID]; ok && d.Record != nil && (d.Right == nil || d.FromGold) {
			right := o.Gold.Matching.Judge(record, d.Record)[d.Path]
			if d.Correction != nil {
				d.Record = d.Correction
			}
			if d.IsApproved && jsonvalue.Equal(record, d.Record) {
				continue
			}
			labels = append(labels, store.Label{Job: d.Job, Record: d.Record, Path: d.CurrentPath, Right: right, By: o.Gold.Name, FromGold: true})
		}
	}
	return labels
}
