package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/evidence"
	"winnow/internal/task/schema"
)

// ValueToJudge is what a judge is shown of a value. Its JSON form has nothing that tells how far Winnow trusts it.
type ValueToJudge struct {
	ValueRef
	Value json.RawMessage `json:"value"`
	// Verdict is left for the judge to fill in.
	Verdict *string `json:"verdict"`
	// Description is that of the value's field in the schema.
	Description string `json:"description,omitempty"`
	// Item is the item of a list that the value is a part of.
	Item json.RawMessage `json:"item,omitempty"`
	// Excerpt is the part of the document around the value, which stands between ⟦ and ⟧ if it was found.
	Excerpt string `json:"excerpt"`
	// IsElsewhereToo says that the document has the value in other places than the excerpt's, which may be the ones that count.
	IsElsewhereToo bool `json:"elsewhere_too,omitempty"`
	// IsDrawn says that the value is shown as one of the certificate's sample, and not as a held one.
	IsDrawn bool   `json:"drawn"`
	Stamp   string `json:"stamp"`

	// Label and Text are the field and the value in a person's words. Row is the same of each value of its item.
	Label, Text string       `json:"-"`
	Row         []ShownValue `json:"-"`

	Story *Story `json:"-"`
	// Evidence is where the document has the value.
	Evidence evidence.Location `json:"-"`

	schema *schema.Schema
}

// excerptLength is about as many characters as a terminal shows without scrolling.
const excerptLength = 1200

// Value reads a value of one of the queues. It returns [ErrNotFound] if the record has none at that path.
func (j Judging) Value(ctx context.Context, queue Queue, ref ValueRef) (*ValueToJudge, error) {
	p := j.project
	story, err := p.Story(ctx, AddressOf(j.batch), ref.ID, 0)
	if err != nil {
		return nil, err
	}
	version, err := p.ledger.Version(ctx, story.Version)
	if err != nil {
		return nil, err
	}
	v := &ValueToJudge{ValueRef: ref, IsDrawn: queue == SampleQueue, Stamp: story.ShortStamp(), Story: story, schema: version.Schema()}
	if !v.find(jsonvalue.Place{}, story.Record, v.schema.Shape()) {
		return nil, notFoundf("the record of %s has just changed; try again", ref.ID)
	}
	v.putInWords()
	v.Evidence = p.locateValue(ctx, story, ref.Path)
	v.Excerpt, v.IsElsewhereToo = v.ExcerptOf(excerptLength), len(v.Evidence.Places) > 1 && !v.Evidence.IsMisplaced
	return v, nil
}

// find looks for the value inside another, and fills in the nearest description and item around it.
func (v *ValueToJudge) find(at jsonvalue.Place, value json.RawMessage, shape *schema.Shape) (found bool) {
	if found = at.Path == v.Path; found {
		v.Value = value
	}
	for _, m := range jsonvalue.Members(value) {
		found = found || v.find(at.Member(m.Name), m.Value, shape.Member(m.Name))
	}
	for i, item := range jsonvalue.Items(value) {
		if found {
			break
		}
		if found = v.find(at.Item(i), item, shape.Item(i)); found && v.Item == nil && at.Item(i).Path != v.Path {
			v.Item = item
		}
	}
	if found && shape != nil && at.Path != "" {
		v.Description = cmp.Or(v.Description, shape.Description)
	}
	return found
}

// ExcerptOf returns about length characters of the document, with the value in their middle.
func (v *ValueToJudge) ExcerptOf(length int) string {
	text := []rune(v.Story.Document)
	var span evidence.Place
	// A place away from the value's item would seem to bear it out.
	if places := v.Evidence.Places; len(places) > 0 && !v.Evidence.IsMisplaced && places[0].End <= len(text) {
		span = places[0]
	}
	start := max(0, min(span.Start-length/2, len(text)-length))
	end := min(len(text), max(span.End, start+length))
	excerpt := string(text[start:end])
	if span.End > 0 {
		excerpt = string(text[start:span.Start]) + "⟦" + string(text[span.Start:span.End]) + "⟧" + string(text[span.End:end])
	}
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(text) {
		excerpt += "…"
	}
	return content.SeparatePages(excerpt)
}

// standing is what is known of the value.
func (v *ValueToJudge) standing() FieldValue {
	if i := slices.IndexFunc(v.Story.Values, func(known FieldValue) bool { return known.Path == v.Path }); i >= 0 {
		return v.Story.Values[i]
	}
	return FieldValue{}
}

// JudgedBy is who has judged the value, if anyone has.
func (v *ValueToJudge) JudgedBy() string { return v.standing().JudgedBy }

func (v *ValueToJudge) belongsIn(queue Queue) bool {
	known := v.standing()
	if queue == WrongQueue {
		return known.Verdict == report.Wrong
	}
	return known.Verdict == "" && (known.Held || queue == SampleQueue)
}
