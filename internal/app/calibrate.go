package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// GoldFile is records that are known to be right, and how a model's are compared with them.
type GoldFile struct {
	Name     string
	Records  []accuracy.Gold
	Matching accuracy.Matching
}

// goldFor returns the file as it is compared with a batch's records: by the batch's schema. It may be nil.
func (p *Project) goldFor(ctx context.Context, batch BatchSummary, gold *GoldFile) (*GoldFile, error) {
	if gold == nil {
		return nil, nil
	}
	version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID)
	if errors.Is(err, ErrNotFound) { // a batch with no job has nothing to compare
		return gold, nil
	} else if err != nil {
		return nil, err
	}
	fitted := *gold
	fitted.Matching.Shape = version.Schema().Shape()
	return &fitted, nil
}

// Calibration is what came of fitting a model of confidence to a task's labels.
type Calibration struct {
	Task    string `json:"task"`
	Version string `json:"task_version"`
	// Calibrated says that a model was stored. If not, KeptEarlier says that an earlier one stays in force.
	Calibrated  bool `json:"calibrated"`
	KeptEarlier bool `json:"kept_earlier,omitempty"`
	confidence.Report
	LabelSources
	// AbsentGold lists the gold ids that the batch lacks.
	AbsentGold []string `json:"absent_gold,omitempty"`
	// Scored counts the task's records that have a confidence from this calibration. The three
	// others count those that it does not hold for.
	Scored        int64 `json:"scored_records"`
	OtherVersions int64 `json:"records_of_other_versions"`
	OtherModels   int64 `json:"records_of_other_models"`
	Pruned        int64 `json:"pruned_records"`
	// Withdrawn counts the records that waited in review for lack of a confidence, and are now due again.
	Withdrawn int64    `json:"withdrawn_from_review"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Calibrate stores any gold for a batch, fits a model to all the labels of the task version and the models that
// made the batch, and scores their records in every batch. It calls no model, and goes on where an earlier try stopped.
func (p *Project) Calibrate(ctx context.Context, address Address, gold *GoldFile) (c Calibration, err error) {
	batch, err := p.Batch(ctx, address)
	if err != nil {
		return c, err
	}
	groups, err := p.ledger.Reports.RecordGroups(ctx, batch.Task)
	if err != nil {
		return c, err
	}
	chosen, err := p.chooseGroup(ctx, batch, groups)
	if err != nil {
		return c, err
	}
	scope := chosen.Scope
	c.Task, c.Version = chosen.Task, chosen.JobVersion
	if gold, err = p.goldFor(ctx, batch, gold); err != nil {
		return c, err
	} else if gold != nil {
		if c.AbsentGold, err = p.saveGold(ctx, batch, gold); err != nil {
			return c, err
		}
	}
	labels, err := p.gatherLabels(ctx, chosen, groups, gold)
	if err != nil {
		return c, err
	}
	model, fit := labels.Fit()
	c.Report, c.LabelSources, c.Warnings = fit, labels.sources, labels.warnings
	if model == nil {
		earlier, err := p.ledger.Reports.Calibrations(ctx, scope.Task)
		c.KeptEarlier = slices.ContainsFunc(earlier, func(e report.Calibration) bool { return e.Scope == scope })
		return c, err
	}
	if model.Unlabelled != nil {
		c.Warnings = append(c.Warnings, fmt.Sprintf("there is no confidence for %s: a field that is newer than the labels needs some of its own, in %d documents",
			strings.Join(model.Unlabelled, ", "), confidence.Fewest.Documents))
	}
	if !fit.BeatsChance {
		c.Warnings = append(c.Warnings, "these labels do not show that it ranks values better than chance, "+
			"so a confidence says little more than how many values are right in all; more labels or a reader may help")
	}
	stored, err := p.ledger.SaveCalibration(ctx, scope, model, labels.digests)
	if err != nil {
		return c, err
	}
	c.Calibrated = true
	err = p.scoreTask(ctx, stored, model, &c)
	return c, err
}

// chooseGroup chooses, of the version that a batch was last run under, the models that made most of its records.
func (p *Project) chooseGroup(ctx context.Context, batch BatchSummary, groups []report.RecordGroup) (report.RecordGroup, error) {
	own := slices.DeleteFunc(slices.Clone(groups), func(g report.RecordGroup) bool { return g.Batch != batch.ID || g.Pruned })
	if len(own) == 0 {
		return report.RecordGroup{}, Invalidf("%s/%s has no record from a model, with its text, to learn from; run it first, or name another batch with --batch",
			batch.Task, batch.Batch)
	}
	version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID)
	if err != nil {
		return report.RecordGroup{}, err
	}
	return own[max(slices.IndexFunc(own, func(g report.RecordGroup) bool { return g.Version == version.IDWithoutReview }), 0)], nil
}

// saveGold also stores the file's verdicts on single values, and returns the ids that the batch lacks.
func (p *Project) saveGold(ctx context.Context, batch BatchSummary, gold *GoldFile) (absent []string, _ error) {
	const recordsAtOnce = 200
	for some := range slices.Chunk(gold.Records, recordsAtOnce) {
		jobs, err := p.ledger.SaveGold(ctx, batch.ID, some, gold.Matching)
		if err != nil {
			return nil, err
		}
		var labels []store.Label
		for _, g := range some {
			i := slices.IndexFunc(jobs, func(j store.GoldJob) bool { return j.ID == g.ID })
			if i < 0 {
				absent = append(absent, g.ID)
				continue
			}
			for path, right := range gold.Matching.Judge(g.Record, jobs[i].Record) {
				labels = append(labels, store.Label{
					Job: jobs[i].Job, Record: jobs[i].Record, Path: path, Right: right, By: cmp.Or(gold.Name, "gold"), FromGold: true,
				})
			}
		}
		if _, err := p.ledger.SaveLabels(ctx, labels); err != nil {
			return nil, err
		}
	}
	return absent, nil
}
