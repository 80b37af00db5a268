package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/jobs"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/telemetry"
	"winnow/internal/worker"
)

const (
	defaultAckWait = 30 * time.Second
	minAckWait     = time.Second
	defaultMaxHeld = 512 << 20
)

// workerFlags are the settings of any command that works on jobs.
type workerFlags struct {
	ackWait time.Duration
	maxHeld byteSize
	listen  string
}

func (f *workerFlags) addTo(command *cobra.Command) {
	f.maxHeld = defaultMaxHeld
	command.Flags().DurationVar(&f.ackWait, "ack-wait", defaultAckWait, "how soon the jobs of a worker that has died move to another")
	command.Flags().Var(&f.maxHeld, "max-held-size", "the most document text to hold at once")
	command.Flags().StringVar(&f.listen, "listen", "", "serve /healthz, /readyz and /metrics at this `address`; a bare port is on loopback")
}

func (a *invocation) workerOptions(f workerFlags, maxText byteSize) (worker.Options, error) {
	if f.ackWait < minAckWait {
		return worker.Options{}, usagef("--ack-wait must be at least %s", minAckWait)
	}
	watcher, err := telemetry.Start(a.stop, telemetry.Options{
		Listen: f.listen, Trace: telemetry.WantsTraces(os.Getenv), Version: programVersion(), Log: a.log,
	})
	if err != nil {
		return worker.Options{}, usage(err)
	}
	a.closers = append(a.closers, func() {
		if err := watcher.Close(); err != nil {
			a.log.Warn("the last traces were not sent", "error", err)
		}
	})
	return worker.Options{
		Config: a.config, AckWait: f.ackWait, MaxTextBytes: int(maxText), MaxHeldBytes: int64(f.maxHeld), Log: a.log, Telemetry: watcher,
		Flags: a.placeFlags(),
	}, nil
}

func (a *invocation) workerCommand() *cobra.Command {
	var flags workerFlags
	maxText := byteSize(source.DefaultMaxTextBytes)
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on every batch of the config's tasks, until stopped",
		Long: `Work on every batch of the config's tasks, until stopped.
The first SIGTERM or Ctrl-C lets the calls in flight finish; a second abandons them.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.work(flags, maxText) },
	}
	flags.addTo(command)
	command.Flags().Var(&maxText, "max-text-size", "the longest text of one document")
	return command
}

func (a *invocation) work(flags workerFlags, maxText byteSize) error {
	if err := a.loadConfig(); err != nil {
		return err
	}
	options, err := a.workerOptions(flags, maxText)
	if err = errors.Join(err, a.requireKeys(slices.Collect(maps.Values(a.config.Tasks))...)); err != nil {
		return err
	}
	if a.batch != "" {
		return usagef("a worker takes every batch; to work on one, use `winnow run`")
	}
	if err := a.connectBoth(); err != nil {
		return err
	}

	watching, stopWatching := context.WithCancel(a.stop)
	var watcher sync.WaitGroup
	watcher.Go(func() { a.watchBatches(watching) })
	defer watcher.Wait()
	defer stopWatching()
	defer a.announceStop()()

	a.log.Info("the worker is starting", "tasks", slices.Sorted(maps.Keys(a.config.Tasks)))
	if err := worker.New(a.queue, a.ledger, options).Run(a.stop, a.abort); err != nil {
		return err
	}
	a.log.Info("the worker has stopped; what is left stays queued for the next")
	return nil
}

// watchBatches shows what all workers have done to the config's tasks since it began.
func (a *invocation) watchBatches(ctx context.Context) {
	meter := a.newMeter("")
	var before map[store.BatchID]report.BatchSummary
	for {
		began := time.Now()
		if batches, err := a.ledger.Reports.Batches(ctx, "", ""); err == nil {
			batches = slices.DeleteFunc(batches, func(b report.BatchSummary) bool { return a.config.Tasks[b.Task].Name == "" })
			if before == nil {
				before = map[store.BatchID]report.BatchSummary{}
				for _, b := range batches {
					before[b.ID] = b
				}
			}
			if backlog, err := a.queue.Backlog(ctx); err == nil { // the ledger's count lags behind
				for i, b := range batches {
					batches[i].SeeMessages(backlog[jobs.Address{Task: b.Task, Batch: b.Batch}])
				}
			}
			meter.update(sumProgress(before, batches, a.placeFlags()))
		}
		select {
		case <-time.After(max(time.Second, 20*time.Since(began))): // thousands of batches take a while to add up
		case <-ctx.Done():
			return
		}
	}
}

func sumProgress(before map[store.BatchID]report.BatchSummary, batches []report.BatchSummary, flags string) app.Progress {
	sum := app.Progress{Count: app.Count{Complete: true}, Spent: cost.Dollars(decimal.Zero)}
	parked := 0
	for _, b := range batches {
		p := app.Since(before[b.ID], b)
		sum.Total += p.Done + b.Queued + b.Open
		sum.Done, sum.Rejected, sum.Spent = sum.Done+p.Done, sum.Rejected+p.Rejected, sum.Spent.Add(p.Spent)
		if b.Queued+b.Open == 0 || b.State == store.Cancelled {
			continue
		}
		if note := app.Explain(b, app.Circumstances{Flags: flags}).Note(); note != "" {
			sum.Parked = b.Task + "/" + b.Batch + ": " + note
			parked++
		}
	}
	if parked > 1 {
		sum.Parked += fmt.Sprintf(" (`winnow status%s` explains all %d batches that wait)", flags, parked)
	}
	return sum
}
