package report

import (
	"slices"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// JudgedWrong is the name by which a Filter takes the records whose current verdict is wrong.
const JudgedWrong = "judged_wrong"

// Filter narrows a batch's documents. Its zero value takes the latest revisions of all.
type Filter struct {
	// Statuses may hold JudgedWrong. The status succeeded leaves those records out.
	Statuses []string
	// Corrected takes only those whose record is a person's.
	Corrected bool
	// Gold takes only those whose whole record a person vouches for.
	Gold bool
	// Held takes only those that have a held value.
	Held bool
	// Replaced takes the earlier revisions, in place of the latest.
	Replaced bool
	// ForReview narrows nothing. It has a table laid out for a person who checks it, with candidates.
	ForReview bool
}

// jobs is the view to read. A growing job is shown with its earlier record, except to those who look for work to do or for gold.
func (f Filter) jobs() string {
	if f.ForReview || f.Gold || f.Held || slices.Contains(f.Statuses, string(extract.Pending)) || slices.Contains(f.Statuses, string(extract.Waiting)) {
		return jobsAsTheyAre
	}
	return deliveredJobs
}

func (f Filter) takesAll() bool { return f.Statuses == nil && !f.Corrected && !f.Gold && !f.Held }

// condition is all but Replaced, for a row j of that view. Statuses is $2, and Corrected $3.
func (f Filter) condition() string {
	condition := `(NOT $3 OR j.correction IS NOT NULL)
		AND ($2::text[] IS NULL OR CASE WHEN j.audit_verdict = 'wrong' THEN '` + JudgedWrong + `' ELSE j.status END = ANY($2))`
	if f.Gold {
		condition += " AND " + db.IsGold
	}
	if f.Held {
		condition += " AND j.batch = ANY(ARRAY(SELECT batch FROM winnow_private.certificate)) AND winnow_private.held_paths(j.id) IS NOT NULL"
	}
	return condition
}
