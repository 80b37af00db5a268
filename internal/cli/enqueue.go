package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/local"
)

type enqueueFlags struct {
	input        inputFlags
	wait, dryRun bool
	show         int
}

func (a *invocation) enqueueCommand() *cobra.Command {
	var f enqueueFlags
	command := &cobra.Command{
		Use:   "enqueue TASK INPUT...",
		Short: "Publish documents for workers to take",
		Long: `Publish documents for workers to take. An input is a file, a folder, or - for standard input.
It needs only NATS, and no config. Documents that have already ended cost nothing.`,
		Example: `  enqueue products listings.csv --text-field title,description --dry-run
  enqueue invoices scans/ --wait`,
		Args: taskAndInputs,
		RunE: func(_ *cobra.Command, args []string) error { return a.enqueue(args[0], args[1:], f) },
	}
	f.input.addTo(command)
	command.Flags().BoolVar(&f.wait, "wait", false, "follow the documents until they have ended")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "send nothing, and show the first documents, counts by kind and estimated tokens")
	command.Flags().IntVar(&f.show, "show", 3, "with --dry-run, show the first `N` documents")
	return command
}

func (a *invocation) enqueue(task string, paths []string, f enqueueFlags) error {
	if f.dryRun && f.wait {
		return usagef("give --dry-run or --wait, not both")
	}
	address, err := a.address(task)
	if err != nil {
		return err
	}
	reader, err := a.openInputs(paths, f.input)
	if err != nil {
		return err
	}
	if f.dryRun {
		return a.dryRun(task, reader, f.show, int(f.input.maxText))
	}
	// Workers on another NATS cannot be using a local database.
	withLedger := f.wait && (a.databaseURL != "" || a.nats.URL == "")
	if err := a.connect(local.Need{NATS: true, Postgres: withLedger}); err != nil {
		return err
	}
	if err := a.queue.Check(a.stop); err != nil {
		return err
	}
	follower := app.Follower{Queue: a.queue, Ledger: a.ledger, Address: address, Flags: a.placeFlags()}
	if withLedger {
		if follower.Before, err = a.findBatch(address, true); err != nil {
			return err
		}
	}

	var read int64
	meter := a.newMeter(address.String())
	submitter := app.Submitter{Queue: a.queue, Address: address, NoCache: f.input.noCache, MaxTextBytes: int(f.input.maxText),
		Seen: func(jobs.Message, bool) error {
			read++
			meter.reading(read)
			return nil
		}}
	receipt, err := submitter.Submit(a.stop, a.abort, reader.Documents())
	a.console.Show("")
	a.reportReceipt(address, receipt)
	a.reportSkips(reader)
	if err != nil {
		return fmt.Errorf("%w. Run the same command again to send the rest: nothing is done twice", err)
	}
	if !a.queue.HasWorker(address) {
		a.sayf("warning: no running worker serves %s. The documents wait until one does: check the task's name, or start `winnow worker%s`.", address, a.placeFlags())
	}
	if !f.wait {
		return nil
	}

	follower.Count = func() app.Count { return app.Count{Total: receipt.Confirmed, Complete: true} }
	follower.Progress = meter.update
	if err := follower.Follow(a.stop, receipt); err != nil {
		return fmt.Errorf("stopped waiting, and the documents stay queued: %w", err)
	}
	a.console.Show("")
	a.sayf("They have all ended.")
	if withLedger {
		return a.printStatus(a.console, task, address.Batch)
	}
	return nil
}

func (a *invocation) reportReceipt(address jobs.Address, receipt app.Receipt) {
	a.sayf("Enqueued %s in %s.", display.Count(receipt.Confirmed, "document"), address)
	if receipt.Faulty > 0 {
		a.sayf("%s of them could not be read, and will be among the rejects with the cause.", display.Number(receipt.Faulty))
	}
	a.reportRepeats(receipt.Repeats)
}

func (a *invocation) reportRepeats(n int64) {
	if n > 0 {
		a.sayf("Left out %s with the id and text of an earlier one.", display.Count(n, "row"))
	}
}
