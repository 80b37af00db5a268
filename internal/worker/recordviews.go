package worker

import (
	"context"
	"time"
)

const recordViewsEvery = 15 * time.Second

// updateRecordViews keeps the typed views of a standing worker's tasks up to date. A command
// that has its own worker updates them as it starts and ends, so that one only tries again after a failure.
func (w *Worker) updateRecordViews(ctx context.Context) {
	for name := range w.tasks {
		if w.options.Only == nil || w.ledger.RecordViewsAreBehind(name) {
			w.ledger.UpdateRecordViews(ctx, name)
		}
	}
}

func (w *Worker) followRecordViews(ctx context.Context) {
	for sleep(ctx, recordViewsEvery, nil) {
		w.updateRecordViews(ctx)
	}
}
