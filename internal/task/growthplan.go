package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/fields"
	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// Grower plans how records of earlier versions get to one version. It is not safe for concurrent use.
type Grower struct {
	to      *Version
	changes map[string]*versionChange
}

type versionChange struct {
	// fields is nil if the schemas cannot be compared field by field.
	fields *schema.FieldChanges
	// otherQuestion says what else has changed that a model is shown, or is empty.
	otherQuestion                                   string
	relaxesChecks, changesConstraints, onlyReorders bool
}

// NewGrower returns a Grower for a version.
func NewGrower(to *Version) *Grower { return &Grower{to, map[string]*versionChange{}} }

func (g *Grower) from(old *Version) *versionChange {
	c := g.changes[old.ID]
	if c == nil {
		c = &versionChange{fields: schema.CompareFields(old.Schema(), g.to.Schema())}
		var touched []schema.FieldPath
		if c.fields != nil {
			touched = slices.Concat(c.fields.Added, c.fields.Reworded, c.fields.Removed)
		}
		c.otherQuestion = otherQuestion(old, g.to, touched)
		if c.fields != nil && c.fields.OtherDescription {
			c.otherQuestion = "the schema's own title or description (a Pydantic class's name or docstring)"
		}
		rest := *old
		rest.Definition.Schema = g.to.Definition.Schema
		id, _ := rest.hash() // it has been encoded before
		c.changesConstraints = c.fields != nil && (Change{old, g.to}.LoosensSchema() || Change{g.to, old}.LoosensSchema())
		c.onlyReorders = id == g.to.ID && c.otherQuestion == "" && c.fields != nil && c.fields.IsEmpty() && !c.changesConstraints
		rest.Grounded = slices.DeleteFunc(slices.Clone(old.Grounded), func(path string) bool { _, stays := g.to.Schema().Field(path); return !stays })
		change := Change{&rest, g.to}
		c.relaxesChecks, g.changes[old.ID] = change.DropsChecker() || len(change.relaxedRules()) > 0 || change.groundsLess(), c
	}
	return c
}

// ChangesFields reports whether the schema has other fields than an old version's, or other words for them.
func (g *Grower) ChangesFields(old *Version) bool {
	if c := g.from(old).fields; c != nil {
		return !c.IsEmpty()
	}
	return !schema.SameWording(old.Schema(), g.to.Schema())
}

// Fields returns the fields in which the schema differs from an old version's. It is empty if they cannot be compared.
func (g *Grower) Fields(old *Version) *schema.FieldChanges {
	return cmp.Or(g.from(old).fields, &schema.FieldChanges{})
}

// ChangesConstraints reports whether some field allows other values than in an old version, as when it has another type.
func (g *Grower) ChangesConstraints(old *Version) bool { return g.from(old).changesConstraints }

// OnlyReorders reports whether a version differs from an old one in nothing but the way in which its schema is written.
func (g *Grower) OnlyReorders(old *Version) bool { return g.from(old).onlyReorders }

var errNoFields = errors.New("the schema has changed as a whole, and not field by field")

// NeedsWhole says why no model's record of an old version can grow, or returns nil.
func (g *Grower) NeedsWhole(old *Version) error {
	switch c := g.from(old); {
	case c.otherQuestion != "":
		return errors.New(c.otherQuestion + " changed")
	case c.fields == nil:
		return errNoFields
	default:
		return nil
	}
}

