package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/certify"
	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/source"
)

type certifyFlags struct {
	app.CertifyOptions
	target         share
	gold, encoding string
}

func (inv *invocation) certifyCommand() *cobra.Command {
	var f certifyFlags
	command := &cobra.Command{
		Use:   "certify TASK --target 95%",
		Short: "Prove from a random sample that a share of the values is right, and hold the rest",
		Long: `Draw a random sample of a batch's values, for people or a gold file to judge. Accept the largest set of values
that meets the target with 95% confidence, hold the rest, and print a statement to send with the records.
Run it again at any time: the sample stays the same. It calls no model.
It exits with 0 once a set is certified, 1 while it waits for verdicts, and 3 if the sample fails the target.`,
		Example: `  winnow certify products --target 95%
  winnow certify products --target 90% --gold gold.jsonl > certificate.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.certify(inv.address(args[0]), f) },
	}
	flags := command.Flags()
	flags.Var(&f.target, "target", "the share of the accepted values that must be right, such as 95%")
	flags.IntVar(&f.Sample, "sample", 0, "the `number` of values to draw in all (default: what the target is likely to need)")
	flags.StringVar(&f.gold, "gold", "", "judge the drawn values by this `file` of right records, or - for standard input")
	flags.BoolVar(&f.Matching.Loose, "loose", false, "with --gold, ignore the case and the spacing of strings")
	flags.BoolVar(&f.Matching.Ordered, "ordered", false, "with --gold, compare lists place by place")
	flags.StringVar(&f.encoding, "encoding", "", "the `name` of the file's encoding (default UTF-8)")
	flags.BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) certify(address app.Address, f certifyFlags) (err error) {
	if f.Target = f.target.value; f.gold != "" {
		f.GoldName = goldName(f.gold, f.Matching)
		f.Gold, err = interruptible(inv.stop, func() ([]accuracy.Gold, error) {
			return app.ReadGold(f.gold, source.Options{Stdin: inv.stdin, Encoding: f.encoding})
		})
		if err != nil {
			return err
		}
	}
	s, err := inv.project.Certify(inv.stop, address, f.CertifyOptions)
	if err != nil {
		return err
	}
	if s.Redrawn {
		inv.sayf("The records or their confidences have changed since the last sample, so this is a new one.")
	}
	if inv.asJSON {
		err = inv.printJSON(s)
	} else {
		err = inv.newPrintout().statement(s).flush()
	}
	if err != nil {
		return err
	}
	return inv.adviseOn(s, f.gold != "")
}

// goldName is how a statement names a gold file. It is sent to others, so it has no folder.
func goldName(path string, matching accuracy.Matching) string {
	name := filepath.Base(path)
	if path == "-" {
		name = "from standard input"
	}
	if matching.Loose {
		name += " (ignoring case and spacing)"
	}
	return name
}

// adviseOn says what to do next, and returns the error that gives the exit status.
func (inv *invocation) adviseOn(s *app.Statement, withGold bool) error {
	if withGold && s.Waiting > 0 {
		inv.sayf("The gold file lacks the documents of %s. They cannot be skipped: a sample of the documents "+
			"that happen to have gold says nothing of the others.", display.Count(s.Waiting, "drawn value"))
	}
	switch s.State {
	case certify.Certified:
		if more := furtherReach(s); more != "" {
			inv.sayf("%s", more)
		}
		return nil
	case certify.Waiting:
		inv.sayf("%s", expectation(s))
		return fmt.Errorf("waiting for %s: give them with `winnow review %s --batch %s`, and run this again",
			display.Count(s.Waiting, "verdict"), s.Task, s.Batch)
	case certify.Failed:
		inv.sayf("%s", remedies(s))
		return belowStandardError{fmt.Errorf("cannot certify that %s of the values are right", exactPercent(s.Target))}
	default:
		return errors.New("the batch has changed since the sample was drawn; run this again for a new one")
	}
}

// expectation says how many verdicts a certificate is likely to take.
func expectation(s *app.Statement) string {
	switch {
	case len(s.Forecast) == 0:
		return fmt.Sprintf("The calibration predicts that no set of values is %s right, so this sample is likely to fail. "+
			"A lower target costs nothing before the first verdict.", exactPercent(s.Target))
	case !s.Calibrated:
		return fmt.Sprintf("It takes about %s to accept %s, if they are well above the target. `winnow calibrate` gives a better forecast, "+
			"and lets a certificate hold only the doubtful values.", display.Count(s.Forecast[0].Verdicts, "verdict"), display.Count(s.Forecast[0].Values, "value"))
	}
	text := "If the calibration is right, it takes about"
	for _, r := range certify.Milestones(s.Forecast) {
		text += fmt.Sprintf("\n  %s to accept %s", display.Count(r.Verdicts, "verdict"), reachOf(r, s))
	}
	return text + "\nThe sample has " + display.Number(s.Planned) + "; --sample changes that."
}

func reachOf(r certify.Reach, s *app.Statement) string {
	return fmt.Sprintf("%s (%s)", display.Count(r.Values, "value"), display.Percent(float64(r.Values)/float64(s.Population)))
}

// furtherReach says what about twice the verdicts would release, or is empty.
func furtherReach(s *app.Statement) (text string) {
	for _, r := range s.Forecast {
		if r.Values > s.Result.Set.Values && r.Verdicts > s.Sampled && (text == "" || r.Verdicts <= 2*s.Sampled) && r.Verdicts <= certify.MostVerdicts {
			text = fmt.Sprintf("With --sample %d, the calibration predicts that about %s more would be accepted.",
				r.Verdicts, display.Count(r.Values-s.Result.Set.Values, "value"))
		}
	}
	return text
}

// remedies says what would help after a failure.
func remedies(s *app.Statement) string {
	text := "What would help:"
	if r := s.Result; s.Sampled < min(int(s.Population), certify.MostVerdicts) && float64(r.WrongInSet) <= (1-s.Target)*float64(r.SampledInSet) {
		text += fmt.Sprintf("\n  More verdicts, since the sample is too small to tell: add --sample %d.", min(2*s.Planned, int(s.Population), certify.MostVerdicts))
	}
	if s.Calibrated {
		text += "\n  More labels for `winnow calibrate`, or a second reader, to tell the doubtful values from the rest."
	} else {
		text += "\n  `winnow calibrate`, so that the doubtful values can be held and the rest certified."
	}
	return text + "\n  A lower target. It uses the same verdicts, and the statement then mentions this attempt." +
		"\n  Better records: improve the task or the model, and replay."
}
