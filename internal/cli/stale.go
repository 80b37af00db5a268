package cli

import (
	"errors"
	"fmt"
	"strings"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
)

// confirmRedo decides whether outcomes that are out of date are paid for again or
// replaced. That never happens unless a person has said so.
func (inv *invocation) confirmRedo(stale app.Stale, f runFlags) (redo bool, err error) {
	inv.console.Show("")
	question, flags := "Ask again? No keeps those outcomes.", "give --redo to ask again, or --keep to keep those outcomes"
	if stale.Outdated > 0 {
		situation := fmt.Sprintf("%s ended under another version of the task or other models. Asking again would cost %s.",
			display.Count(stale.Outdated, "document"), likelyCost(stale.LikelyCost))
		if stale.Recovered > 0 {
			situation += fmt.Sprintf(" (For %s more, the stored replies gave a record for free.)", display.Number(stale.Recovered))
		}
		inv.sayf("%s", strings.Join(append([]string{situation}, changeLines(stale.Changes)...), "\n"))
	}
	if stale.Replaced > 0 {
		inv.sayf("The input has other content for %s that the batch already has. The new content would replace them in the results, and cost %s.",
			display.Count(stale.Replaced, "document"), likelyCost(stale.ReplacingCost))
		question = "Replace them? No keeps what the batch has, and leaves the new content out."
		flags = "give --redo to replace them, --keep to leave the new content out, or another --batch to have both"
	}
	if stale.Outdated > 0 && stale.Replaced > 0 {
		question = "Ask again and replace? No keeps what the batch has, and leaves the new content out."
	}
	if stale.Unfinished > 0 {
		inv.sayf("An earlier run left %s unfinished that this input does not have. This run would do them too, under its own version of the task.",
			display.Count(stale.Unfinished, "document"))
	}
	if stale.Bought > 0 {
		inv.sayf("%s went in provider batches under another version of the task. This run would discard what was paid for, and ask again. "+
			"To keep it, put the task back as it was.", display.Count(stale.Bought, "unfinished document"))
	}
	if stale.Unfinished+stale.Bought > 0 {
		question, flags = "Go on with all of that? No stops this run.", "give --redo to go on with all of that, or another --batch to leave this one as it is"
	}

	if redo = f.redo; !f.redo && !f.keep {
		if redo, err = inv.confirm(question); errors.Is(err, errNoAnswer) {
			return false, app.Invalid(errors.New(flags))
		}
	}
	return redo, err
}

// reportKept says which of a run's lines are not about the content that it was given.
func (inv *invocation) reportKept(stale app.Stale) {
	if stale.Replaced > 0 && !stale.Redone {
		inv.sayf("warning: the new content of %s was left out. Their lines give the outcomes of the earlier content.", display.Count(stale.Replaced, "document"))
	}
}

func likelyCost(amount cost.Money) string {
	if !amount.Valid {
		return "an unknown amount, since the model has no price"
	}
	return "about " + roundDollars(amount.Decimal.InexactFloat64())
}
