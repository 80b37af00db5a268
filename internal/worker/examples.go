package worker

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"winnow/internal/nearest"
	"winnow/internal/store"
	"winnow/internal/task"
)

const (
	// A pool is fresh for refreshSpacing times as long as its last refresh took. So a small
	// one has a correction at once, and a large one takes a small share of a worker's time.
	refreshSpacing = 10
	// maxStaleness bounds that time, since a refresh also takes long when the database is down.
	maxStaleness = 10 * time.Second
	// examplesPerRead is small, since each is read with its images.
	examplesPerRead = 200
)

// Examples is a task's pool, kept up to date with the records that people vouch for. It is safe for concurrent use.
type Examples struct {
	task string
	log  *slog.Logger

	poolMu sync.RWMutex
	pool   *nearest.Pool

	refreshMu  sync.Mutex
	freshUntil time.Time
	// seen holds the jobs that the pool has been offered.
	seen map[store.PoolJob]bool
}

// NewExamples takes over a pool, which may hold the examples of the task's file.
func NewExamples(taskName string, pool *nearest.Pool, log *slog.Logger) *Examples {
	return &Examples{task: taskName, pool: pool, log: log}
}

// Read brings the pool up to date, and lends it to a function that does not change it.
func (e *Examples) Read(ctx context.Context, ledger *store.Store, read func(*nearest.Pool)) error {
	if err := e.refresh(ctx, ledger); err != nil {
		return err
	}
	e.poolMu.RLock()
	defer e.poolMu.RUnlock()
	read(e.pool)
	return nil
}

func (e *Examples) refresh(ctx context.Context, ledger *store.Store) error {
	asked := time.Now()
	e.refreshMu.Lock()
	defer e.refreshMu.Unlock()
	if asked.Before(e.freshUntil) {
		return nil
	}
	began := time.Now()
	listed, err := ledger.PoolJobs(ctx, e.task)
	if err != nil {
		return err
	}
	took := time.Since(began)

	current, added, removed := changes(e.seen, listed)
	var examples []nearest.Example
	for jobs := range slices.Chunk(added, examplesPerRead) {
		more, err := ledger.PoolExamples(ctx, jobs)
		if err != nil {
			return err
		}
		examples = append(examples, more...)
	}
	e.update(removed, examples)
	e.seen, e.freshUntil = current, time.Now().Add(min(refreshSpacing*took, maxStaleness))
	return nil
}

// changes compares two lists of jobs. One whose record has changed is both removed and added.
func changes(before map[store.PoolJob]bool, listed []store.PoolJob) (current map[store.PoolJob]bool, added []int64, removed map[int64]bool) {
	current, removed = make(map[store.PoolJob]bool, len(listed)), map[int64]bool{}
	for _, job := range listed {
		if current[job] = true; !before[job] {
			added = append(added, job.Job)
		}
	}
	for job := range before {
		if !current[job] {
			removed[job.Job] = true
		}
	}
	return current, added, removed
}

func (e *Examples) update(removed map[int64]bool, added []nearest.Example) {
	e.poolMu.Lock()
	defer e.poolMu.Unlock()
	e.pool.Remove(removed)
	for _, example := range added {
		if err := e.pool.Add(example); err != nil {
			e.log.Debug("a person's record is not used as an example", "task", e.task, "job", example.Job)
		}
	}
}

// lookUpExamples chooses the job's examples.
func (j *job) lookUpExamples() error {
	var (
		selection *task.Selection
		panicked  error
	)
	err := j.batch.task.examples.Read(j.exec.stages.writing, j.exec.ledger, func(pool *nearest.Pool) {
		panicked = j.exec.compute.do(func() { selection = pool.Choose(j.task.Version, j.stored.Document) })
	})
	if err := cmp.Or(err, panicked); err != nil {
		return err
	}
	j.stored.Document.Examples, j.stored.UnsavedExamples = selection, selection
	return nil
}

// restoreExamples gives a job that is delivered again the examples that it had.
func (j *job) restoreExamples() (err error) {
	if keys, ok := j.history.SelectedExamples(); ok {
		j.stored.Document.Examples, err = j.exec.ledger.Selection(j.exec.stages.writing, keys)
	}
	return err
}
