package app

import (
	"context"
	"slices"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store"
)

// chooseCertificate keeps the batch's sample, unless a new one is asked for, or the batch has changed and nothing is lost by it.
func chooseCertificate(ctx context.Context, c *store.Certifier, o CertifyOptions) (_ store.Certificate, redrawn bool, _ error) {
	sample, err := recount(ctx, c)
	if redrawn = sample != nil && o.Redraw; err == nil && sample != nil && !redrawn && o.canReplace(sample) {
		redrawn, err = c.IsSampleStale(ctx)
	}
	if err != nil {
		return store.Certificate{}, false, err
	} else if sample != nil && !redrawn {
		certificate, err := o.onSameSample(ctx, c, sample)
		return certificate, false, err
	}
	id, population, err := c.NewSample(ctx)
	if err != nil {
		return store.Certificate{}, false, err
	}
	certificate, err := o.newCertificate(ctx, c, id, population, 0, 0)
	return certificate, redrawn, err
}

// canReplace reports whether a sample has no verdicts but those that the gold can give again.
func (o CertifyOptions) canReplace(sample *Sample) bool {
	return !sample.byPeople && (sample.Sampled == 0 || o.Gold != nil)
}

// onSameSample plans freely until the first verdict counts. From then on a target keeps its plan, and a new one gets less risk.
func (o CertifyOptions) onSameSample(ctx context.Context, c *store.Certifier, sample *Sample) (store.Certificate, error) {
	earlier, err := c.Certificates(ctx)
	if err != nil {
		return store.Certificate{}, err
	}
	current, population := sample.certificate, sample.certificate.Plan.Population
	if sample.Sampled == 0 {
		// A size that the user chose for this target stays.
		if o.Sample == 0 && o.Target == sample.Target && (o.Gold == nil || current.Planned != population.Suggest(o.Target, 0)) {
			return current, nil
		}
		if err := c.Discard(ctx, current); err != nil {
			return store.Certificate{}, err
		}
		return o.newCertificate(ctx, c, current.Sample, population, len(earlier)-1, 0)
	}
	i := slices.IndexFunc(earlier, func(e store.Certificate) bool { return e.Plan.Target == o.Target })
	if i < 0 {
		return o.newCertificate(ctx, c, current.Sample, population, len(earlier), sample.Sampled)
	}
	if o.Sample > 0 {
		earlier[i].Planned = population.AtMost(o.Sample)
	}
	earlier[i].Planned = max(earlier[i].Planned, sample.Sampled)
	return earlier[i], nil
}

func (o CertifyOptions) newCertificate(
	ctx context.Context, c *store.Certifier, sample int, population certify.Population, earlierTargets, sampled int,
) (store.Certificate, error) {
	size := o.Sample
	if size == 0 {
		size = population.Suggest(o.Target, earlierTargets)
		if covers, err := o.goldCovers(ctx, c, sample); err != nil {
			return store.Certificate{}, err
		} else if covers {
			size = certify.SuggestForGold(size)
		}
	}
	size = max(population.AtMost(size), sampled)
	return store.Certificate{Sample: sample, Plan: population.Plan(o.Target, size, earlierTargets), Planned: size}, nil
}

// goldCovers reports whether the gold can judge any value that may be drawn, so that none is left to people.
func (o CertifyOptions) goldCovers(ctx context.Context, c *store.Certifier, sample int) (bool, error) {
	if o.Gold == nil {
		return false, nil
	}
	ids := make([]string, len(o.Gold.Records))
	for i, g := range o.Gold.Records {
		ids[i] = g.ID
	}
	return c.DrawsOnlyFrom(ctx, sample, ids)
}
