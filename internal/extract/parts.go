package extract

import (
	"encoding/json"
	"fmt"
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

// nextOfParts is Next for a document that is split. Its parts go one at a time.
func nextOfParts(task Task, doc Document, attempts []Attempt, now Conditions) Step {
	byPart := groupByPart(attempts)
	var last End
	fallback := false
	for n := 1; doc.hasPart(n); n++ {
		step := nextOfWhole(Task{task.Version.forParts, task.Policy}, doc.part(n), History{Attempts: byPart[n]}, now)
		end, ended := step.(End)
		if !ended || end.Status != Succeeded {
			return inPart(step, n, fmt.Sprintf("part %d of %d", n, len(doc.division.parts)))
		}
		last, fallback = end, fallback || end.Fallback
	}

	merged := task.Version.merge(doc, byPart, nil)
	if merged.Disputes != nil {
		step := nextOfWhole(Task{settling(), task.Policy}, task.Version.question(doc, merged), History{Attempts: byPart[Settling]}, now)
		end, ended := step.(End)
		if !ended || end.Status != Succeeded {
			return unsettled(step, merged)
		}
		merged, fallback = task.Version.merge(doc, byPart, choices(end.Record)), fallback || end.Fallback
	}
	end := task.Version.conclude(doc, merged)
	end.Model, end.Fallback = last.Model, fallback && end.Status == Succeeded
	return end
}

// limitLifetime holds a split document as a whole to the one limit that is not a part's own.
func (t Task) limitLifetime(step Step, h History) Step {
	calls := h.EarlierCalls
	for _, a := range h.Attempts {
		if a.Outcome.Answered() {
			calls++
		}
	}
	limits := t.Policy.Limits
	if _, asks := step.(Ask); asks && limits.LifetimeCalls > 0 && calls >= limits.LifetimeCalls {
		return Reject(OverLimit, limits.lifetimeReached())
	}
	return step
}

func groupByPart(attempts []Attempt) map[int][]Attempt {
	byPart := map[int][]Attempt{}
	for _, a := range attempts {
		byPart[a.Part] = append(byPart[a.Part], a)
	}
	return byPart
}

// inPart makes a part's step the document's.
func inPart(step Step, part int, name string) Step {
	switch step := step.(type) {
	case Ask:
		step.Part = part
		return step
	case End:
		if step.Status != Rejected {
			return step
		}
		// To take a decline as "nothing here" could lose the items of a list unseen.
		if step.Reason == NotInDocument {
			step.Reason = InvalidOutput
		}
		step.Error, step.Candidate = name+": "+step.Error, nil
		return step
	default:
		return step
	}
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
