package extract

import "slices"

// Recover looks for a record in a history that was made under another version, with the
// split askedUnder. It prefers the latest, which had the benefit of every correction. A
// record that a person has turned down is not taken; one that the checker has may be tried again.
func (t Task) Recover(doc Document, h History, askedUnder Split) (End, bool) {
	doc = t.Version.Divide(doc)
	h.Events = slices.DeleteFunc(slices.Clone(h.Events), func(e Event) bool { return e.Kind == VerifyEvent })
	var end End
	switch attempts := t.Restore(doc, h.Attempts); {
	case !doc.isSplit():
		attempts = withObjections(attempts, h.Events)
		slices.Reverse(attempts)
		end, _ = accepted(attempts)
	case askedUnder == t.Version.Split: // else the replies are about other parts of the text
		end, _ = nextOfParts(t, doc, attempts, Conditions{Batch: BatchParked}).(End)
	}
	if end.Status != Succeeded {
		end, _ = t.taken(doc, h)
	}
	return end, end.Status == Succeeded && !h.turnedDown(end)
}
