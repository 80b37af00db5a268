package extract

import (
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// Revalidate looks for a record in a history that was made under the version was. It leaves out the
// records that was may have forced: those bent to fit a constraint that has since been loosened, and those given
// after a complaint that would no longer be made. A job that had succeeded keeps its own record or
// gets none. A reject gets the earliest of its replies that passes and was not forced.
func (t Task) Revalidate(doc Document, h History, was *Version) (End, bool) {
	if redescribesAField(was.Definition, t.Version.Definition) {
		return End{}, false // an old value could pass, and mean something else
	}
	doc = t.Version.Divide(doc)
	if doc.isSplit() && was.Split != t.Version.Split {
		h.Attempts = nil // the replies are about other parts of the text
	}
	before, then := Task{was.withRepairsOf(t.Version), t.Policy}, h
	then.Attempts, h.Attempts = before.Restore(doc, h.Attempts), t.Restore(doc, h.Attempts)
	_, succeeded := before.recordIn(before.Version.Divide(doc), then)
	// The choices of a settling call name the values of the replies that were taken then.
	onlyOwn := succeeded || slices.ContainsFunc(h.Attempts, func(a Attempt) bool { return a.Part == Settling })
	judged := withObjections(then.Attempts, h.Events)

	attempts := slices.Clone(h.Attempts)
	for i, a := range h.Attempts {
		if a.Outcome != Accepted || a.Part == Settling {
			continue
		}
		change, text := versionChange{was, t.Version}, doc
		if a.Part > 0 {
			change, text = versionChange{was.forParts, t.Version.forParts}, doc.part(a.Part)
		}
		if onlyOwn && judged[i].Outcome != Accepted || change.forced(text, then.Attempts[:i+1], h.Attempts[:i+1], h.Events) {
			attempts[i].Outcome, attempts[i].ParsedReply = Interrupted, ParsedReply{}
		}
	}
	h.Attempts = attempts
	if (versionChange{was, t.Version}).relaxesAnything() {
		// A record from a cache or an earlier round does not show what its model was told.
		h.Events = filter(h.Events, func(e Event) bool { return e.Result != Hit })
	}
	return t.recoverFrom(doc, h)
}

// Loosens reports whether a reply that was asked for under one definition may have been
// forced by a constraint of its schemas that another definition has loosened.
func Loosens(was, now Definition) bool {
	before, errBefore := Compile(Definition{Schema: was.Schema, SimpleSchema: was.SimpleSchema})
	after, errAfter := Compile(Definition{Schema: now.Schema, SimpleSchema: now.SimpleSchema})
	return errBefore != nil || errAfter != nil || versionChange{before, after}.loosens()
}

// withRepairsOf returns v as it would read replies with another's setting for repairs, which forces nothing.
func (v *Version) withRepairsOf(other *Version) *Version {
	if v == nil || v.NoRepair == other.NoRepair {
		return v
	}
	alike := *v
	alike.NoRepair, alike.forParts = other.NoRepair, v.forParts.withRepairsOf(other)
	return &alike
}

// versionChange is the step from the version that replies were asked under to another.
type versionChange struct{ was, now *Version }

// schemas compares the schemas that a model may have been shown.
func (c versionChange) schemas(fallback bool) []*schema.Change {
	changes := []*schema.Change{schema.Compare(c.was.full.schema, c.now.full.schema)}
	if fallback && c.was.simple != nil {
		now := c.now.full
		if c.now.simple != nil {
			now = c.now.simple
		}
		changes = append(changes, schema.Compare(c.was.simple.schema, now.schema))
	}
	return changes
}

func (c versionChange) loosens() bool {
	return slices.ContainsFunc(c.schemas(true), (*schema.Change).Loosens)
}

func (c versionChange) dropsChecker() bool { return c.was.Verify && !c.now.Verify }

// relaxesAnything takes a rule that has been changed as relaxed, since expressions cannot be compared.
func (c versionChange) relaxesAnything() bool {
	ruleIsGone := func(was Rule) bool {
		return !slices.ContainsFunc(c.now.Rules, func(now Rule) bool { return now.Check == was.Check })
	}
	pathIsGone := func(path string) bool { return !slices.Contains(c.now.Grounded, path) }
	return c.dropsChecker() || slices.ContainsFunc(c.was.Rules, ruleIsGone) || slices.ContainsFunc(c.was.Grounded, pathIsGone) || c.loosens()
}

// forced judges the last of some attempts, which are given as each version reads them.
func (c versionChange) forced(doc Document, then, now []Attempt, events []Event) bool {
	last := len(now) - 1
	final, record := then[last], jsonvalue.Decode(now[last].Record)
	if slices.ContainsFunc(c.schemas(final.Stage > 0), func(s *schema.Change) bool { return s.MayHaveForced(record) }) {
		return true
	}
	for i, earlier := range then[:last] {
		if earlier.Part != final.Part || earlier.Decline != nil {
			continue
		}
		// A complaint that the final reply still earned has not moved the model.
		heeded := func(p parse.Problem) bool { return !slices.Contains(final.Problems, p) }
		if slices.ContainsFunc(c.withdrawn(doc, earlier, now[i]), heeded) {
			return true
		}
	}
	return c.dropsChecker() && slices.ContainsFunc(events, func(e Event) bool {
		return e.Kind == VerifyEvent && e.Result == Objected && e.Attempt < final.N
	})
}

// withdrawn lists the complaints about a reply that the new version would not make.
func (c versionChange) withdrawn(doc Document, then, now Attempt) []parse.Problem {
	if now.Outcome == Schema && (then.Outcome == BrokenRule || then.Outcome == Ungrounded) {
		// A tightened schema keeps the rules from being heard.
		candidate := jsonvalue.Decode(then.Candidate)
		now.Problems = c.now.brokenRules(doc, candidate)
		c.now.ground(doc, candidate, &now.ParsedReply)
	}
	return slices.DeleteFunc(slices.Clone(then.Problems), func(p parse.Problem) bool {
		switch Outcome(p.Kind) {
		case Schema:
			return slices.Contains(now.Problems, p) || !c.loosens()
		case BrokenRule, Ungrounded:
			return slices.ContainsFunc(now.Problems, func(still parse.Problem) bool {
				return still.Kind == p.Kind && still.Path == p.Path && (p.Path != "" || still.Message == p.Message)
			})
		default:
			return true
		}
	})
}
