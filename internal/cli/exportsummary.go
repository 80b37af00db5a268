package cli

import (
	"fmt"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) sayExported(name string, queued int64, done app.Exported, f exportFlags) {
	what := "document"
	if f.Replaced {
		what = "replaced revision"
	} else if f.Since != "" && f.Since != app.FromStart {
		what = "new or changed document"
	}
	inv.sayf("Exported %s of %s.", display.Count(done.Written, what), name)
	if done.Withdrawn > 0 {
		inv.sayf("Marked as withdrawn: %s that your flags do not choose.", display.Count(done.Withdrawn, "other changed document"))
	}
	if f.List != "" {
		inv.sayf("They have %s in %s.", display.Count(done.Items, "item"), f.List)
	}
	if done.Unlisted > 0 {
		inv.sayf("Not among them: %s in which %s is no list. An export without --list has it.", display.Count(done.Unlisted, "record"), f.List)
	}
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
		inv.sayf("Left empty: %s waiting for review. --candidates fills them in.", display.Count(done.Unshown, "record"))
	}
	if queued > 0 && !f.Replaced {
		inv.sayf("Not among them: about %s that no worker has taken from the queue yet.", display.Number(queued))
	}
	if note := heldNote(done, f); note != "" {
		inv.sayf("%s", note)
	}
	if done.Outdated {
		inv.sayf("warning: the certificate is outdated, so these values may miss its target. Run `winnow certify` again.")
	}
	if done.Certified && f.WithoutHeld && done.Uncertified != nil {
		inv.sayf("warning: nothing was left out of the batches that have no certificate, and nothing in them is vouched for: %s.",
			strings.Join(done.Uncertified, ", "))
	}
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
