package worker

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/internal/content"
	"winnow/internal/source/convert"
	"winnow/internal/store"
)

// AdoptFiles gives each file of one batch the job that format version 1 stored for
// its text, if there is one. So an upgrade pays for no file again.
func AdoptFiles(ctx context.Context, ledger *store.Store, files []store.Submission, maxTextBytes int) error {
	found, err := ledger.TextJobs(ctx, files)
	if err != nil {
		return err
	}
	var adopting errgroup.Group
	adopting.SetLimit(runtime.GOMAXPROCS(0))
	for _, textJob := range found {
		adopting.Go(func() error { return adopt(ctx, ledger, textJob, files[textJob.Index], maxTextBytes) })
	}
	return adopting.Wait()
}

func adopt(ctx context.Context, ledger *store.Store, textJob store.TextJob, sub store.Submission, maxTextBytes int) error {
	loaded, err := ledger.Jobs(ctx, []int64{textJob.Job})
	if err != nil {
		return err
	}
	job, file := loaded[0], sub.File
	stored := content.Content{Text: job.Document.Text, Pictures: job.Document.Pictures}
	now, err := convert.Read(ctx, file.MediaType, file.Data, convert.Options{MaxTextBytes: maxTextBytes, SeesImages: stored.Pictures != nil})
	if err != nil && !convert.IsFilesFault(ctx, err) {
		return err
	}
	isRefused := err != nil
	isRedelivered := sub.Sequence == textJob.Sequence && sub.SubmittedAt.Truncate(time.Microsecond).Equal(textJob.SubmittedAt)
	isUntouched := textJob.IsSameID && !file.Modified.IsZero() && file.Modified.Before(textJob.SubmittedAt)
	switch likeness := content.Compare(stored, now); {
	case likeness == content.Same && !isRefused:
		return ledger.Adopt(ctx, job, sub, false)
	case isRedelivered,
		likeness == content.Reordered && file.MediaType == convert.PDF, // its text used to be in drawing order
		isUntouched && (likeness != content.Different || isRefused || textJob.IsPruned):
		return ledger.Adopt(ctx, job, sub, true)
	default:
		return nil
	}
}
