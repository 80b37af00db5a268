package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// ErrStale says that a row was edited or approved, and that its document is no longer as it was exported.
var ErrStale = errors.New("the document has changed since the export")

// Action is what a returned row asks for.
type Action int

const (
	// Keep changes nothing.
	Keep Action = iota
	// Correct stores an edited record.
	Correct
	// Approve vouches for the document's record, or for the one that waits for review.
	Approve
	// Adopt makes a reject's candidate the person's record, if it passes.
	Adopt
)

// Decision is what to do with a returned row.
type Decision struct {
	Action Action
	// Record is the one to store, and Whole says that it is all her own. Approves says that she has marked its row.
	Record          json.RawMessage
	Whole, Approves bool
	// Seen is the stamp that must still hold when it is stored.
	Seen string
	// Retyped lists the cells that were not taken. It is set with an error too.
	Retyped []Retyped
}

// Reconcile finds what a person has done in a row. The document may have been replayed,
// corrected, approved or submitted anew since the export, and an old row must not undo that.
func Reconcile(now report.LatestOutcome, row Returned, by string) (Decision, error) {
	if row.inCells != nil && (!row.isOf(now) || row.cells.Stamp() == "") {
		row = row.withListsSettled(now)
	}
	if !row.isOf(now) {
		return reconcileOld(now, row, by)
	}
	shown := now.Record
	if shown == nil && row.cells.says(candidateColumn, "true") {
		shown = now.Candidate
	}
	edit, err := row.apply(shown)
	d := Decision{Record: edit.Record, Whole: row.isHerOwn, Approves: row.isMarked, Seen: row.cells.Stamp(), Retyped: edit.Retyped}
	if err == nil && row.isMarked {
		err = row.checkApprovable(edit)
	}
	switch {
	case err != nil:
	case !row.isMarked && fold(row.approvedBy) != "" && now.ApprovedBy == "" && d.Seen != "":
		err = fmt.Errorf("%s is filled in by Winnow; to approve the row, put x under %s", approvedByColumn, approveColumn)
	case edit.Changed && row.missesAudit(now):
		err = Advise("export it again", "%w: an audit has judged it right", ErrStale)
	case edit.Changed:
		d.Action = Correct
	case !row.isMarked:
	case shown == nil:
		err = Advise("an export with --for-review shows candidates", "the row shows no record, so there is nothing to approve")
	case now.Record != nil || now.Status == extract.Waiting:
		d.Action = Approve
	default:
		d.Action, d.Record = Adopt, shown
	}
	return d, err
}

// isOf reports whether a row was exported from a document as it is now. With no stamp, it may have been.
func (r Returned) isOf(now report.LatestOutcome) bool {
	// A record that is refused in review stays the candidate, and so keeps its stamp.
	isRefusedSince := r.cells.says(statusColumn, string(extract.Waiting)) && now.Status == extract.Rejected
	return !isRefusedSince && !r.cells.says(statusColumn, string(report.Withdrawn)) &&
		slices.Contains([]string{"", now.Stamp, incompleteStamp(now.Stamp), now.WholeStamp}, r.cells.Stamp())
}

// withListsSettled is for a row that may be older than its record. A list stands both in a cell and in a sheet, and only the
// record that was exported tells which of them she has edited. If her edit of that one gives today's, it has been stored already.
func (r Returned) withListsSettled(now report.LatestOutcome) Returned {
	past := pastRecords(now)
	if r.isUnedited {
		var exported json.RawMessage
		exported, r.isUnedited = r.inCells()
		past = append(past, exported)
	}
	if now.Record != nil && slices.ContainsFunc(past, func(record json.RawMessage) bool {
		edit, err := r.apply(record)
		return err == nil && edit.Changed && jsonvalue.Equal(edit.Record, now.Record)
	}) {
		r.apply = Replacing(now.Record)
	}
	return r
}

// pastRecords lists what an export may have shown of a document before it got its record, including nothing.
func pastRecords(now report.LatestOutcome) []json.RawMessage {
	return append([]json.RawMessage{nil, now.Candidate, now.Review.Record}, now.Replaced...)
}

// missesAudit reports whether an audit has judged the record right since the export, which leaves its stamp as it was.
func (r Returned) missesAudit(now report.LatestOutcome) bool {
	shown, hasColumn := r.cells.Get("audit_verdict")
	return hasColumn && now.Verdict == report.Right && fold(shown) != string(report.Right)
}

// checkApprovable makes sure that what a person would vouch for is what she saw.
func (r Returned) checkApprovable(edit Edit) error {
	switch {
	case r.cells.Stamp() == "" && !r.isHerOwn:
		return errors.New("the row cannot be approved without its stamp, which says what record it shows")
	case strings.HasPrefix(r.cells.Stamp(), report.IncompleteStampPrefix):
		return errors.New("the row cannot be approved, because its held values were left out")
	case edit.Retyped != nil:
		return Advise("give --as-typed if you typed it", "the row cannot be approved, because %s shows %.40q and the record has %.40q",
			edit.Retyped[0].Column, edit.Retyped[0].Found, edit.Retyped[0].Stored)
	default:
		return nil
	}
}

func reconcileOld(now report.LatestOutcome, row Returned, by string) (Decision, error) {
	if !row.isMarked {
		earlier := append([]json.RawMessage{now.Record, now.Review.Record, nil}, now.Replaced...)
		if row.cells.says(candidateColumn, "true") {
			earlier = append(earlier, now.Candidate)
		}
		if row.isUnedited || slices.ContainsFunc(earlier, row.shows) {
			return Decision{}, nil
		}
		return Decision{}, stale(now)
	}

	record, vouchedBy := now.Record, now.ApprovedBy
	if record == nil && now.Status == extract.Pending && now.Review.Result == extract.Approved { // no worker has ended it yet
		record, vouchedBy = now.Review.Record, now.Review.By
	}
	switch edit, err := row.apply(record); {
	case err != nil || edit.Changed || record == nil || row.checkApprovable(edit) != nil:
		return Decision{}, stale(now)
	case now.CorrectedBy == by: // she has sent the edit before, perhaps without the mark
		return Decision{Action: Approve, Seen: now.Stamp}, nil
	case vouchedBy == by, vouchedBy != "" && now.Held == nil:
		return Decision{}, nil
	default:
		return Decision{}, stale(now)
	}
}

func stale(now report.LatestOutcome) error {
	const advice = "export it again"
	switch {
	case now.CorrectedBy != "" && now.ApprovedBy != "":
		return Advise(advice, "%w: %s has corrected it, and %s has approved it", ErrStale, now.CorrectedBy, now.ApprovedBy)
	case now.CorrectedBy != "":
		return Advise(advice, "%w: %s has corrected it", ErrStale, now.CorrectedBy)
	case now.ApprovedBy != "":
		return Advise(advice, "%w: %s has approved it", ErrStale, now.ApprovedBy)
	case now.Review.By != "":
		return Advise(advice, "%w: %s has answered its review: %s", ErrStale, now.Review.By, now.Review.Result)
	default:
		return Advise(advice+", or give --batch", "%w, or the export is of another batch", ErrStale)
	}
}
