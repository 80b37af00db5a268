package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/source"
)

type correctFlags struct {
	source.Options
	from, by, stamp string
	dryRun, asTyped bool
}

func (inv *invocation) correctCommand() *cobra.Command {
	var f correctFlags
	command := &cobra.Command{
		Use:   "correct TASK (ID RECORD | --from FILE)",
		Short: "Store a person's record for a document, or those of an edited export",
		Long: `Store a person's record for a document, or those of an edited export. A RECORD is JSON, or - for standard input.
Each is checked against the schema and the rules, and stored with who gave it and when. No model's answer replaces it.
To replace another person's work, give the stamp that ` + "`winnow show`" + ` prints.`,
		Example: `  winnow correct products a17 '{"brand": "Acme", "weight_kg": 1.6}'
  winnow correct products --from rejects.xlsx --dry-run`,
		Args: func(_ *cobra.Command, args []string) error {
			if f.from == "" && len(args) != 3 || f.from != "" && len(args) != 1 {
				return errors.New("give a task, and then either an id and a record, or --from with an edited export")
			}
			if f.from != "" && f.stamp != "" {
				return errors.New("--stamp goes with an id and a record; a file has a stamp in each row")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			batch, err := inv.project.Batch(inv.stop, inv.address(args[0]))
			if err != nil {
				return err
			}
			corrector, err := inv.project.Corrector(batch)
			if err != nil {
				return err
			}
			defer inv.sayStillHeld(corrector)
			if f.from != "" {
				return inv.explainStop(inv.correctFromFile(corrector, app.AddressOf(batch), f))
			}
			correction := app.Correction{ID: args[1], Record: args[2], By: authorName(f.by), Seen: f.stamp, Whole: true, DryRun: f.dryRun}
			return inv.explainChanged(inv.correctOne(corrector, correction), app.AddressOf(batch), correction.ID)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.from, "from", "", "take the rows that were changed or approved in this exported `file`: JSON Lines, CSV or xlsx")
	flags.StringVar(&f.by, "by", "", "the `name` to store the corrections under (default: your user name)")
	addStampFlag(flags, &f.stamp)
	flags.BoolVar(&f.dryRun, "dry-run", false, "check and show the corrections, and store none")
	flags.BoolVar(&f.asTyped, "as-typed", false, "also take the cells that look as if a spreadsheet had changed them by itself")
	flags.StringVar(&f.Encoding, "encoding", "", "the `name` of the file's encoding (default UTF-8)")
	flags.StringVar(&f.Format, "format", "", "read the file as if it had this `extension`, such as csv")
	flags.StringVar(&f.Delimiter, "delimiter", "", "the `character` between the cells of a CSV file, or tab (default: the one that fits)")
	return command
}

func (inv *invocation) sayStillHeld(corrector *app.Corrector) {
	if corrector.StillHeld > 0 {
		inv.sayf("Still held: %s that you did not change. `winnow judge` releases those that are right.", display.Count(corrector.StillHeld, "value"))
	}
}

func (inv *invocation) correctOne(corrector *app.Corrector, c app.Correction) (err error) {
	if c.Record == "-" {
		if c.Record, err = inv.readStdin(); err != nil {
			return err
		}
	}
	switch changed, err := corrector.Correct(inv.stop, c); {
	case err != nil:
		return err
	case c.DryRun:
		inv.sayf("The record fits. This is a dry run: nothing has changed.")
	case changed:
		inv.sayf("Corrected %s.", c.ID)
	default:
		inv.sayf("%s has that record already.", c.ID)
		released, err := corrector.Confirm(inv.stop, c)
		if released > 0 {
			inv.sayf("Released %s, as judged right by you.", display.Count(released, "held value"))
		}
		return err
	}
	return nil
}