// Plan returns a record's growth, or says why it can have none. personal lists the changed fields that stay as a person gave them.
// A corrected record is never read whole again, so it grows whatever else has changed.
func (g *Grower) Plan(doc Document, past Past) (_ *Growth, personal []schema.FieldPath, _ error) {
	c := g.from(past.Version)
	switch err := g.NeedsWhole(past.Version); {
	case c.fields == nil, err != nil && !past.Corrected:
		return nil, nil, err
	case c.relaxesChecks && past.Complained && !past.Corrected:
		return nil, nil, errors.New("a check that is now gone or changed may have forced a value")
	}
	growth := &Growth{Before: past.Record, Kept: fields.Drop(past.Record, c.fields.Removed), Removed: c.fields.Removed, Origin: past.Origin}
	for _, condition := range past.Version.Review {
		growth.Reviewed = append(growth.Reviewed, condition.Check)
	}
	wanted := slices.Clone(c.fields.Reworded)
	if !past.Corrected {
		wanted = append(wanted, c.fields.Forced(jsonvalue.Decode(past.Record))...)
	}
	for _, field := range c.fields.Added {
		if !g.restore(growth, field, past.Earlier) {
			wanted = append(wanted, field)
		}
	}
	for _, field := range fields.Outermost(wanted) {
		if len(field) == 0 {
			return nil, nil, errors.New("a constraint that is now looser may have forced the record")
		} else if field = fields.Reach(growth.Kept, field); field != nil && past.isPersonal(field) {
			personal = append(personal, field)
		} else if field != nil {
			growth.ask(field)
		}
	}
	for _, p := range g.problemsOfKept(doc, growth) {
		field := g.to.Schema().FieldAt(p.Path)
		switch {
		case past.Corrected && (field == nil || past.isPersonal(field)):
			return nil, nil, fmt.Errorf("what a person gave does not pass the task as it is now%s", inField(field))
		case field == nil:
			return nil, nil, errors.New("the record does not pass the task as it is now")
		}
		growth.ask(field)
		growth.Invalid = !past.Corrected
	}
	if !past.Corrected && growth.Asked != nil && len(jsonvalue.Members(growth.Kept))+len(jsonvalue.Items(growth.Kept)) == 0 {
		return nil, nil, errors.New("no field stays as it was")
	}
	growth.Readings = slices.Clone(past.Readings)
	for i, r := range growth.Readings {
		growth.Readings[i].Record = fields.Drop(r.Record, slices.Concat(growth.Asked, growth.Removed))
	}
	_, err := g.to.Growing(growth)
	return growth, personal, err
}

// BlamesFields reports whether a constraint on some fields keeps a model's record from passing as it is.
func (g *Grower) BlamesFields(doc Document, old *Version, record json.RawMessage) bool {
	growth, _, err := g.Plan(doc, Past{Version: old, Record: record})
	return err == nil && growth.Asked != nil
}

// LeavesUnasked reports whether a person's edit of a record of an old version leaves a new or reworded field that no model has been
// asked for. If she gave the whole record, a new field that she has written out counts even if it is empty.
func (g *Grower) LeavesUnasked(doc Document, old *Version, edit Edit, isWhole bool) bool {
	growth, _, err := g.Plan(doc, Past{Origin: Origin{Corrected: true}, Version: old, Record: edit.After, Edits: []Edit{edit}})
	return err == nil && slices.ContainsFunc(growth.Asked, func(field schema.FieldPath) bool {
		only := []schema.FieldPath{field}
		isNew := slices.ContainsFunc(g.from(old).fields.Added, field.IsWithin)
		return !isWhole || !isNew || jsonvalue.Equal(fields.Drop(edit.After, only), edit.After)
	})
}

func inField(field schema.FieldPath) string {
	if field == nil {
		return ""
	}
	return ", in " + field.String()
}

func (g *Growth) ask(field schema.FieldPath) {
	g.Asked, g.Kept = fields.Outermost(append(g.Asked, field)), fields.Drop(g.Kept, []schema.FieldPath{field})
}

// problemsOfKept finds what is wrong with the kept values whatever the answer will be, so that no call is paid for in vain.
func (g *Grower) problemsOfKept(doc Document, growth *Growth) []parse.Problem {
	v, record := g.to, jsonvalue.Decode(growth.Kept)
	problems := slices.DeleteFunc(parse.Read(string(growth.Kept), v.Schema(), parse.Options{NoRepair: true}).Problems, func(p parse.Problem) bool {
		return slices.ContainsFunc(growth.Asked, v.Schema().FieldAt(p.Path).IsWithin) || p.Path == "" && growth.Asked != nil
	})
	if !growth.Corrected {
		problems = append(problems, v.checkGrounding(doc, record).Problems...)
	}
	if len(problems) > 0 {
		return problems
	}
	for i, rule := range v.Rules {
		if growth.isReadBy(rule.Check) {
			continue
		}
		for _, broken := range rules.Check(v.rules[i:i+1], v.Schema().WithNumbers(record), doc.Text, doc.Meta) {
			problems = append(problems, parse.Problem{Kind: BrokenRule, Path: broken.Path, Message: broken.Message})
		}
	}
	return problems
}

// isReadBy reports whether an expression may read a field that is asked for. It goes by the field's name.
func (g *Growth) isReadBy(expression string) bool {
	return slices.ContainsFunc(g.Asked, func(field schema.FieldPath) bool {
		isNamed, _ := regexp.MatchString(`(^|\W)`+regexp.QuoteMeta(field[len(field)-1])+`(\W|$)`, expression) // a quoted name always compiles
		return isNamed
	})
}
