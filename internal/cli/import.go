package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) correctFromFile(corrector *app.Corrector, address app.Address, f correctFlags) error {
	f.Stdin = inv.stdin
	say := inv.sayFirst(50, "There are more, which --verbose shows.")
	counts, err := corrector.Import(inv.stop, app.ImportOptions{
		Path: f.from, Source: f.Options, By: authorName(f.by), DryRun: f.dryRun, AsTyped: f.asTyped,
		Corrected: func(id string, record json.RawMessage) error {
			return newEncoder(inv.stdout).Encode(map[string]any{"id": id, "record": record})
		},
		Note: func(note app.RowNote) {
			if note.Sheet != "" {
				say(fmt.Sprintf("%s, sheet %q, row %d: %v", f.from, note.Sheet, note.Row, note.Err))
			} else {
				say(fmt.Sprintf("%s, line %d: %v", f.from, note.Line, note.Err))
			}
		},
		UnknownColumns: func(columns []string) {
			inv.sayf("note: these columns are not read: %s", display.Line(strings.Join(columns, ", ")))
		},
	})
	if counts.Rows() == 0 {
		return err
	}
	inv.sayImported(address, counts, f.dryRun)
	if counts.Answered > 0 && !f.dryRun {
		err = errors.Join(err, inv.endApproved(address, counts.Answered))
	}
	return err
}

func (inv *invocation) sayImported(address app.Address, counts app.Imported, dryRun bool) {
	toBe := ""
	if dryRun {
		toBe = "to be "
	}
	inv.sayf("%s, %s: %s %scorrected, %s %sapproved, %s unchanged, %s stale, %s refused.", address, display.Count(counts.Rows(), "row"),
		display.Number(counts.Corrected), toBe, display.Number(counts.Approved), toBe,
		display.Number(counts.Unchanged), display.Number(counts.Stale), display.Number(counts.Refused))
	if counts.Elsewhere > 0 {
		inv.sayf("Not read: %s of other batches. Run the command again for each, with its --batch.", display.Count(counts.Elsewhere, "row"))
	}
	if counts.Released > 0 {
		inv.sayf("The approvals release %s, which the certificate's bound does not cover.", display.Count(counts.Released, "held value"))
	}
	if counts.Retyped > 0 {
		inv.sayf("Left out %s that a spreadsheet may have changed by itself. --as-typed takes them; export a row again if it has been corrected.",
			display.Count(counts.Retyped, "cell"))
	}
	if dryRun {
		inv.sayf("This is a dry run: nothing has changed.")
	}
}

// endApproved works on the jobs that waited for review. If it cannot, their approvals stand, and they are left to a worker.
func (inv *invocation) endApproved(address app.Address, jobs int64) error {
	run, err := inv.project.OpenRun(inv.stop, address, app.Replay{})
	if err != nil {
		inv.sayf("Left to a worker or `winnow resume`: %s that waited for review, since %v", display.Count(jobs, "approved record"), err)
		return nil
	}
	_, err = run.Continue(inv.stop, inv.abort, nil)
	return err
}
