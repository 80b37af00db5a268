package app

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/task/fields"
)

// LabelSources counts what a model of confidence was fitted to, by where it came from.
type LabelSources struct {
	Sources struct {
		Gold        confidence.Tally `json:"gold"`
		Corrections confidence.Tally `json:"corrections"`
		// Approvals are the records that an audit has judged right, or a reviewer has approved.
		Approvals confidence.Tally `json:"approvals"`
		Verdicts  confidence.Tally `json:"verdicts"`
	} `json:"sources"`
	// Examples counts the right records that have no record of a model beside them.
	Examples int `json:"examples"`
}

// gatheredLabels is the labels of one scope.
type gatheredLabels struct {
	confidence.Labels
	sources LabelSources
	// digests are those of the documents that they are from.
	digests [][]byte
	// uncorrected counts the records that an audit has judged wrong, with no word of which values are.
	uncorrected int
	warnings    []string
}

// gatherLabels reads the labels of all the groups that share the scope of a chosen one.
func (p *Project) gatherLabels(ctx context.Context, chosen report.RecordGroup, groups []report.RecordGroup, gold *GoldFile) (*gatheredLabels, error) {
	version, err := p.ledger.Version(ctx, chosen.JobVersion)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, group := range groups {
		if group.Version == chosen.Version {
			versions = append(versions, group.JobVersion)
		}
	}
	// Some jobs turn out to be duplicates, or to have no label that still stands.
	const mostJobs = 4 * confidence.MostDocuments
	g := new(gatheredLabels)
	err = p.ledger.Reports.EachLabelled(ctx, chosen.Scope, versions, mostJobs, func(l *report.Labelled) bool {
		g.add(l)
		return !g.IsFull()
	})
	if err != nil {
		return nil, err
	}
	if gold != nil {
		if count, example := unfitGold(gold.Records, version.Schema()); count > 0 {
			g.warnf("the schema does not allow %s, such as %s", display.Count(count, "gold record"), example)
		}
	}
	g.warnOfSkew()
	return g, p.addExamples(ctx, g, chosen.Task, version)
}

// addExamples takes the examples that a version lists or, if it has a pool, those of the pool as it now is.
func (p *Project) addExamples(ctx context.Context, g *gatheredLabels, name string, version *task.Version) error {
	for _, example := range version.Examples {
		g.addExample(example.Document, example.Record)
	}
	if version.Nearest == 0 {
		return nil
	}
	_, t, err := p.loadTaskIfAny(name)
	if t == nil {
		return err
	}
	pool, err := p.poolOf(ctx, *t)
	for _, example := range pool {
		g.addExample(example.Text, example.Record)
	}
	return err
}

// add takes the best word that there is on a job's record. A person's comes before a gold file's.
func (g *gatheredLabels) add(l *report.Labelled) {
	s := &g.sources.Sources
	source, truth, verdicts := &s.Verdicts, json.RawMessage(nil), map[string]bool{}
	switch {
	case l.Correction != nil:
		source, truth, verdicts = &s.Corrections, l.Correction, accuracy.Matching{Shape: l.Shape}.Judge(l.Correction, l.Record)
	case l.Vouched:
		source, truth = &s.Approvals, l.Record
		for _, v := range jsonvalue.Values(l.Record) {
			verdicts[v.Path] = true
		}
	case l.Gold != nil:
		source, truth = &s.Gold, fields.Drop(l.Gold, l.AfterGold)
		verdicts = l.Matching.Judge(truth, fields.Drop(l.Record, l.AfterGold))
	default:
		maps.Copy(verdicts, l.GoldVerdicts)
		if l.PartlyCorrected {
			source = &s.Corrections
		} else if l.PassedBefore {
			source = &s.Approvals
		}
	}
	for path, right := range l.Verdicts {
		if earlier, ok := verdicts[path]; ok && earlier != right {
			truth = nil
		}
		verdicts[path] = right
	}
	isUnlabelled := len(verdicts) == 0 && truth == nil
	if l.JudgedWrong && (isUnlabelled || source == &s.Approvals) {
		g.uncorrected++
	}
	if isUnlabelled {
		return
	}
	for _, field := range l.NewFields {
		g.NoteNewField(field)
	}
	g.digests = append(g.digests, l.JobDigest)
	source.Add(g.Add(&l.Answer, verdicts, truth))
}

func (g *gatheredLabels) addExample(text string, record json.RawMessage) {
	if g.AddExample(text, record) {
		g.sources.Examples++
	}
}

// warnOfSkew points out labels that are unlikely to be a fair sample of the records.
func (g *gatheredLabels) warnOfSkew() {
	s := g.sources.Sources
	fair := s.Gold.Documents + s.Verdicts.Documents
	switch {
	case s.Corrections.Documents > fair+s.Approvals.Documents:
		g.warnf("most labelled documents are corrections. If only wrong records were looked at, every confidence is too low; label a random sample too")
	case g.uncorrected > 0 && s.Approvals.Documents > 0:
		g.warnf("an audit has judged %s wrong without saying which values are. Until they are corrected, every confidence is too high",
			display.Count(g.uncorrected, "record"))
	case s.Approvals.Documents > fair+s.Corrections.Documents:
		g.warnf("most labelled documents are records that people passed whole. Unless they were drawn at random, confidence may be too high")
	}
	if g.IsFull() {
		g.warnf("there are more labels than a fit takes, so it used a random part of them")
	}
}

func (g *gatheredLabels) warnf(format string, args ...any) {
	g.warnings = append(g.warnings, fmt.Sprintf(format, args...))
}
