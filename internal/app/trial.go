package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/config"
	"winnow/internal/content"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/stats"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// trial is a random sample of an input, and what has come of it.
type trial struct {
	population stats.Population
	sample     []sampled
	outcomes   []Outcome
}

// sampled is a document of a trial, with its place in the input and the hash by which it is chosen.
type sampled struct {
	source.Document
	size  float64
	place int
	rank  [sha256.Size]byte
}

// drawTrial narrows an input to the run's sample.
func (r *Run) drawTrial(ctx context.Context, input Input) (Input, error) {
	backlog, err := r.queue.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	// An interrupted trial leaves no more than its sample, once for each try.
	const tries = 3
	if queued := backlog[r.address]; queued > int64(tries*r.TrialSize) {
		return nil, Invalidf("%s already has %s queued, and a trial would work on them too. Finish or cancel them, or give another --batch",
			r.address, display.Count(queued, "document"))
	}
	if r.trial, err = draw(ctx, input, r.TrialSize, worker.ConvertOptions(r.task.Task, r.worker.MaxTextBytes)); err != nil {
		return nil, err
	}
	return r.trial.documents(), nil
}

// draw reads a whole input and keeps the n documents whose ids hash lowest. So
// the sample is the same each time, and a larger one contains a smaller.
func draw(ctx context.Context, input Input, n int, options convert.Options) (*trial, error) {
	undrawn := options
	undrawn.SeesImages = false // counting the pictures is enough
	t := &trial{}
	trim := func() {
		slices.SortFunc(t.sample, func(a, b sampled) int { return bytes.Compare(a.rank[:], b.rank[:]) })
		t.sample = slices.Delete(t.sample, min(n, len(t.sample)), len(t.sample))
	}
	for doc, err := range convertAhead(ctx, oneByOne(inChunks(ctx, input)), undrawn) {
		if err != nil {
			return nil, err
		}
		if !doc.Repeat {
			size := doc.size(options)
			t.sample = append(t.sample, sampled{doc.Document, size, t.population.Count, sha256.Sum256([]byte(doc.ID))})
			t.population.Count++
			t.population.Size += size
		}
		if len(t.sample)/2 > n {
			trim()
		}
	}
	trim()
	slices.SortFunc(t.sample, func(a, b sampled) int { return cmp.Compare(a.place, b.place) })
	return t, nil
}

// size is what the cost of a document is taken to grow with.
func (c converted) size(options convert.Options) float64 {
	images := len(c.content.Pictures)
	switch {
	case c.fault != nil:
		return 0
	case !options.Draws():
		images = 0
	case options.Pages == content.ImagePages && c.MediaType == convert.PDF:
		images = strings.Count(c.content.Text, "\f") + 1
	}
	return float64(len(c.content.Text) + images*imageBytes)
}

// documents yields the sample in input order.
func (t *trial) documents() Input {
	return func(yield func(source.Document, error) bool) {
		for _, d := range t.sample {
			if !yield(d.Document, nil) {
				return
			}
		}
	}
}

// Forecast is what a whole input is likely to take, its sample included.
type Forecast struct {
	Sampled, Documents int
	// Cost is in US dollars, and nil when a model that was used has no price.
	Cost *stats.Range
	// Seconds is the time for one worker, held back by Bottleneck.
	Seconds    stats.Range
	Bottleneck string
	RejectRate stats.Range
	// Budget is the task's, if it has one.
	Budget decimal.NullDecimal
}

// Forecast extends the outcomes of a trial that has finished to the whole input.
func (r *Run) Forecast(ctx context.Context) (Forecast, error) {
	t := r.trial
	jobs, sizes := make([]int64, len(t.sample)), make([]float64, len(t.sample))
	indexOf, rejects := map[int64]int{}, 0
	for i, d := range t.sample {
		o := t.outcomes[i]
		jobs[i], sizes[i], indexOf[o.Job] = o.Job, d.size, i
		if o.Status == extract.Rejected {
			rejects++
		}
	}
	usage, err := r.ledger.Reports.Usage(ctx, jobs)
	if err != nil {
		return Forecast{}, err
	}
	total := func(of func(report.Usage) float64) stats.Range {
		values := make([]float64, len(sizes))
		for _, u := range usage {
			values[indexOf[u.Job]] += of(u)
		}
		return t.population.Total(sizes, values)
	}

	f := Forecast{Sampled: len(t.sample), Documents: t.population.Count, RejectRate: stats.Share(rejects, len(t.sample)), Budget: r.task.Budget}
	if !slices.ContainsFunc(usage, func(u report.Usage) bool { return !u.Cost.Valid }) {
		f.Cost = new(total(func(u report.Usage) float64 { return u.Cost.Decimal.InexactFloat64() }))
	}
	for _, limit := range limitsOf(r.worker.Config) {
		seconds := total(limit.seconds)
		if seconds.Likely > f.Seconds.Likely {
			f.Bottleneck = limit.name
		}
		f.Seconds = f.Seconds.Max(seconds)
	}
	return f, nil
}

// limit is a setting that bounds a batch's pace.
type limit struct {
	name string
	// seconds is how much of the limit's time some usage takes up.
	seconds func(report.Usage) float64
}

func limitsOf(cfg *config.Config) []limit {
	var limits []limit
	for name, model := range cfg.Models {
		add := func(setting string, perSecond float64, amount func(report.Usage) float64) {
			if perSecond > 0 {
				limits = append(limits, limit{"models." + name + "." + setting, func(u report.Usage) float64 {
					if u.Model != name {
						return 0
					}
					return amount(u) / perSecond
				}})
			}
		}
		minute := time.Minute.Seconds()
		add("rpm", float64(model.Gate.RPM)/minute, func(u report.Usage) float64 { return float64(u.Calls) })
		add("tpm", float64(model.Gate.TPM)/minute, func(u report.Usage) float64 { return float64(u.InputTokens + u.OutputTokens) })
		add("concurrency", float64(model.Gate.Concurrency), func(u report.Usage) float64 { return float64(u.DurationMS) / 1000 })
	}
	return limits
}
