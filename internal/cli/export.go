package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

type exportFlags struct {
	app.ExportOptions
	output string
}

func (inv *invocation) exportCommand() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export [TASK]",
		Short: "Write a batch's outcomes as JSON Lines, CSV or xlsx",
		Long: `Write a batch's outcomes as JSON Lines, CSV or xlsx, in the order in which they were submitted.
The task can be left out if only one has this batch. ` + "`winnow correct`" + ` takes an edited export back.`,
		Example: `  winnow export products --status succeeded > records.jsonl
  winnow export products --status rejected --for-review -o rejects.xlsx
  winnow export products --held --for-review --with-documents -o check.xlsx
  winnow export products --without-held -o delivery.csv
  winnow export products --replaced -o earlier.csv
  winnow export products --format gold > gold.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.export(optional(args), f) },
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to this `file`, not to standard output")
	flags.StringVar(&f.Format, "format", "", "jsonl, csv, xlsx, or gold for the records that people vouch for (default: by the file's name, or jsonl)")
	flags.BoolVar(&inv.asJSON, "json", false, "the same as --format jsonl")
	flags.StringSliceVar(&f.Statuses, "status", nil, "only the documents with this `status`, such as succeeded, rejected or "+app.JudgedWrong)
	flags.BoolVar(&f.Corrected, "corrected", false, "only the documents that a person has corrected")
	flags.BoolVar(&f.Held, "held", false, "only the records that have a held value")
	flags.BoolVar(&f.Replaced, "replaced", false, "the earlier revisions that later submissions have replaced, in place of the latest")
	flags.BoolVar(&f.Candidates, "candidates", false, "in CSV and xlsx, fill the fields of a reject or a waiting job with its nearest record")
	flags.BoolVar(&f.ForReview, "for-review", false, "in CSV and xlsx, put the columns for checking and approving first; includes --candidates")
	flags.BoolVar(&f.WithoutHeld, "without-held", false, "leave out the values that the batch's certificate holds, and mark their records as incomplete")
	flags.BoolVar(&f.WithDocuments, "with-documents", false, "add each document's text; in gold also its meta, so that the file can serve as examples")
	flags.BoolVar(&f.BOM, "bom", false, "start CSV with a byte-order mark, by which Excel knows UTF-8")
	return command
}

// chooseFormat fills in the format, and checks the flags.
func (f *exportFlags) chooseFormat(asJSON, toTerminal bool) error {
	if f.output == "-" {
		f.output = ""
	}
	if extension := strings.ToLower(filepath.Ext(f.output)); f.Format == "" && !asJSON {
		byExtension := map[string]string{"": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".xlsx": "xlsx"}
		if f.Format = byExtension[extension]; f.Format == "" {
			return app.Invalidf("%s names no format: end the name in .jsonl, .csv or .xlsx, or give --format", extension)
		}
	}
	switch f.Format = cmp.Or(f.Format, "jsonl"); {
	case f.Format == "xlsx" && f.output == "" && toTerminal:
		return app.Invalidf("xlsx is not text: name a file with --output")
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
	batch, err := inv.project.Batch(inv.stop, inv.address(task))
	if err != nil {
		return err
	}
	var done app.Exported
	err = inv.writeOutput(f.output, func(w io.Writer) (err error) {
		done, err = inv.project.Export(inv.stop, batch, f.ExportOptions, w)
		return err
	})
	if err != nil {
		return inv.explainStop(err)
	}

	what := "document"
	if f.Replaced {
		what = "replaced revision"
	}
	inv.sayf("Exported %s of %s.", display.Count(done.Written, what), app.AddressOf(batch))
	if done.Wrong > 0 {
		inv.sayf("%s", judgedWrongWarning(done.Wrong))
	}
	if done.LeftOut > 0 {
		inv.sayf("Not among them: %s that an audit has judged wrong, which --status %s exports.", display.Count(done.LeftOut, "record"), app.JudgedWrong)
	}
	for _, note := range done.Notes {
		inv.sayf("%s", display.Line(note))
	}
	if done.Cut > 0 {
		inv.sayf("The text of %s is too long for a cell, and ends in …[cut]. `winnow show` gives it whole.", display.Count(done.Cut, "document"))
	}
	if done.Unshown > 0 {
		inv.sayf("Left empty: %s waiting for review. --for-review fills them in.", display.Count(done.Unshown, "record"))
	}
	if batch.Queued > 0 && !f.Replaced {
		inv.sayf("Not among them: about %s that no worker has taken from the queue yet.", display.Number(batch.Queued))
	}
	if note := heldNote(done, f); note != "" {
		inv.sayf("%s", note)
	}
	if done.Outdated {
		inv.sayf("warning: the certificate is outdated, so these values may miss its target. Run `winnow certify` again.")
	}
	return nil
}

// heldNote says how many of an export's values are held. It is empty where nobody would ask.
func heldNote(done app.Exported, f exportFlags) string {
	held := fmt.Sprintf("%s in %s %s held", display.Count(done.Held, "value"), display.Count(done.WithHeld, "record"), display.Plural(done.Held, "is", "are"))
	switch {
	case !done.Certified && f.WithoutHeld:
		return "warning: nothing was left out, and nothing is vouched for: no value is held until `winnow certify` has run on the batch."
	case !done.Certified && f.Held:
		return "No value is held until `winnow certify` has run on the batch."
	case !done.Certified || f.Replaced:
		return ""
	case done.Held == 0:
		return "No value is held in them."
	case f.Format == "gold":
		return held + ", and marked so."
	case f.WithoutHeld:
		return held + ", and left out. `winnow judge` releases those that are right."
	default:
		return held + ", and marked so. --without-held leaves them out, and `winnow judge` releases those that are right."
	}
}
