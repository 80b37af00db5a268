package app

import (
	"fmt"
	"time"

	"winnow/internal/deadline"
	"winnow/internal/display"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// WithProvider sums up the provider batches of a batch that have not ended.
type WithProvider = report.WithProvider

// DescribeWithProvider says in a few words what is with the provider, and since when. It is empty for nil.
func DescribeWithProvider(w *WithProvider, now time.Time) string {
	if w == nil {
		return ""
	}
	text := fmt.Sprintf("%s with the provider since %s", display.Count(w.Requests, "request"), display.Clock(w.Since, now))
	if w.Cancelling > 0 && w.Cancelling == w.Requests {
		text = display.Count(w.Requests, "request") + " being cancelled at the provider"
	} else if w.Cancelling > 0 {
		text += ", " + display.Number(w.Cancelling) + " being cancelled"
	}
	if w.Answered > 0 {
		text += ", " + display.Number(w.Answered) + " answered"
	}
	if w.GoesLiveAt.After(now) {
		text += "; what is missing goes live from " + display.Clock(w.GoesLiveAt, now)
	}
	return text
}

// providerNote also says what the user must do, and what she need not.
func providerNote(b BatchSummary, flags string, now time.Time) string {
	w := b.WithProvider
	if b.State == store.Cancelled { // a run refuses such a batch
		return DescribeWithProvider(w, now) + ". A worker collects the replies, and so does `" + Command("cancel", AddressOf(b)) + flags + "`"
	}
	if b.State == store.Paused {
		return DescribeWithProvider(w, now) + ". A worker collects the replies, and so do `winnow pause` and `winnow resume`"
	}
	note := DescribeWithProvider(w, now) + ". Any later `winnow run` or worker collects the replies"
	if w.GoesLiveAt.After(now) {
		note += ", but one must be running by then to meet the deadline"
	}
	return note
}

// WaitNote tells somebody who watches a run what its wait for provider batches asks of her.
func (r *Run) WaitNote() string {
	note := "Provider batches can take up to a day. They go on after Ctrl-C, and the same command collects them later."
	if r.effectiveTask().Policy.FinishWithin > 0 {
		note += "\nTo meet the deadline, this command or a worker must be running when the rest goes live. `" + Command("status", r.address) + r.Flags() + "` says when that is."
	}
	return note
}

func outOfReachNote(b BatchSummary, now time.Time) string {
	o := b.OutOfReach
	note := fmt.Sprintf("live calls to %s alone would take until %s, and the deadline is %s. ", o.Model, display.Clock(o.LiveEnd, now), display.Clock(o.Deadline, now))
	if b.WithProvider != nil && o.Deadline.After(now) {
		note += "It is met only if provider batches end in time, so both work side by side. "
	}
	return note + "A higher rate limit or `concurrency` would help"
}

// addWithProvider sums up two batches' provider batches. Either may be nil.
func addWithProvider(a, b *WithProvider) *WithProvider {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return &WithProvider{
		Batches: a.Batches + b.Batches, Requests: a.Requests + b.Requests, Cancelling: a.Cancelling + b.Cancelling, Answered: a.Answered + b.Answered,
		Since: deadline.Earliest(a.Since, b.Since), GoesLiveAt: deadline.Earliest(a.GoesLiveAt, b.GoesLiveAt),
	}
}
