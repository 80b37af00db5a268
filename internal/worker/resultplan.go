package worker

import (
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// These count changes. The store may add up to 1,000 to each.
const (
	// mostAtOnce is how many a turn announces in order. More than that would hold up those that follow.
	mostAtOnce = 4000
	// mostPutOff is how many a turn adds to the backlog, and backlogPage how many it takes from there.
	mostPutOff  = 50_000
	backlogPage = 1000
)

// planTurn returns the parts of the log that a turn announces, and notes them in a as done.
//
// A large change, as after `calibrate` or an outage, goes to the backlog, of which each turn does a page besides what is new.
// That cannot put a document's results out of order, since a line is read only when it is sent.
func planTurn(a *store.Announcements) (spans []report.Span) {
	if a.Off {
		return nil
	}
	news := report.Span{After: a.Position, Through: min(a.Last, a.Position+mostPutOff)}
	a.Position = news.Through
	if news.Through-news.After > mostAtOnce {
		a.Backlog = append(a.Backlog, news)
		news.JustEnded = true
		return []report.Span{news}
	} else if news.Through > news.After {
		spans = append(spans, news)
	}
	if n := len(a.Backlog); n > 0 { // the latest first, since a command waits for its own
		rest := &a.Backlog[n-1]
		page := report.Span{After: rest.After, Through: min(rest.Through, rest.After+backlogPage)}
		if spans, rest.After = append(spans, page), page.Through; rest.After == rest.Through {
			a.Backlog = a.Backlog[:n-1]
		}
	}
	return spans
}

// hasBacklogAfter reports whether the backlog has a change that is later than a position.
func hasBacklogAfter(a store.Announcements, position int64) bool {
	return len(a.Backlog) > 0 && a.Backlog[len(a.Backlog)-1].Through > position
}
