package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
	"winnow/internal/extract"
)

// part is a share of a count.
type part struct {
	n    int64
	what string
}

// breakdown lists the parts that are not zero.
func breakdown(parts ...part) string {
	var words []string
	for _, p := range parts {
		if p.n > 0 {
			words = append(words, display.Number(p.n)+" "+p.what)
		}
	}
	return strings.Join(words, ", ")
}

func summaryText(address app.Address, s app.RunSummary) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s in %s", address, display.Count(s.Documents, "document"), display.Duration(s.Took))
	width := len(display.Number(max(s.Documents, s.Calls)))
	line := func(n int64, what, detail string) {
		fmt.Fprintf(&b, "\n  %*s %s", width, display.Number(n), what)
		if detail != "" {
			fmt.Fprintf(&b, " (%s)", detail)
		}
	}

	line(s.Succeeded, "succeeded", breakdown(
		part{s.Cached, "from the cache"}, part{s.FirstTry, "at the first try"}, part{s.Repaired, "after a local repair"},
		part{s.Reasked, "after a re-ask"}, part{s.Recovered, "recovered from a stored reply"},
		part{s.Fallbacks, "from a fallback model"}, part{s.ByReader, "from the readers alone"}, part{s.Corrected, "corrected by a person"},
		part{s.Kept, "kept from an earlier version"}))
	var reasons []part
	for _, reason := range slices.SortedFunc(maps.Keys(s.Reasons), func(a, b extract.Reason) int {
		return cmp.Or(cmp.Compare(s.Reasons[b], s.Reasons[a]), cmp.Compare(a, b))
	}) {
		reasons = append(reasons, part{s.Reasons[reason], string(reason)})
	}
	line(s.Rejected, "rejected", breakdown(reasons...))
	for _, p := range []part{{s.Waiting, "waiting for a person"}, {s.Cancelled, "cancelled"}, {s.Left, "left to do"}} {
		if p.n > 0 {
			line(p.n, p.what, "")
		}
	}

	spent := "cost " + boundedCost(s.Cost, s.Cost.UpperBound(s.Unsure.Excess))
	if !s.Cost.Valid {
		spent += ", since a model has no price"
	} else if s.Unsure.Excess.IsPositive() {
		spent += ": " + whyUnsure(s.Unsure)
	}
	var detail []string
	if s.ByBatch > 0 {
		detail = append(detail, display.Number(s.ByBatch)+" by provider batch")
		if s.Saved.IsPositive() {
			detail[0] += ", which saved " + cost.Dollars(s.Saved).String()
		}
	}
	if s.NotRun > 0 {
		detail = append(detail, display.Number(s.NotRun)+" left a provider batch unanswered")
	}
	if s.CallsNow != s.Calls {
		detail = append(detail, fmt.Sprintf("this run: %s, cost %s", display.Count(s.CallsNow, "call"),
			boundedCost(s.CostNow, s.CostNow.UpperBound(s.ExcessNow))))
	}
	if s.Estimated > 0 {
		detail = append(detail, display.Number(s.Estimated)+" with estimated tokens")
	}
	line(s.Calls, display.Plural(s.Calls, "call", "calls")+", "+spent, strings.Join(detail, "; "))

	for _, note := range summaryNotes(address, s) {
		b.WriteString("\n" + note)
	}
	return b.String()
}

func summaryNotes(address app.Address, s app.RunSummary) (notes []string) {
	note := func(n int64, text string) {
		if n > 0 {
			notes = append(notes, text)
		}
	}
	note(s.EndedBefore, display.Number(s.EndedBefore)+" had ended in an earlier run, and needed no call.")
	note(s.OtherCalls, "Meanwhile, other documents of the batch had "+display.Count(s.OtherCalls, "call")+". `winnow cost` includes them.")
	note(s.Stale.Recovered, display.Number(s.Stale.Recovered)+" were read again under the task's new version, for free.")
	if !s.Stale.Redone {
		note(s.Stale.Outdated, display.Number(s.Stale.Outdated)+" keep an outcome of another version or of other models, which may not pass the task as it is now.")
	}
	notes = append(notes, changeNotes(address, s)...)
	note(s.SetAside, "warning: new content has set aside a person's correction for "+display.Count(s.SetAside, "document")+". The view `corrections` keeps them.")
	note(s.Repeats, "The output has "+display.Count(s.Repeats, "more line")+", for rows that repeat an earlier one.")
	note(s.Unchecked, display.Count(s.Unchecked, "record")+" came from images, in which grounded values cannot be checked: see `unchecked`.")
	note(s.Unread, "warning: for "+display.Count(s.Unread, "record")+", the model was not shown all that is in the file: see `unread`.")
	note(s.Stale.OutdatedText, "warning: "+display.Count(s.Stale.OutdatedText, "outcome")+
		" came from an earlier release, which showed the model other text of the same input. Give --redo to ask again.")
	note(s.Empty, fmt.Sprintf("warning: %s of %s %s empty, with no value in any field.",
		display.Number(s.Empty), display.Count(s.Succeeded, "record"), display.Plural(s.Empty, "is", "are")))
	note(s.JudgedWrong, judgedWrongWarning(s.JudgedWrong))
	if warning := app.FallbackWarning(s.Fallbacks, s.Succeeded); warning != "" {
		notes = append(notes, warning)
	}
	note(s.Waiting, "`"+app.Command("answer", address)+"` lists what is waiting for you, and so does `winnow review`.")
	note(s.Rejected, "`winnow rejects` groups the rejects by cause, and `winnow show ID` tells the story of one.")
	return append(notes, s.Unsettled...)
}

func judgedWrongWarning(records int64) string {
	return "warning: an audit has judged " + display.Count(records, "record") + " wrong: see `audit_verdict`."
}
