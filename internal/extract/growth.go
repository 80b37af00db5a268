package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"winnow/internal/accuracy/align"
	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
)

// A job whose document has a [task.Growth] keeps a record from an earlier version, and is asked for some fields alone.
// [task.Version.Growing] makes a whole record of each reply, so parts, readers, re-asks, tools and the checker work as ever.
// If the job ends with no record, the ledger gives it back the one that it had, unless that is [task.Growth.Invalid].

// keptRecord returns the End of a growth that asks for nothing, or cannot be asked for. Otherwise it returns nil.
func (j *job) keptRecord() Step {
	if _, err := j.Version.Growing(j.doc.Growth); err != nil {
		return Reject(Internal, err.Error())
	}
	if j.doc.Growth == nil || j.doc.Growth.Asked != nil {
		return nil
	}
	checked := j.Version.CheckRecord(j.doc, j.doc.Growth.Kept)
	if checked.Record == nil {
		return rejectRecord(End{}, InvalidOutput, checked.Summary(), checked.Problems)
	}
	return success(checked)
}

// keptItems follows the document in a call that asks for a field in the items of a list.
func (r *reading) keptItems() []llm.Message {
	if items := r.doc.KeptItems(); items != "" {
		return userMessage(endOfDocument + items)
	}
	return nil
}

// growthKey lets identical documents share an answer only if they keep the same values and need the same fields.
func (j *job) growthKey() string {
	if g := j.doc.Growth; g != nil {
		return fmt.Sprintf("\x00%q %s", g.Asked, g.Kept)
	}
	return ""
}

// hasKeptValues is false for a cached record that would change what a growth keeps, as one does that was corrected since.
func (j *job) hasKeptValues(record string) bool {
	g := j.doc.Growth
	return g == nil || jsonvalue.Equal(fields.Drop(json.RawMessage(record), g.Asked), g.Kept)
}

// addOrigin makes the End of a growth say where all of its values came from, and not only the new ones.
func (j *job) addOrigin(end *End) {
	g := j.doc.Growth
	if g == nil {
		return
	}
	if g.Readings != nil && !end.Cached {
		end.Voting = j.withKeptReadings(end)
	}
	if g.Corrected {
		end.Model, end.Fallback = "", false
		return
	}
	if !end.Fallback {
		end.Model = cmp.Or(g.Model, end.Model)
	}
	end.Fallback, end.Cached = end.Fallback || g.Fallback, end.Cached || g.Cached
}

// withKeptReadings gives each earlier reading what the same reader has now said of the new fields.
func (j *job) withKeptReadings(end *End) *Voting {
	g, shape, asked := j.doc.Growth, j.Version.Schema().Shape(), cmp.Or(end.Voting, &Voting{})
	readings := slices.Clone(g.Readings)
	for i, r := range asked.Readings {
		if i == len(readings) { // the tie-break model was not needed then
			readings = append(readings, vote.Reading{Role: r.Role, Model: r.Model})
		}
		if readings[i].Record == nil && r.Record != nil {
			readings[i].Record = json.RawMessage("{}")
		}
		readings[i].Record = fields.Copy(readings[i].Record, r.Record, g.Asked, pairAsVotesDo)
	}
	agreed := vote.Count(end.Record, readings, shape)
	for i := range readings {
		readings[i].Unasked = j.unasked(end.Record, i, i < max(1, len(asked.Readings)))
	}
	for path := range agreed {
		if vote.CountAsked(readings, path) == 1 {
			agreed[path] = 1
		}
	}
	for path, n := range asked.Agreed {
		if !j.Version.IsKept(path) {
			agreed[path] = n
		}
	}
	return &Voting{readings, agreed}
}

// unasked lists the values of a grown record that a reading was never asked for. The tie-break model reads only where the others differ.
func (j *job) unasked(record json.RawMessage, reading int, hasReadNow bool) (paths []string) {
	g := j.doc.Growth
	for _, value := range jsonvalue.Values(record) {
		wasAsked := reading < len(g.Readings) && g.Readings[reading].WasAsked(value.Path)
		if field := j.Version.Schema().FieldAt(value.Path); slices.ContainsFunc(g.Asked, field.IsWithin) {
			wasAsked = hasReadNow
		} else if slices.ContainsFunc(g.Restored, field.IsWithin) {
			wasAsked = reading == 0 // the others' words went when it was removed
		}
		if !wasAsked {
			paths = append(paths, value.Path)
		}
	}
	return paths
}

// Grown is a growth with the record that it gave. Its JSON form is read from the ledger.
type Grown struct {
	Plan   task.Growth
	Record json.RawMessage
}

// WithLaterFields gives a model's record the fields that models have since added to a person's correction of it, and takes away those that were removed.
func WithLaterFields(record json.RawMessage, growths []Grown) json.RawMessage {
	var removed []schema.FieldPath
	for _, g := range growths {
		record = fields.Copy(fields.Drop(record, g.Plan.Asked), g.Record, g.Plan.Asked, pairAsVotesDo)
		removed = append(slices.DeleteFunc(removed, func(field schema.FieldPath) bool {
			return slices.ContainsFunc(slices.Concat(g.Plan.Asked, g.Plan.Restored), field.IsWithin)
		}), g.Plan.Removed...)
	}
	return fields.Drop(record, removed)
}

func pairAsVotesDo(_ jsonvalue.Place, items []json.RawMessage, source json.RawMessage) []json.RawMessage {
	partners, theirs := make([]json.RawMessage, len(items)), jsonvalue.Items(source)
	for _, p := range (align.Options{}).Lists(items, theirs, nil) {
		partners[p.A] = theirs[p.B]
	}
	return partners
}

// reviewReason says why a person must approve a record, or returns "". asked is the voting of this round alone.
func (j *job) reviewReason(end *End, asked *Voting) string {
	shape := j.Version.Schema().Shape()
	if j.doc.Growth == nil {
		return j.Version.ReviewReason(j.doc, end.Record, end.signals(shape))
	}
	added := &End{Record: end.Record, Voting: asked, Fallback: end.Fallback && !j.doc.Growth.Fallback}
	if end.Score != nil {
		added.Score = &Score{Confidence: map[string]float64{}}
		for path, p := range end.Score.Confidence {
			if added.Score.Confidence[path] = p; j.Version.IsKept(path) {
				added.Score.Confidence[path] = 1
			}
		}
	}
	return j.Version.GrownReviewReason(j.doc, end.Record, end.signals(shape), added.signals(shape))
}

// FirstInput estimates the tokens of the first calls that one model gets for a document, or for its growth, and counts those calls.
func FirstInput(t task.Task, doc task.Document) (tokens, calls int) {
	j := newJob(t, doc, History{}, Conditions{})
	for _, r := range j.readings() {
		r.message, _ = r.Version.Render(r.doc) // the job will report it
		tokens, calls = tokens+r.compose(t.Policy.Models[0], stage{}, "").InputTokens(), calls+1
	}
	return tokens, calls
}
