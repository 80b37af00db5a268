package report

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
)

// A label that was given before a record grew holds for the values that the record has kept, and for no other.

// labelledPast is what a labelled job has been through.
type labelledPast struct {
	// GoldVersion is the job's version when its gold was given, and ModelVersion that of the record which was first corrected.
	GoldVersion, ModelVersion string
	// Growths are those since the document was read whole, and SinceCorrection those of them after the first correction.
	Growths []struct {
		Asked                                  []schema.FieldPath
		AfterGold, AfterCorrections, WasPassed bool
	}
	SinceCorrection []extract.Grown
	// Approved has the paths of the values that were approved before a growth.
	Approved []string
	// Kept and GrownKept are the latest correction's.
	Kept, GrownKept map[string]string
}

// labelledPastOfJob is the [labelledPast] of a job j, with its first correction c and its gold g.
const labelledPastOfJob = `(
	SELECT json_build_object(
		'GoldVersion', g.version, 'ModelVersion', c.previous_version, 'Kept', latest.kept, 'GrownKept', latest.grown_kept,
		'SinceCorrection', ` + grownSinceCorrection + `,
		'Growths', (
			SELECT json_agg(json_build_object('Asked', plan -> 'asked', 'AfterGold', round > g.round,
			                                  'AfterCorrections', started_at > latest.corrected_at, 'WasPassed', previous_verdict = 'right'))
			FROM winnow_private.growth WHERE job = j.id AND round > whole.round AND outcome NOT IN ('failed', 'cancelled')),
		'Approved', (
			SELECT json_agg(path) FROM (
				SELECT carried, previous_verdict FROM winnow_private.growth
				WHERE job = j.id AND round > whole.round AND outcome = 'grown' ORDER BY round DESC LIMIT 1
			) grown, winnow_private.values_of(j.record::jsonb) v
			WHERE previous_verdict IS DISTINCT FROM 'wrong' AND carried -> path -> 'approved' IS NOT NULL AND carried -> path -> 'value' = v.value))
	FROM (SELECT ` + db.WholeRound + ` AS round) whole LEFT JOIN winnow_private.correction latest ON latest.id = j.correction)`

// labelHistory brings labels to one version.
type labelHistory struct {
	version *task.Version
	grower  *task.Grower
	// versions has the earlier ones, by id.
	versions map[string]*task.Version
}

func (h labelHistory) loadVersions(ctx context.Context, r *Reader, jobs []int64) error {
	ids, err := db.Scan(ctx, r.pool, pgx.RowTo[string], `
		SELECT version FROM winnow_private.gold WHERE job = ANY($1) AND version IS NOT NULL
		UNION SELECT previous_version FROM winnow_private.correction WHERE job = ANY($1) AND previous_version IS NOT NULL`, jobs)
	for _, id := range ids {
		if h.versions[id], err = r.version(ctx, id); err != nil {
			break
		}
	}
	return err
}

// bringUpToDate reports false for a corrected job whose model answered another question than this version's.
func (h labelHistory) bringUpToDate(l *Labelled, past labelledPast) bool {
	var afterCorrections []schema.FieldPath
	if old := h.versions[past.GoldVersion]; old != nil {
		l.AfterGold = slices.Clone(h.grower.Fields(old).Added)
	}
	for _, g := range past.Growths {
		l.NewFields, l.PassedBefore = append(l.NewFields, g.Asked...), l.PassedBefore || g.WasPassed
		if g.AfterGold {
			l.AfterGold = append(l.AfterGold, g.Asked...)
		}
		if g.AfterCorrections {
			afterCorrections = append(afterCorrections, g.Asked...)
		}
	}
	l.NewFields = append(l.NewFields, l.AfterGold...)
	for _, path := range past.Approved {
		if _, isJudged := l.Verdicts[path]; !isJudged && !l.JudgedWrong && (l.Correction == nil || past.Kept != nil || past.GrownKept != nil) {
			l.Verdicts[path], l.PassedBefore = true, true
		}
	}

	old := h.versions[past.ModelVersion]
	switch {
	case old == nil, old.IDWithoutReview == h.version.IDWithoutReview && past.SinceCorrection == nil:
		if past.Kept != nil {
			l.keepOnly(past.Kept)
		}
	case old.IDWithoutReview != h.version.IDWithoutReview && h.grower.NeedsWhole(old) != nil, l.Record == nil:
		return false
	default:
		// A field that a person has corrected is not asked for again, so the model's value in it is an answer to other words.
		changes := h.grower.Fields(old)
		l.Record = extract.WithLaterFields(fields.Drop(l.Record, slices.Concat(changes.Reworded, changes.Removed)), past.SinceCorrection)
		h.judgeGrown(l, past, afterCorrections)
	}
	return true
}

// judgeGrown turns a correction into verdicts on the model's record, which has the fields that were added since. Nobody has corrected those that are unseen.
func (h labelHistory) judgeGrown(l *Labelled, past labelledPast, unseen []schema.FieldPath) {
	// The values of the corrected record that are still the model's, and that the correction does not vouch for.
	isModels, own := map[string]bool{}, past.GrownKept
	if own == nil {
		own = past.Kept
	}
	for _, path := range own {
		isModels[path] = true
	}
	kept, byCorrection := accuracy.Kept(l.Record, l.Correction), accuracy.Matching{Shape: l.Shape}.Judge(l.Correction, l.Record)
	l.keepOnly(kept)
	for _, v := range jsonvalue.Values(l.Record) {
		switch {
		case isModels[kept[v.Path]]:
		case slices.ContainsFunc(unseen, h.version.Schema().FieldAt(v.Path).IsWithin):
			delete(l.Verdicts, v.Path)
		default:
			l.Verdicts[v.Path] = byCorrection[v.Path]
		}
	}
}
