package extract

import "slices"

// Recover looks for a record in a history that was made under another version, with the split
// askedUnder. It takes the one that the job would have ended with under this version: the earliest
// that passes and met no objection. Failing that, one that the checker has turned down may be tried
// again. It does not ask whether the other version forced the record, as [Task.Revalidate] does.
func (t Task) Recover(doc Document, h History, askedUnder Split) (End, bool) {
	doc = t.Version.Divide(doc)
	h.Attempts = t.Restore(doc, h.Attempts)
	if doc.isSplit() && askedUnder != t.Version.Split {
		h.Attempts = nil // the replies are about other parts of the text
	}
	return t.recoverFrom(doc, h)
}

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
		end, _ = nextOfParts(t, doc, h.Attempts, Conditions{Batch: BatchParked}).(End)
	} else {
		end, _ = accepted(withObjections(h.Attempts, h.Events))
	}
	if end.Status != Succeeded {
		end, _ = t.taken(doc, h)
	}
	return end, end.Status == Succeeded && !h.turnedDown(end)
}
