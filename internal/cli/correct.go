package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

type correctFlags struct {
	source.Options
	from, by           string
	checkOnly, asTyped bool
}

// corrector stores a person's records in one batch.
type corrector struct {
	*invocation
	correctFlags
	app.Corrector
	summary report.BatchSummary
	shape   *schema.Shape
}

func (a *invocation) correctCommand() *cobra.Command {
	var f correctFlags
	command := &cobra.Command{
		Use:   "correct TASK (ID RECORD | --from FILE)",
		Short: "Store a person's record for a document, or those of an edited export",
		Long: `Store a person's record for a document, or those of an edited export. A RECORD is JSON, or - for standard input.
Each is checked against the schema and the rules, and stored with who gave it and when. No model's answer replaces it.`,
		Example: `  winnow correct products a17 '{"brand": "Acme", "weight_kg": 1.6}'
  winnow correct products --from rejects.xlsx --dry-run`,
		Args: func(_ *cobra.Command, args []string) error {
			if f.from == "" && len(args) != 3 || f.from != "" && len(args) != 1 {
				return errors.New("give a task, and then either an id and a record, or --from with an edited export")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.newCorrector(args[0], f)
			if err != nil {
				return err
			} else if f.from != "" {
				return a.explainStop(c.correctFromFile())
			}
			return c.correctOne(args[1], args[2])
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.from, "from", "", "take the rows that were changed in this exported `file`: JSON Lines, CSV or xlsx")
	flags.StringVar(&f.by, "by", "", "the `name` to store the corrections under (default: your user name)")
	flags.BoolVar(&f.checkOnly, "dry-run", false, "check and show the corrections, and store none")
	flags.BoolVar(&f.asTyped, "as-typed", false, "also take the cells that look as if a spreadsheet had changed them by itself")
	flags.StringVar(&f.Encoding, "encoding", "", "the `name` of the file's encoding (default UTF-8)")
	flags.StringVar(&f.Format, "format", "", "read the file as if it had this `extension`, such as csv")
	flags.StringVar(&f.Delimiter, "delimiter", "", "the `character` between the cells of a CSV file, or tab (default: the one that fits)")
	return command
}

// newCorrector holds records to the task as it is now or, where no config has it, as the batch was run.
func (a *invocation) newCorrector(name string, f correctFlags) (*corrector, error) {
	task, configured, err := a.taskIfConfigured(name)
	if err != nil {
		return nil, err
	}
	c := &corrector{invocation: a, correctFlags: f}
	if c.summary, err = a.batchToRead(name); err != nil {
		return nil, err
	}
	if !configured {
		if task.Version, err = a.ledger.Reports.BatchVersion(a.stop, c.summary.ID); err != nil {
			return nil, err
		}
	}
	c.shape = task.Version.Schema().Shape()
	c.Corrector, err = app.NewCorrector(a.stop, a.ledger, c.summary.ID, task.Version)
	return c, err
}

func (c *corrector) correctOne(id, record string) (err error) {
	if record == "-" {
		if record, err = c.readStdin(); err != nil {
			return err
		}
	}
	switch changed, err := c.store(id, record); {
	case err != nil:
		return err
	case c.checkOnly:
		c.sayf("The record fits. This is a dry run: nothing has changed.")
	case changed:
		c.sayf("Corrected %s.", id)
	default:
		c.sayf("%s has that record already.", id)
	}
	return nil
}

// store checks a record and, unless this is a dry run, stores it. What the person must mend is a usage error.
func (c *corrector) store(id, record string) (changed bool, err error) {
	correction, problems, err := c.Check(c.stop, id, record)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return false, usagef("%s/%s has no document with the id %q", c.summary.Task, c.summary.Batch, id)
	case err != nil:
		return false, err
	case problems != nil:
		return false, usagef("%s: %s", id, task.Summarize(problems))
	case c.checkOnly:
		return true, nil
	}
	correction.By = whoIs(c.by)
	return c.ledger.Correct(c.stop, correction)
}
