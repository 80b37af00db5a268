package extract

import (
	"encoding/json"
	"slices"
	"strings"

	"winnow/internal/parse"
	"winnow/internal/task/split"
)

// Each part of a split document is a job in small, with the task's policy and a
// looser schema. So is the call that settles what the parts dispute.

// Split is how a long document is divided. The zero value leaves it whole.
type Split struct {
	PartTokens    int `json:"part_tokens"`
	OverlapTokens int `json:"overlap_tokens"`
}

// division is a document's parts under one Split.
type division struct {
	Split
	parts []split.Part
}

// Divide returns the document with its parts worked out. Whatever needs them
// calls it, so a caller does so only to spare them the work.
func (v *Version) Divide(doc Document) Document {
	switch {
	case v.Split == Split{} || len(doc.Images) > 0:
		doc.division = nil
	case doc.division == nil || doc.division.Split != v.Split:
		doc.division = &division{v.Split, split.Divide(doc.Text, v.Split.PartTokens, v.Split.OverlapTokens)}
	}
	return doc
}

func (d Document) isSplit() bool { return d.division != nil && len(d.division.parts) > 1 }

func (d Document) hasPart(n int) bool { return d.isSplit() && 1 <= n && n <= len(d.division.parts) }

func (d Document) part(n int) Document {
	return Document{ID: d.ID, Text: d.division.parts[n-1].Text, Meta: d.Meta}
}

// Shown returns the message in which a call showed a document, or "" if its tail holds all that it showed.
func (v *Version) Shown(doc Document, call Call) (string, error) {
	if call.Blind || call.Part == Settling {
		return "", nil
	}
	if doc = v.Divide(doc); doc.hasPart(call.Part) {
		doc = doc.part(call.Part)
	}
	return v.Render(doc)
}

func (v *Version) partDefinition() Definition {
	const notice = "You are shown one part of a longer document. Give only what this part says: " +
		"null for a value that is not in it, and in each list the items that are in it."
	return Definition{
		Schema:       v.full.schema.Partial(),
		Instructions: strings.TrimSpace(v.Instructions) + "\n\n" + notice,
		Prompt:       v.Prompt,
		Examples:     v.Examples,
		Grounded:     v.Grounded,
		NoRepair:     v.NoRepair,
	}
}

// combine makes one record of the records of a job's readings. Where parts give
// different values, it needs one more reading first, the tie-break.
func (t Task) combine(doc Document, records []End, h History, now Conditions) Step {
	if !doc.isSplit() {
		return records[0]
	}
	model, byPart := records[len(records)-1].Model, groupByPart(h.Attempts)
	merged := t.Version.merge(doc, byPart, nil)
	if merged.Disputes != nil {
		chosen, step := t.advance([]reading{t.tieBreak(doc, merged, byPart[Settling])}, h, now)
		if step != nil {
			return step
		}
		merged, records = t.Version.merge(doc, byPart, choices(chosen[0].Record)), append(records, chosen...)
	}
	end := t.Version.conclude(doc, merged)
	end.Model = model
	end.Fallback = end.Status == Succeeded && slices.ContainsFunc(records, func(r End) bool { return r.Fallback })
	return end
}

func groupByPart(attempts []Attempt) map[int][]Attempt {
	byPart := map[int][]Attempt{}
	for _, a := range attempts {
		byPart[a.Part] = append(byPart[a.Part], a)
	}
	return byPart
}

// nameReject says in a reject which reading it came from. It leaves any other step as it is.
func nameReject(step Step, name string) Step {
	end, ok := step.(End)
	if !ok || end.Status != Rejected {
		return step
	}
	// To take a decline as "nothing here" could lose the items of a list unseen.
	if end.Reason == NotInDocument {
		end.Reason = InvalidOutput
	}
	end.Error, end.Candidate = name+": "+end.Error, nil
	return end
}

// merge joins the parts' records. It gives nothing while one is missing.
func (v *Version) merge(doc Document, byPart map[int][]Attempt, chosen []string) split.Merged {
	var records []json.RawMessage
	for n := 1; doc.hasPart(n); n++ {
		end, ok := accepted(byPart[n])
		if !ok {
			return split.Merged{}
		}
		records = append(records, end.Record)
	}
	return split.Merge(v.full.schema.Shape(), doc.division.parts, records, chosen)
}

// conclude holds a merged record against the whole schema, the rules and the whole document.
func (v *Version) conclude(doc Document, merged split.Merged) End {
	if merged.Gaps != nil {
		end := End{Status: Rejected, Reason: NotInDocument, Candidate: merged.Record}
		for _, path := range merged.Gaps {
			end.Problems = append(end.Problems, asProblem(parse.Decline{Field: path, Reason: "no part of the document gives it"}))
		}
		end.Error = ParsedReply{Problems: end.Problems}.Summary()
		return end
	}
	outcome, reading := v.read(doc, `{"record":`+string(merged.Record)+`}`, readAs{wire: true, exact: true})
	if outcome != Accepted {
		return End{
			Status: Rejected, Reason: InvalidOutput, Error: "the parts' records, merged: " + reading.Summary(),
			Problems: reading.Problems, Candidate: merged.Record,
		}
	}
	return End{Status: Succeeded, Record: reading.Record, Evidence: reading.Evidence}
}
