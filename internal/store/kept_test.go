package store

import (
	"fmt"
	"testing"

	"winnow/internal/extract"
)

// acceptingSome gives the batch a certificate that accepts the values of one job that have a rank of 1.
func (r *rig) acceptingSome(job *Job, ranks string) {
	r.rows(fmt.Sprintf(`
		INSERT INTO winnow_private.sample (batch, calibration) VALUES (%[1]d, 0);
		INSERT INTO winnow_private.certificate (sample, batch, target, plan, planned, state, cutoff) VALUES (1, %[1]d, 0.9, '{}', 1, 'certified', 1);
		INSERT INTO winnow_private.covered (sample, job, record_key, version, ranks)
		SELECT 1, id, winnow_private.record_key(record), version, '%[3]s' FROM winnow_private.job WHERE id = %[2]d`, r.batch, job.Number, ranks))
}

func TestACorrectionVouchesForWhatItChanges(t *testing.T) {
	const states = `SELECT value #>> '{}', held, verdict FROM winnow.field_values ORDER BY path`
	certified := func(r *rig) *Job {
		job := r.withRecord("a", `{"l":["gone","accepted","held","wrong"],"z":"old"}`)
		r.acceptingSome(job, `{"l[0]":0,"l[1]":1,"l[2]":0,"l[3]":1,"z":0}`)
		return job
	}
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"and the rest keep their state, wherever they move": func(t *testing.T, r *rig) {
			job := certified(r)
			r.label("a", "l[3]", false)
			r.correct(job, `{"l":["accepted","held","wrong"],"z":"new"}`)
			r.want(states, "accepted|f|NULL; held|t|NULL; wrong|t|wrong; new|f|right")

			r.correct(job, `{"l":["held","accepted"],"z":"old"}`)
			r.want(states, "held|t|NULL; accepted|f|NULL; old|f|right")
			equal(t, len(r.goldIDs()), 0)

			r.label("a", "l[0]", true)
			r.want(states, "held|f|right; accepted|f|NULL; old|f|right")
			equal(t, len(r.goldIDs()), 0) // nobody has seen the accepted value
			r.label("a", "l[1]", true)
			equal(t, r.goldIDs(), []string{"a"})
			for _, person := range []string{"another", "judge"} {
				ok(t, r.NoteVerdict(t.Context(), Reviewer{Batch: r.batch, Name: person}, "a", "l[0]"))
				step, err := r.LastStep(t.Context(), r.batch, person)
				ok(t, err)
				if equal(t, step != nil, person == "judge"); step != nil {
					ok(t, r.UndoStep(t.Context(), *step))
				}
			}
			r.want(`SELECT held FROM winnow.results`, `["l[0]"]`)
		},
		"and what an audit has held stays held": func(t *testing.T, r *rig) {
			job := certified(r)
			ok(t, r.audit(r.storyOf("a"), false, "auditor"))
			r.correct(job, `{"l":["accepted"],"z":"new"}`)
			r.want(states, "accepted|t|NULL; new|f|right")
		},
		"and for the rest if an audit has judged the record right": func(t *testing.T, r *rig) {
			job := certified(r)
			ok(t, r.audit(r.storyOf("a"), true, "auditor"))
			r.correct(job, `{"l":["held"],"z":"new"}`)
			r.want(states, "held|f|right; new|f|right")
		},
		"and for the rest if its author was asked about them": func(t *testing.T, r *rig) {
			job := certified(r)
			_, err := r.Correct(t.Context(), Correction{Job: job.Number, End: extract.End{Record: []byte(`{"l":["held"]}`)}, Version: "v1", Whole: true, Seen: AnyStamp})
			ok(t, err)
			r.correct(job, `{"l":["held"],"z":"new"}`)
			r.want(states, "held|f|right; new|f|right")
		},
	})
}
