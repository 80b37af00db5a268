package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

type enqueueFlags struct {
	input        inputFlags
	wait, dryRun bool
	show         int
}

func (inv *invocation) enqueueCommand() *cobra.Command {
	var f enqueueFlags
	command := &cobra.Command{
		Use:   "enqueue TASK INPUT...",
		Short: "Publish documents for workers to take",
		Long: `Publish documents for workers to take. An input is a file, a folder, s3://BUCKET/PREFIX, or - for standard input.
In place of inputs, --query reads rows from your own Postgres.
It needs only NATS, and no config. Documents that have already ended cost nothing.`,
		Example: `  enqueue products listings.csv --text-field title,description --dry-run
  enqueue invoices scans/ --wait`,
		Args: taskAndInputs,
		RunE: func(_ *cobra.Command, args []string) error { return inv.enqueue(args[0], args[1:], f) },
	}
	inv.addInputFlags(command, &f.input)
	command.Flags().BoolVar(&f.wait, "wait", false, "follow the documents until they have ended")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "send nothing, and show the first documents, counts by kind and estimated tokens")
	command.Flags().IntVar(&f.show, "show", 3, "with --dry-run, show the first `N` documents")
	return command
}

func (inv *invocation) enqueue(task string, paths []string, f enqueueFlags) error {
	if f.dryRun && f.wait {
		return app.Invalidf("give --dry-run or --wait, not both")
	}
	address := inv.address(task)
	if err := address.Validate(); err != nil {
		return app.Invalid(err)
	}
	reader, err := inv.openInputs(paths, f.input, nil)
	if err != nil {
		return err
	}
	defer reader.Close()
	if f.dryRun {
		return inv.dryRun(task, reader, f.show)
	}
	submission, err := inv.project.NewSubmission(inv.stop, address, reader, f.wait)
	if err != nil {
		return err
	}

	meter := inv.newMeter(address.String())
	submission.NoCache, submission.Read = f.input.noCache, meter.reading
	receipt, err := submission.Publish(inv.stop, inv.abort)
	inv.console.Show("")
	inv.reportReceipt(address, receipt)
	inv.reportSkips(reader)
	if err != nil {
		return err
	}
	if submission.WasUnanswered() {
		inv.sayf("Objects that the batch has may have been downloaded again: only a running worker, or --database-url, can tell which those are.")
	}
	if !submission.HasWorker() {
		inv.sayf("warning: no running worker serves %s. The documents wait until one does: check the task's name, or start `winnow worker%s`.", address, inv.project.Flags())
	}
	if f.wait {
		err = inv.awaitSubmission(submission, address, meter.update)
	}
	return cmp.Or(err, requireWhole(reader))
}

func (inv *invocation) awaitSubmission(submission *app.Submission, address app.Address, progress func(app.Progress)) error {
	if err := submission.Wait(inv.stop, progress); err != nil {
		return err
	}
	inv.console.Show("")
	inv.sayf("They have all ended. `%s` prints their records, which are also in the ledger's view `%s`.",
		app.Command("export", address)+inv.project.Flags(), inv.project.RecordView(address.Task))
	if submission.HasLedger() {
		return inv.printStatus(inv.console, address)
	}
	return nil
}

func (inv *invocation) reportReceipt(address app.Address, receipt app.Receipt) {
	inv.sayf("Enqueued %s in %s.", display.Count(receipt.Confirmed, "document"), address)
	if receipt.Faulty > 0 {
		inv.sayf("%s of them could not be read, and will be among the rejects with the cause.", display.Number(receipt.Faulty))
	}
	if receipt.Recalled > 0 {
		inv.sayf("Did not download %s that the batch already has.", display.Count(receipt.Recalled, "document"))
	}
	inv.reportRepeats(receipt.Repeats)
}

func (inv *invocation) reportRepeats(n int64) {
	if n > 0 {
		inv.sayf("Left out %s with the id and text of an earlier one.", display.Count(n, "row"))
	}
}
