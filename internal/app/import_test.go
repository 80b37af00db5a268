package app

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// importCSV gives back a sheet, and returns what was said of its rows.
func (r *rig) importCSV(by, sheet string) (notes []RowNote) {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "sheet.csv")
	equal(r.t, os.WriteFile(path, []byte(sheet), 0o600), nil)
	_, err := must(r.Corrector(r.batch())).Import(r.t.Context(), ImportOptions{
		Path: path, By: by, UnknownColumns: func([]string) {},
		Corrected: func(string, json.RawMessage) error { return nil },
		Note:      func(note RowNote) { notes = append(notes, note) },
	})
	if !errors.Is(err, ErrRowsLeft) {
		equal(r.t, err, nil)
	}
	return notes
}

func TestAProblemHasTheRowThatASpreadsheetShows(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`, `{"kg":2}`)
	notes := r.importCSV("ann", "id,document_text,kg\nd0,\"one\ntwo\nthree\",1\n\nd1,four,heavy\n")
	equal(t, [3]any{notes[0].ID, notes[0].Row, notes[0].Line}, [3]any{"d1", 4, 6})
}

func TestAnEditedRowOverrulesOnlyAnAuditThatItShows(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`)
	story := r.story("d0")
	equal(t, r.judge(story, Verdict{Right: true, By: "bob", Seen: story.Stamp}), nil)
	const header = "id,kg,stamp,audit_verdict\n"
	equal(t, r.importCSV("ann", header+"d0,2,"+story.ShortStamp()+",\n")[0].Kind, StaleRow)
	r.wantRecord("d0", `{"kg":1}`, "")
	equal(t, r.importCSV("ann", header+"d0,2,"+story.ShortStamp()+",right\n"), nil)
	r.wantRecord("d0", `{"kg":2}`, "ann")
}

func TestUndoTakesNoApprovalAway(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`)
	ctx, ann := t.Context(), r.NewJudging(r.batch(), "ann")
	equal(t, ann.Correct(ctx, WrongQueue, ValueRef{ID: "d0", Path: "kg"}, r.story("d0").Stamp, `{"kg":2}`), nil)
	equal(t, r.importCSV("bob", "id,kg,stamp,approve\nd0,2,"+r.story("d0").ShortStamp()+",x\n"), nil)
	_, err := ann.Undo(ctx, must(ann.Queues(ctx)).Last.Number)
	wantChanged(t, err, "cannot be undone")
	r.wantRecord("d0", `{"kg":2}`, "ann")
}
