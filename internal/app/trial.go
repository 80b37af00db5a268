package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/display"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/stats"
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
	textBytes, images int
	place             int
	rank              string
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
	if r.Reader.HasBucket() {
		r.Reader.Sample(r.TrialSize)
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
		slices.SortFunc(t.sample, func(a, b sampled) int { return cmp.Compare(a.rank, b.rank) })
		t.sample = slices.Delete(t.sample, min(n, len(t.sample)), len(t.sample))
	}
	for doc, err := range convertAhead(ctx, oneByOne(inChunks(ctx, input)), undrawn) {
		if err != nil {
			return nil, err
		}
		if !doc.Repeat {
			one := sampled{Document: doc.Document, place: t.population.Count, rank: source.Rank(doc.ID)}
			one.textBytes, one.images = doc.shown(options)
			if !doc.PassedOver {
				t.sample = append(t.sample, one)
			}
			t.population.Count++
			t.population.Size += one.size()
		}
		if len(t.sample)/2 > n {
			trim()
		}
	}
	trim()
	slices.SortFunc(t.sample, func(a, b sampled) int { return cmp.Compare(a.place, b.place) })
	return t, nil
}

// size is what the cost of a document is taken to grow with. It must be known of those that are not downloaded too.
func (s sampled) size() float64 {
	return float64(cmp.Or(s.ListedBytes, int64(s.textBytes+s.images*imageBytes)))
}

// shown measures what a model is shown of a document.
func (c converted) shown(options convert.Options) (textBytes, images int) {
	images = len(c.content.Pictures)
	switch {
	case c.fault != nil:
		return 0, 0
	case !options.Draws():
		images = 0
	case options.Pages == content.ImagePages && c.MediaType == convert.PDF:
		images = strings.Count(c.content.Text, "\f") + 1
	}
	return len(c.content.Text), images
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
