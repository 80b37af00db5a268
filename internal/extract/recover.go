package extract

import "slices"

// recoverFrom takes a divided document, and attempts that have been read under t.
func (t Task) recoverFrom(doc Document, h History) (End, bool) {
	if t.Version.Verify {
		if end, ok := t.recordIn(doc, h); ok {
			return end, true
		}
	}
	h.Events = filter(h.Events, func(e Event) bool { return e.Kind != VerifyEvent })
	return t.recordIn(doc, h)
}

// recordIn returns the first record of a history that nobody objected to. There is none
// once a person has refused one, since an earlier reply is no way round that.
func (t Task) recordIn(doc Document, h History) (End, bool) {
	if slices.ContainsFunc(h.Events, func(e Event) bool { return e.Kind == ReviewEvent && e.Result == Denied }) {
		return End{}, false
	}
	var end End
	if doc.isSplit() {
		end, _ = t.askModels(doc, h, Conditions{Batch: BatchParked}).(End)
	} else {
		end, _ = accepted(withObjections(h.Attempts, h.Events))
	}
	if end.Status != Succeeded {
		end, _ = t.taken(doc, h)
	}
	return end, end.Status == Succeeded && !h.turnedDown(end)
}
