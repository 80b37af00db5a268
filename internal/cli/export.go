package cli

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

type exportFlags struct {
	app.ExportOptions
	output, cursorFile string
	allBatches         bool
}

func (inv *invocation) exportCommand() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export [TASK]",
		Short: "Write a batch's outcomes as JSON Lines, CSV, xlsx or Parquet",
		Long: `Write a batch's outcomes as JSON Lines, CSV, xlsx or Parquet, in the order in which they were submitted.
The task can be left out if only one has this batch. ` + "`winnow correct`" + ` takes an edited export back.`,
		Example: `  winnow export products --status succeeded > records.jsonl
  winnow export products --status rejected --for-review -o rejects.xlsx
  winnow export products --held --for-review --with-documents -o check.xlsx
  winnow export products --without-held -o delivery.csv
  winnow export products --all-batches --cursor-file products.cursor > changes.jsonl
  winnow export invoices --list lines -o lines.csv
  winnow export invoices -o invoices.parquet
  winnow export products --replaced -o earlier.csv
  winnow export products --format gold > gold.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.chooseCursor(command.Flags().Changed("since")); err != nil {
				return err
			}
			return inv.export(optional(args), f)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to this `file`, not to standard output")
	flags.StringVar(&f.Format, "format", "", "jsonl, csv, xlsx, parquet, or gold for the records that people vouch for (default: by the file's name, or jsonl)")
	flags.BoolVar(&inv.asJSON, "json", false, "the same as --format jsonl")
	flags.StringVar(&f.List, "list", "", "write a row for each item of the list at this `path`, such as lines or lines.taxes")
	flags.StringSliceVar(&f.Statuses, "status", nil, "only the documents with this `status`, such as succeeded, rejected or "+app.JudgedWrong)
	flags.BoolVar(&f.Corrected, "corrected", false, "only the documents that a person has corrected")
	flags.BoolVar(&f.Held, "held", false, "only the records that have a held value")
	flags.BoolVar(&f.Replaced, "replaced", false, "the earlier revisions that later submissions have replaced, in place of the latest")
	flags.BoolVar(&f.Candidates, "candidates", false, "in a table, fill the fields of a reject or a waiting job with its nearest record")
	flags.BoolVar(&f.ForReview, "for-review", false, "in CSV and xlsx, put the columns for checking and approving first; includes --candidates")
	flags.BoolVar(&f.WithoutHeld, "without-held", false, "leave out the values that the batch's certificate holds, and mark their records as incomplete")
	flags.BoolVar(&f.WithDocuments, "with-documents", false, "add each document's text; in gold also its meta, so that the file can serve as examples")
	flags.BoolVar(&f.BOM, "bom", false, "start CSV with a byte-order mark, by which Excel knows UTF-8")
	flags.BoolVar(&f.allBatches, "all-batches", false, "all of the task's batches, with the batch's name in each line")
	flags.StringVar(&f.Since, "since", "", "only what has changed after this `cursor`, which the last such export printed; "+app.FromStart+" for everything")
	flags.StringVar(&f.cursorFile, "cursor-file", "", "take the cursor from this `file` if it exists, and put the next one there when the output is whole")
	flags.BoolVar(&f.SkipPruned, "skip-pruned", false, "go on although changes after the cursor have been pruned")
	return command
}

// chooseFormat fills in the format, and checks the flags.
func (f *exportFlags) chooseFormat(asJSON, toTerminal bool) error {
	if f.output == "-" {
		f.output = ""
	}
	if extension := strings.ToLower(filepath.Ext(f.output)); f.Format == "" && !asJSON {
		byExtension := map[string]string{
			"": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".xlsx": "xlsx", ".parquet": "parquet",
		}
		if f.Format = byExtension[extension]; f.Format == "" {
			return app.Invalidf("%s names no format: end the name in .jsonl, .csv, .xlsx or .parquet, or give --format", extension)
		}
	}
	switch f.Format = cmp.Or(f.Format, "jsonl"); {
	case (f.Format == "xlsx" || f.Format == "parquet") && f.output == "" && toTerminal:
		return app.Invalidf("%s is not text: name a file with --output", f.Format)
	case asJSON && f.Format != "jsonl":
		return app.Invalidf("give --json or --format, not both")
	default:
		return f.Validate()
	}
}

func (inv *invocation) export(task string, f exportFlags) error {
	if err := f.chooseFormat(inv.asJSON, display.IsTerminal(inv.stdout)); err != nil {
		return err
	}
	batch, name, err := inv.batchesToExport(task, f.allBatches)
	if err != nil {
		return err
	}
	var done app.Exported
	err = inv.savingCursor(f, func() (string, error) {
		err := inv.writeOutput(f.output, func(w io.Writer) (err error) {
			done, err = inv.project.Export(inv.stop, batch, f.ExportOptions, w)
			return err
		})
		return done.Cursor, err
	})
	if err != nil {
		return inv.explainStop(err)
	}
	inv.sayExported(name, batch.Queued, done, f)
	if done.Cursor != "" && f.cursorFile == "" {
		inv.sayf("Next cursor: %s", done.Cursor)
	}
	return nil
}

func (inv *invocation) batchesToExport(task string, all bool) (_ app.BatchSummary, name string, _ error) {
	switch {
	case all && inv.batch != "":
		return app.BatchSummary{}, "", app.Invalidf("give --batch or --all-batches, not both")
	case all:
		batches, err := inv.project.AllBatches(inv.stop, task)
		return batches, "all batches of " + batches.Task, err
	default:
		batch, err := inv.project.Batch(inv.stop, inv.address(task))
		return batch, app.AddressOf(batch).String(), err
	}
}
