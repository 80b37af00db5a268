package extract

import (
	"encoding/json"
	"reflect"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// Revalidate looks for a record in a history that was made under the version was. It leaves out the
// records that was may have forced: those bent to fit a constraint that has since been loosened, and those given
// after a complaint that would no longer be made. A job that had succeeded keeps its own record or
// gets none. A reject gets the earliest of its replies that passes and was not forced.
func (t Task) Revalidate(doc Document, h History, was *Version) (End, bool) {
	if !SameWording(was, t.Version) {
		return End{}, false // an old value could pass, and mean something else
	}
	doc = t.Version.Divide(doc)
	before, then := Task{was.withRepairsOf(t.Version), t.Policy}, h
	then.Attempts, h.Attempts = before.Restore(doc, h.Attempts), t.Restore(doc, h.Attempts)
	merged, _ := before.recordIn(doc, then)
	if doc.isSplit() && h.Record != nil && !sameJSON(merged.Record, h.Record) {
		return End{}, false // it is not known which of the replies the record was made from
	}
	// The choices of a settling call name the values of the replies that were taken then.
	onlyOwn := h.Record != nil || slices.ContainsFunc(h.Attempts, func(a Attempt) bool { return a.Part == Settling })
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
		own := judged[i].Outcome == Accepted && (a.Part > 0 || h.Record == nil || sameJSON(judged[i].Record, h.Record))
		if onlyOwn && !own || change.forced(text, then.Attempts[:i+1], h.Attempts[:i+1], h.Events) {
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

func sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(jsonvalue.Decode(a), jsonvalue.Decode(b))
}

// Loosens reports whether a reply that was asked for under one version may have been
// forced by a constraint of its schemas that another version has loosened.
func Loosens(was, now *Version) bool { return versionChange{was, now}.loosens() }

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

// relaxedRules takes a rule that has been changed as relaxed, since expressions cannot be compared.
func (c versionChange) relaxedRules() (relaxed []*rules.Program) {
	for i, was := range c.was.Rules {
		if !slices.ContainsFunc(c.now.Rules, func(now Rule) bool { return now.Check == was.Check }) {
			relaxed = append(relaxed, c.was.rules[i])
		}
	}
	return relaxed
}

func (c versionChange) relaxesAnything() bool {
	pathIsGone := func(path string) bool { return !slices.Contains(c.now.Grounded, path) }
	return c.dropsChecker() || len(c.relaxedRules()) > 0 || slices.ContainsFunc(c.was.Grounded, pathIsGone) || c.loosens()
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
		if slices.ContainsFunc(c.withdrawn(doc, earlier, now[i]), heeded) || c.gaveWay(doc, earlier, record) {
			return true
		}
	}
	return c.dropsChecker() && slices.ContainsFunc(events, func(e Event) bool {
		return e.Kind == VerifyEvent && e.Result == Objected && e.Attempt < final.N
	})
}

// gaveWay reports whether a record differs from an earlier reply where that broke a rule that has been relaxed.
// The reply may break the new rule too, but the model was told the old one's limit.
func (c versionChange) gaveWay(doc Document, earlier Attempt, record any) bool {
	if earlier.Outcome != BrokenRule && earlier.Outcome != Ungrounded {
		return false
	}
	candidate := jsonvalue.Decode(earlier.Candidate)
	return slices.ContainsFunc(c.relaxedRules(), func(rule *rules.Program) bool {
		return len(rules.Check([]*rules.Program{rule}, candidate, doc.Text, doc.Meta)) > 0 && !rule.SameInputs(candidate, record)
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
