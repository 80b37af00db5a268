package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	pollEvery = 25 * time.Millisecond
	// patience is how long a benchmark may go without progress.
	patience = 2 * time.Minute
)

// Space is a namespace with a config. Its name is also that of its SQL schema.
type Space struct {
	Name    string
	rig     *Rig
	config  string
	workers []*Process
}

// Space sets up a namespace, with its stream and its tables.
func (r *Rig) Space(ctx context.Context, name string, setup Setup) (*Space, error) {
	config, err := r.WriteConfig(setup)
	if err != nil {
		return nil, err
	}
	s := &Space{Name: name, rig: r, config: config}
	_, err = r.Run(ctx, s.Command("status"))
	return s, err
}

// Command is a winnow command in the namespace. One that works on documents
// inherits the environment, but for what says where the services are.
func (s *Space) Command(args ...string) Command {
	var env []string
	if args[0] == "worker" || args[0] == "run" {
		env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WINNOW_NATS_") })
		env = append(env, s.rig.workerEnv...)
	}
	return Command{
		Path: s.rig.winnow,
		Args: slices.Concat(args, []string{"--config", s.config, "--namespace", s.Name}),
		Env:  append(env, "WINNOW_NATS_URL="+s.rig.Services.NATSURL, "WINNOW_DATABASE_URL="+s.rig.Services.DatabaseURL),
	}
}

// Stream is the name of the namespace's stream.
func (s *Space) Stream() string { return strings.ToUpper(s.Name) }

// Subject is where the task's documents are published.
func (s *Space) Subject() string { return s.Name + ".jobs." + Task }

// Enqueue runs `winnow enqueue`.
func (s *Space) Enqueue(ctx context.Context, input Input) (Usage, error) {
	return s.rig.Run(ctx, s.Command("enqueue", Task, input.Path))
}

// StartWorker adds a worker.
func (s *Space) StartWorker(ctx context.Context) (*Process, error) {
	worker, err := s.rig.Start(ctx, s.Command("worker"))
	if err == nil {
		s.workers = append(s.workers, worker)
	}
	return worker, err
}

// Await polls a count until it reaches a goal. It gives up when a worker has
// exited, or when the count has stood still for long.
func (s *Space) Await(ctx context.Context, goal int64, count func() (int64, error)) error {
	last, moved := int64(0), time.Now()
	for tick := time.Tick(pollEvery); ; {
		switch n, err := count(); {
		case err != nil || n >= goal:
			return err
		case n != last:
			last, moved = n, time.Now()
		case time.Since(moved) > patience:
			return fmt.Errorf("%s has stood at %d of %d for %s", s.Name, n, goal, patience)
		}
		if err := s.CheckWorkers(); err != nil {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// CheckWorkers reports a worker that has exited.
func (s *Space) CheckWorkers() error {
	for _, worker := range s.workers {
		if worker.Exited() {
			return errors.Join(errors.New("a worker has exited"), worker.err)
		}
	}
	return nil
}

// AwaitOutcomes returns when n documents have ended, with the time at which it saw that.
func (s *Space) AwaitOutcomes(ctx context.Context, n int) (time.Time, error) {
	err := s.Await(ctx, int64(n), func() (ended int64, err error) {
		err = s.rig.DB.QueryRow(ctx, `SELECT coalesce(sum(succeeded + rejected), 0) FROM `+s.Name+`.batches`).Scan(&ended)
		return ended, err
	})
	return time.Now(), err
}

// AwaitAnnounced returns when n results are in their stream, with the time at which it saw that. More than n is an error.
func (s *Space) AwaitAnnounced(ctx context.Context, n int) (time.Time, error) {
	err := s.Await(ctx, int64(n), func() (int64, error) {
		stream, err := s.rig.JS.Stream(ctx, s.resultStream())
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		announced := int64(stream.CachedInfo().State.LastSeq)
		if announced > int64(n) {
			return 0, fmt.Errorf("%d documents gave %d announced results", n, announced)
		}
		return announced, nil
	})
	return time.Now(), err
}

func (s *Space) resultStream() string { return s.Stream() + "+RESULTS" }

// FirstCall is when the ledger's first call began.
func (s *Space) FirstCall(ctx context.Context) (first time.Time, err error) {
	err = s.rig.DB.QueryRow(ctx, `SELECT min(started_at) FROM `+s.Name+`.attempts`).Scan(&first)
	return first, err
}

// CheckResults fails unless there are exactly n results, each with a call in the ledger.
func (s *Space) CheckResults(ctx context.Context, n int) error {
	var results, accepted int
	err := s.rig.DB.QueryRow(ctx, `SELECT (SELECT count(*) FROM `+s.Name+`.results),
		(SELECT count(*) FROM `+s.Name+`.attempts WHERE outcome = 'accepted')`).Scan(&results, &accepted)
	if err == nil && (results != n || accepted != n) {
		return fmt.Errorf("%d documents gave %d results from %d accepted calls", n, results, accepted)
	}
	return err
}

// Redeliveries counts the deliveries beyond one for each message.
func (s *Space) Redeliveries(ctx context.Context) (int, error) {
	stream, err := s.rig.JS.Stream(ctx, s.Stream())
	if err != nil {
		return 0, err
	}
	extra := -int(stream.CachedInfo().State.LastSeq)
	consumers := stream.ListConsumers(ctx)
	for info := range consumers.Info() {
		extra += int(info.Delivered.Consumer)
	}
	return extra, consumers.Err()
}

// Remove stops the workers and deletes the namespace, so that no vacuum of it
// runs during a later measurement.
func (s *Space) Remove(ctx context.Context) error {
	var errs []error
	for _, worker := range s.workers {
		worker.stop()
	}
	for _, worker := range s.workers {
		_, err := worker.Wait()
		errs = append(errs, err)
	}
	for _, stream := range []string{s.Stream(), s.resultStream()} {
		if err := s.rig.JS.DeleteStream(ctx, stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
			errs = append(errs, err)
		}
	}
	_, err := s.rig.DB.Exec(ctx, fmt.Sprintf("DROP SCHEMA IF EXISTS %s, %[1]s_private, %[1]s_records CASCADE", s.Name))
	return errors.Join(append(errs, err)...)
}
