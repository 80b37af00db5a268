package app

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
)

// sql runs a statement in the ledger, and returns the first column of its rows.
func (r *rig) sql(statement string) []string {
	conn := must(pgx.Connect(r.t.Context(), r.settings.DatabaseURL))
	defer conn.Close(r.t.Context())
	return must(pgx.CollectRows(must(conn.Query(r.t.Context(), statement)), pgx.RowTo[string]))
}

func (r *rig) letAnnsLeaseLapse() {
	r.sql(`UPDATE winnow_private.review_lease SET expires_at = expires_at - interval '5 minutes' WHERE person = 'ann'`)
}

func weights(n int) (replies []string) {
	for i := range n {
		replies = append(replies, fmt.Sprintf(`{"kg":%d}`, i))
	}
	return replies
}

func (r *rig) toAudit(person string) (*Story, Handout) {
	story, h, err := r.NextToAudit(r.t.Context(), r.batch(), person)
	equal(r.t, err, nil)
	return story, h
}

func (r *rig) benAudits() string {
	story, _ := r.toAudit("ben")
	equal(r.t, r.judge(story, Verdict{Right: true, By: "ben", Seen: story.Stamp}), nil)
	return story.ID
}

func TestPeopleWhoAskAtOnceGetDifferentRecords(t *testing.T) {
	const records = listedAtFirst + 4
	r := newRig(t, "")
	r.run(weights(records)...)
	var (
		asking sync.WaitGroup
		ids    = make([]string, records)
	)
	for i := range ids {
		asking.Go(func() {
			story, _ := r.toAudit(fmt.Sprint("person ", i))
			ids[i] = story.ID
		})
	}
	asking.Wait()
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(ids)))), records)

	_, late := r.toAudit("late")
	equal(t, []any{late.Item == nil, len(late.Others)}, []any{true, records})
	equal(t, r.EndLeases(t.Context(), "person 7"), nil)
	again, _ := r.toAudit("person 9")
	freed, _ := r.toAudit("late")
	equal(t, []string{again.ID, freed.ID}, []string{ids[9], ids[7]})
}

func TestALeaseIsRenewedOnlyForTheRecordThatIsOpen(t *testing.T) {
	r := newRig(t, "")
	r.run(weights(2)...)
	ctx, first, second := t.Context(), Item{Job: r.story("d0").Job}, Item{Job: r.story("d1").Job}
	ann, ben := Reviewer{Batch: r.batch().ID, Queue: RecordQueue, Name: "ann"}, Reviewer{Batch: r.batch().ID, Queue: AuditQueue, Name: "ben"}

	must(r.TakeLease(ctx, ann, first))
	r.letAnnsLeaseLapse()
	must(r.RenewLease(ctx, ann, first))
	equal(t, must(r.TakeLease(ctx, ben, first)), []string{"ann"})

	must(r.TakeLease(ctx, ann, second))
	must(r.RenewLease(ctx, ann, first)) // from the page that she has left
	equal(t, must(r.TakeLease(ctx, ben, second)), []string{"ann"})

	r.letAnnsLeaseLapse()
	equal(t, must(r.TakeLease(ctx, ben, second)), []string{})
	equal(t, must(r.RenewLease(ctx, ann, second)), []string{"ben"})
}

func TestAnAuditWaitsForARecordThatWasAbandoned(t *testing.T) {
	r := newRig(t, "")
	r.run(weights(8)...)
	tally := func() accuracy.Tally { return must(r.Audited(t.Context(), r.batch())) }

	r.benAudits()
	hard, _ := r.toAudit("ann")
	r.benAudits()
	r.benAudits()
	equal(t, tally(), accuracy.Tally{Judged: 1, Right: 1, Ahead: 2})
	wantInvalid(t, r.Skip(t.Context(), Reviewer{Batch: r.batch().ID, Queue: AuditQueue, Name: "ann"}, hard.ID, ""), "cannot be skipped")

	r.letAnnsLeaseLapse()
	equal(t, r.benAudits(), hard.ID)
	equal(t, tally(), accuracy.Tally{Judged: 4, Right: 4})

	// Nor does a drawn record leave the sample by being corrected somewhere else.
	hard, _ = r.toAudit("ann")
	must(must(r.Corrector(r.batch())).Correct(t.Context(), Correction{ID: hard.ID, Record: `{"kg":99}`, By: "ann"}))
	equal(t, tally(), accuracy.Tally{Judged: 5, Right: 4})
}

func TestASkippedQuestionIsLeftToOthers(t *testing.T) {
	r := newRig(t, "review: [{when: record.kg >= 0}]")
	r.run(weights(2)...)
	next := func(person string) Handout {
		return must(r.NextWaiting(t.Context(), r.batch(), person))
	}
	ann := Reviewer{Batch: r.batch().ID, Queue: WaitingQueue, Name: "ann"}
	skipped := next("ann").Item
	equal(t, r.Skip(t.Context(), ann, skipped.ID, ""), nil)
	equal(t, next("ben").Item, skipped)
	other := next("ann").Item
	equal(t, next("cat"), Handout{Others: []string{"ann", "ben"}})

	equal(t, r.Skip(t.Context(), ann, other.ID, ""), nil)
	equal(t, next("ann"), Handout{Others: []string{}, Skipped: 2})
	equal(t, r.ForgetSkips(t.Context(), ann), nil)
	equal(t, next("ann").Item, other)
}
