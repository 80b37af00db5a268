package cli

import (
	"errors"
	"fmt"

	"winnow/internal/accuracy/certify"
	"winnow/internal/app"
	"winnow/internal/display"
)

const evenOdds = 0.5

// adviseOn says what to do next, and returns the error that gives the exit status.
func (inv *invocation) adviseOn(s *app.Statement, withGold bool) error {
	if withGold && s.Waiting > 0 {
		inv.sayf("The gold file lacks the documents of %s, or only repeats their approved records. They cannot be skipped: a sample of the documents "+
			"that happen to have gold says nothing of the others.", display.Count(s.Waiting, "drawn value"))
	}
	if s.State != app.Outdated && (s.ChangedDocuments > 0 || s.Recalibrated) {
		inv.sayf("The sample is kept, with its verdicts, though records or confidences have changed since it was drawn. " +
			"--redraw draws a new one that covers them, to be judged anew.")
	}
	switch s.State {
	case certify.Certified:
		if s.Calibrated && s.Result.Set.Cutoff < evenOdds {
			inv.sayf("The target leaves room for values that are more likely wrong than right, so some are accepted. A higher target holds them.")
		}
		if more := furtherReach(s); more != "" {
			inv.sayf("%s", more)
		}
		return nil
	case certify.Waiting:
		inv.sayf("%s", expectation(s))
		return fmt.Errorf("waiting for %s: give them with `winnow judge %s --batch %s` or on the page of `winnow review`, and run this again",
			display.Count(s.Waiting, "verdict"), s.Task, s.Batch)
	case certify.Failed:
		inv.sayf("%s", remedies(s))
		return belowStandardError{fmt.Errorf("cannot certify that %s of the values are right", app.ExactPercent(s.Target))}
	default:
		return errors.New("the batch has changed since the sample was drawn; certify with --target draws a new one")
	}
}

// expectation says how many verdicts a certificate is likely to take.
func expectation(s *app.Statement) string {
	switch {
	case len(s.Forecast) == 0:
		return fmt.Sprintf("The calibration predicts that no set of values is %s right, so this sample is likely to fail. "+
			"A lower target costs nothing before the first verdict.", app.ExactPercent(s.Target))
	case !s.Calibrated:
		return fmt.Sprintf("It takes about %s to accept %s, if they are well above the target. `winnow calibrate` gives a better forecast, "+
			"and lets a certificate hold only the doubtful values.", display.Count(s.Forecast[0].Verdicts, "verdict"), display.Count(s.Forecast[0].Values, "value"))
	}
	text := "If the calibration is right, it takes about"
	for _, r := range certify.Milestones(s.Forecast) {
		text += fmt.Sprintf("\n  %s to accept %s", display.Count(r.Verdicts, "verdict"), reachOf(r, s))
	}
	return text + fmt.Sprintf("\nof the %s that it draws from. The sample has %s; --sample changes that.", display.Number(s.Population), display.Number(s.Planned))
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
		text += fmt.Sprintf("\n  More verdicts, since the sample is too small to tell: add --sample %d.", largerSample(s))
	}
	if s.Calibrated {
		text += "\n  More labels for `winnow calibrate`, or a second reader, to tell the doubtful values from the rest."
	} else {
		text += "\n  `winnow calibrate`, so that the doubtful values can be held and the rest certified."
	}
	return text + "\n  A lower target. It uses the same verdicts, and the statement then mentions this attempt." +
		"\n  Better records: improve the task or the model, and replay."
}

// largerSample is what the likeliest set is forecast to take, and at least twice the sample that failed.
func largerSample(s *app.Statement) int {
	size := 2 * s.Planned
	if len(s.Forecast) > 0 {
		size = max(size, s.Forecast[0].Verdicts)
	}
	return min(size, int(s.Population), certify.MostVerdicts)
}
