package extract

import (
	"slices"

	"winnow/internal/task"
)

// recoverFrom takes a divided document, and attempts that have been read under t.
func recoverFrom(t task.Task, doc task.Document, h History) (End, bool) {
	if t.Version.Verify {
		if end, ok := recordIn(t, doc, h); ok {
			return end, true
		}
	}
	h.Events = filter(h.Events, func(e Event) bool { return e.Kind != VerifyEvent })
	return recordIn(t, doc, h)
}

// recordIn returns the first record of a history that nobody objected to. There is none
// once a person has refused one, since an earlier reply is no way round that.
func recordIn(t task.Task, doc task.Document, h History) (End, bool) {
	if slices.ContainsFunc(h.Events, func(e Event) bool { return e.Kind == ReviewEvent && e.Result == Denied }) {
		return End{}, false
	}
	var end End
	if doc.IsSplit() {
		end, _ = askModels(t, doc, h, Conditions{Batch: BatchParked}).(End)
	} else {
		end, _ = accepted(withObjections(h.Attempts, h.Events))
	}
	if end.Status != Succeeded {
		end, _ = taken(t, doc, h)
	}
	return end, end.Status == Succeeded && !h.turnedDown(end)
}
