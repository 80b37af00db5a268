package worker

import (
	"context"
	"maps"
	"slices"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/store/report"
)

// CalibrationDelay is how soon a running worker scores records with a new calibration.
const CalibrationDelay = 2 * beatEvery

// calibrations holds a task's latest calibration for each scope. It is replaced whole, and never changed.
type calibrations map[report.Scope]calibration

type calibration struct {
	id    int32
	model *confidence.Model
}

// loadCalibrations gives each task the calibrations that it does not have yet.
func (w *Worker) loadCalibrations(ctx context.Context) error {
	latest, err := w.ledger.Reports.Calibrations(ctx, slices.Collect(maps.Keys(w.tasks))...)
	if err != nil {
		return err
	}
	for _, c := range latest {
		held, updated := &w.tasks[c.Task].calibrations, calibrations{}
		if known := held.Load(); known != nil {
			maps.Copy(updated, *known)
		}
		if updated[c.Scope].id == c.ID {
			continue
		}
		model, err := w.ledger.Reports.ConfidenceModel(ctx, c.ID)
		if err != nil {
			return err
		}
		updated[c.Scope] = calibration{c.ID, model}
		held.Store(&updated)
	}
	return nil
}

// followCalibrations loads them when the mark that comes with a heartbeat has changed.
func (w *Worker) followCalibrations(ctx context.Context, marks <-chan int64) {
	for loaded := int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case mark := <-marks:
			if mark == loaded {
				continue
			}
			if err := w.loadCalibrations(ctx); err == nil {
				loaded = mark
			} else if ctx.Err() == nil {
				w.options.Log.Debug("looking for calibrations failed", "error", err)
			}
		}
	}
}
