package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"winnow/internal/content"
	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/store"
	"winnow/internal/task"
)

// ConvertOptions says how a task's files are shown.
func ConvertOptions(t task.Task, maxTextBytes int) convert.Options {
	return convert.Options{
		MaxTextBytes: maxTextBytes, Pages: t.Version.Pages, Split: t.Version.Split != task.Split{},
		SeesImages: slices.ContainsFunc(t.Policy.Models, func(m task.Model) bool { return m.SeesImages }),
	}
}

// convert turns the job's file into its document, or returns the reject of a file that cannot be read.
func (j *job) convert() (*extract.End, error) {
	ledger, writing := j.exec.ledger, j.exec.stages.writing
	file, crashes, err := ledger.BeginConversion(writing, j.stored)
	if err != nil {
		return nil, err
	}
	converted, reject, err := j.convertInQuarantine(file, crashes)
	if reject != nil || err != nil {
		return reject, errors.Join(err, ledger.AbandonConversion(writing, j.stored))
	}
	return nil, ledger.SaveConversion(writing, j.stored, converted)
}

func (j *job) convertInQuarantine(file store.File, crashes int) (converted content.Content, reject *extract.End, err error) {
	ctx := j.exec.stages.fetching
	level, reject := extract.QuarantineOfConversion(crashes)
	if reject != nil {
		return converted, reject, nil
	}
	leave, err := j.exec.quarantine.enter(ctx, level)
	if err != nil {
		return converted, nil, err
	}
	defer leave()
	converted, err = convert.Read(ctx, file.MediaType, file.Data, ConvertOptions(j.task, j.exec.maxTextBytes))
	if convert.IsFilesFault(ctx, err) {
		return converted, rejectUnread(new(jobs.Fault(source.FaultOf(j.stored.Document.ID, err)))), nil
	}
	return converted, nil, err
}

// AdoptFile gives a file the job that the batch has under its id, if that job came as this file's
// text. So a file that an earlier release has converted is not paid for again. sub needs only its batch, id, digest and file.
func AdoptFile(ctx context.Context, ledger *store.Store, sub store.Submission, modified time.Time, maxTextBytes int) (adopted bool, err error) {
	job, err := ledger.TextJob(ctx, sub.Batch, sub.Document.ID)
	if job == nil {
		return false, err
	}
	// A file that is now refused has no text, and so is not equivalent.
	now, err := convert.Read(ctx, sub.File.MediaType, sub.File.Data, convert.Options{MaxTextBytes: maxTextBytes, SeesImages: job.Pictures != nil})
	if err != nil && !convert.IsFilesFault(ctx, err) {
		return false, err
	}
	equivalent := err == nil && now.NotShown() == nil && content.Equivalent(content.Content{Text: job.Text, Pictures: job.Pictures}, now)
	untouched := !modified.IsZero() && modified.Before(job.SubmittedAt) && content.MayBeOneFile(job.Text, now.Text)
	if !equivalent && !untouched {
		return false, nil
	}
	return true, ledger.Adopt(ctx, job.Job, sub, !equivalent)
}
