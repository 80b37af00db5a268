package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) calibrateCommand() *cobra.Command {
	var f goldFlags
	command := &cobra.Command{
		Use:   "calibrate TASK",
		Short: "Learn from labels which values tend to be right, and give every value a confidence",
		Long: `Learn from labels which values tend to be right, and give every value a confidence, in later batches too.
Labels are gold files, corrections, records that people judged right or approved, and verdicts on single values.
It calls no model. It exits 1, and stores no calibration, if the labels are too few.`,
		Example: `  winnow calibrate products --gold gold.jsonl
  winnow calibrate products --batch march`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.calibrate(args[0], f) },
	}
	f.addTo(command, "keep and learn from this `file` of right records for documents of the batch")
	command.Flags().BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) calibrate(task string, f goldFlags) error {
	gold, err := inv.readGold(f)
	if err != nil {
		return err
	}
	c, err := inv.project.Calibrate(inv.stop, inv.address(task), gold)
	if err != nil {
		return err
	}
	for _, warning := range c.Warnings {
		inv.sayf("warning: %s", warning)
	}
	if inv.asJSON {
		err = inv.printJSON(c)
	} else {
		err = inv.newPrintout().calibration(c).flush()
	}
	return errors.Join(err, whyNotCalibrated(c))
}

func whyNotCalibrated(c app.Calibration) error {
	if c.Calibrated {
		return nil
	}
	outcome := "no value gets a confidence"
	if c.KeptEarlier {
		outcome = "the earlier calibration stays in force"
	}
	return fmt.Errorf("too few labels, so %s: it needs at least %s; label more of the batch's documents in a file for --gold, or judge records in `winnow review`",
		outcome, needsText(*c.Needs))
}

func needsText(more confidence.Tally) string {
	var needs []string
	add := func(n int, noun string) {
		if n > 0 {
			needs = append(needs, display.Count(n, "more "+noun))
		}
	}
	add(more.Documents, "labelled document")
	add(more.Values, "labelled value")
	add(more.Right, "right value")
	add(more.Wrong, "wrong value")
	return strings.Join(needs, ", and ")
}
