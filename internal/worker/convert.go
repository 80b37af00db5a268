package worker

import (
	"errors"
	"slices"

	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/task"
)

// ConvertOptions says how a task's files are shown.
func ConvertOptions(t task.Task, maxTextBytes int) convert.Options {
	return convert.Options{
		MaxTextBytes: maxTextBytes, Pages: t.Version.Pages, Split: t.Version.Split != task.Split{},
		SeesImages: slices.ContainsFunc(t.Policy.Models, func(m task.Model) bool { return m.SeesImages }),
	}
}

// convertOptions never refuses a file that has been converted before for its length, since
// a replay does not know under which limit that was. A better converter may write more.
func (j *job) convertOptions() convert.Options {
	return ConvertOptions(j.task, max(j.exec.maxTextBytes, 2*len(j.stored.Document.Text)))
}

// convert turns the job's file into its document, or returns the end of a job that cannot go on.
func (j *job) convert() (*extract.End, error) {
	ledger, fetching, writing := j.exec.ledger, j.exec.stages.fetching, j.exec.stages.writing
	level, reject := extract.QuarantineOfConversion(j.stored.Crashes)
	if reject != nil {
		return reject, ledger.AbandonConversion(writing, j.stored)
	}
	// A file that only waits is not loaded, and is not suspected of a crash.
	if err := j.exec.converters.Acquire(fetching, 1); err != nil {
		return nil, err
	}
	defer j.exec.converters.Release(1)
	leave, err := j.exec.quarantine.enter(fetching, level)
	if err != nil {
		return nil, err
	}
	defer leave()
	if j.batch.state() == extract.BatchCancelled {
		return &extract.End{Status: extract.Cancelled}, nil
	}

	file, err := ledger.BeginConversion(writing, j.stored)
	if err != nil {
		return nil, err
	}
	options := j.convertOptions()
	converted, err := convert.Read(fetching, file.MediaType, file.Data, options)
	if err == nil {
		return nil, ledger.SaveConversion(writing, j.stored, converted, options.Draws())
	}
	if convert.IsFilesFault(fetching, err) {
		reject, err = rejectFault(new(jobs.Fault(source.FaultOf(j.stored.Document.ID, err)))), nil
	}
	return reject, errors.Join(err, ledger.AbandonConversion(writing, j.stored))
}
