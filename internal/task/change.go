package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/fields"
	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// SameQuestion reports whether two versions put the same question to a model,
// so that a reply to one is also a reply to the other. Constraints may differ,
// since a reply can be checked against them afterwards. The schema's fields and
// their descriptions may not: a model cannot have answered what it was not asked.
func SameQuestion(a, b *Version) bool {
	return otherQuestion(a, b, nil) == "" &&
		schema.SameWording(a.Schema(), b.Schema()) &&
		(a.SimplePrompt == nil) == (b.SimplePrompt == nil) &&
		(a.SimplePrompt == nil || schema.SameWording(a.SimplePrompt.Schema, b.SimplePrompt.Schema))
}

// otherQuestion names a difference in what two versions show a model beside the schema, or returns "". The examples may differ in some fields.
func otherQuestion(a, b *Version, except []schema.FieldPath) string {
	sameElsewhere := func(x, y Example) bool {
		x.Record, y.Record = fields.Drop(x.Record, except), fields.Drop(y.Record, except)
		return sameExample(x, y)
	}
	switch {
	case a.Instructions != b.Instructions:
		return "the instructions"
	case a.Prompt != b.Prompt:
		return "the prompt"
	case a.Split != b.Split || a.Pages != b.Pages:
		return "split or pages"
	case a.AskPerson != b.AskPerson || !slices.Equal(a.Tools, b.Tools):
		return "the tools"
	case a.Nearest != b.Nearest || !slices.EqualFunc(a.Examples, b.Examples, sameElsewhere):
		return "the examples"
	default:
		return ""
	}
}

// sameExample compares stored forms, since storing changes the spacing and the escapes of JSON.
func sameExample(a, b Example) bool {
	storedA, errA := json.Marshal(a)
	storedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(storedA, storedB)
}

// WithNoRepair returns the version as it would read replies with another setting of NoRepair. The ID stays the same.
func (v *Version) WithNoRepair(noRepair bool) *Version {
	if v == nil || v.NoRepair == noRepair {
		return v
	}
	changed := *v
	changed.NoRepair, changed.ForParts = noRepair, v.ForParts.WithNoRepair(noRepair)
	return &changed
}

// Change is the step from the version that replies were given under to a newer one.
//
// A constraint can force a wrong value: told that a weight is at most 5, a model may answer 5
// for a document that says 7. Once the constraint is relaxed, such a reply must not be reused.
type Change struct{ Old, New *Version }

// LoosensSchema reports whether a constraint of the schemas is looser than it was.
func (c Change) LoosensSchema() bool {
	return slices.ContainsFunc(c.schemaChanges(true), (*schema.Change).Loosens)
}

// DropsChecker reports whether records no longer go to the checker.
func (c Change) DropsChecker() bool { return c.Old.Verify && !c.New.Verify }

// RelaxesAnything reports whether any check is weaker than it was.
func (c Change) RelaxesAnything() bool {
	return c.DropsChecker() || len(c.relaxedRules()) > 0 || c.groundsLess() || c.LoosensSchema()
}

// groundsLess counts a list that gives way to GroundAll too, since only a list covers enums and empty strings.
func (c Change) groundsLess() bool {
	noLongerListed := func(path string) bool { return !slices.Contains(c.New.Grounded, path) }
	return c.Old.GroundAll && !c.New.GroundAll || slices.ContainsFunc(c.Old.Grounded, noLongerListed)
}

// SchemaMayHaveForced reports whether a loosened constraint of a schema may have forced a value
// in a record. fallback says that its model may have been shown the simpler schema.
func (c Change) SchemaMayHaveForced(record any, fallback bool) bool {
	return slices.ContainsFunc(c.schemaChanges(fallback), func(s *schema.Change) bool { return s.MayHaveForced(record) })
}

// RuleMayHaveForced reports whether an earlier reply broke a rule that is now relaxed, and the record
// differs from that reply in the values that the rule reads. The earlier reply may break the new
// rule too, but the model was told the old one.
func (c Change) RuleMayHaveForced(doc Document, earlier ParsedReply, record any) bool {
	if !earlier.failsOn(BrokenRule, Ungrounded) {
		return false
	}
	candidate, record := c.Old.Schema().WithNumbers(jsonvalue.Decode(earlier.Candidate)), c.Old.Schema().WithNumbers(record)
	return slices.ContainsFunc(c.relaxedRules(), func(rule *rules.Program) bool {
		return len(rules.Check([]*rules.Program{rule}, candidate, doc.Text, doc.Meta)) > 0 && !rule.SameInputs(candidate, record)
	})
}

// WithdrawnProblems lists the problems that the old version found in a reply and the new one would not.
func (c Change) WithdrawnProblems(doc Document, underOld, underNew ParsedReply) []parse.Problem {
	remaining := underNew.Problems
	if underNew.failsOn(parse.Schema) && underOld.failsOn(BrokenRule, Ungrounded) {
		// The new schema is tighter and refused the reply, so the later checks have not run yet.
		remaining = c.New.checkValues(doc, jsonvalue.Decode(underOld.Candidate)).Problems
	}
	return slices.DeleteFunc(slices.Clone(underOld.Problems), func(p parse.Problem) bool {
		switch p.Kind {
		case parse.Schema:
			return slices.Contains(remaining, p) || !c.LoosensSchema()
		case BrokenRule, Ungrounded:
			return slices.ContainsFunc(remaining, func(r parse.Problem) bool {
				return r.Kind == p.Kind && r.Path == p.Path && (p.Path != "" || r.Message == p.Message)
			})
		default:
			return true
		}
	})
}

func (c Change) schemaChanges(withSimple bool) []*schema.Change {
	changes := []*schema.Change{schema.Compare(c.Old.Schema(), c.New.Schema())}
	if withSimple && c.Old.SimplePrompt != nil {
		changes = append(changes, schema.Compare(c.Old.SimplePrompt.Schema, cmp.Or(c.New.SimplePrompt, c.New.FullPrompt).Schema))
	}
	return changes
}

// relaxedRules counts every rule that was changed or removed, since expressions cannot be compared.
func (c Change) relaxedRules() (relaxed []*rules.Program) {
	for i, old := range c.Old.Rules {
		if !slices.ContainsFunc(c.New.Rules, func(r Rule) bool { return r.Check == old.Check }) {
			relaxed = append(relaxed, c.Old.rules[i])
		}
	}
	return relaxed
}
