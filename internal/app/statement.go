package app

import (
	"context"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store"
)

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
	// Redrawn says that [Project.Certify] has replaced an earlier sample.
	Redrawn bool `json:"-"`
}

// Outdated is the state of a certificate whose batch has changed too much for its sample to serve.
const Outdated = store.Outdated

// Statement describes a batch's certificate as it stands, and draws nothing.
func (p *Project) Statement(ctx context.Context, address Address) (*Statement, error) {
	batch, err := p.Batch(ctx, address)
	if err != nil {
		return nil, err
	}
	s := &Statement{Confidence: 1 - certify.Risk, WithoutRecord: batch.Rejected + batch.Cancelled + batch.Waiting + batch.Pending + batch.Queued}
	err = p.ledger.Certify(ctx, batch.ID, func(c *store.Certifier) error {
		sample, err := recount(ctx, c)
		if err != nil {
			return err
		} else if sample == nil {
			return notFoundf("%s has no certificate; start one with --target", address)
		}
		plan := sample.certificate.Plan
		s.Result, s.Judges, s.Waiting = sample.Result, sample.Judges, len(sample.Waiting)
		s.Population, s.Calibrated, s.Forecast = plan.Values(), plan.Calibrated, plan.Forecast(sample.Sampled > 0)
		s.CertificateSummary, err = c.Summary(ctx, sample.certificate)
		return err
	})
	return s, err
}
