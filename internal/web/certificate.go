package web

import (
	"fmt"

	"winnow/internal/app"
	"winnow/internal/display"
)

// sampleView is how the judging for a certificate stands. It leaves out the number of wrong values, which a judge might try to keep down.
type sampleView struct {
	*app.Sample
	// Reached is worked out once, since that runs the test many times.
	Reached float64
}

func newSampleView(sample *app.Sample) *sampleView {
	if sample == nil {
		return nil
	}
	return &sampleView{Sample: sample, Reached: sample.Reached()}
}

func (v sampleView) ReachedText() string { return app.ExactPercent(v.Reached) }

func (v sampleView) TargetText() string { return app.ExactPercent(v.Target) }

func (v sampleView) Judged() string {
	return fmt.Sprintf("%s of %s judged", display.Number(v.Sampled+int(v.Ahead)), display.Count(max(v.Planned, v.Sampled), "drawn value"))
}
