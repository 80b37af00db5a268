package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [TASK]",
		Short: "Show each batch: its state, its counts and its cost",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			defer func() {
				for _, warning := range inv.project.StreamWarnings(inv.stop) {
					inv.sayf("warning: %s.", warning)
				}
			}()
			if !inv.asJSON {
				return inv.printStatus(inv.stdout, inv.matching(args))
			}
			batches, err := inv.project.Status(inv.stop, inv.matching(args))
			if err != nil {
				return err
			}
			return inv.printJSON(batches)
		},
	}
	command.Flags().BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) printStatus(w io.Writer, match app.Address) error {
	batches, err := inv.project.Status(inv.stop, match)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		inv.sayf("There are no such batches yet.")
		return nil
	}
	table := display.Table{
		Header: []string{"TASK", "BATCH", "STATE", "QUEUED", "PENDING", "WAITING", "SUCCEEDED", "REJECTED", "CANCELLED", "FALLBACK", "CALLS", "COST", "BUDGET"},
		Right:  map[int]bool{3: true, 4: true, 5: true, 6: true, 7: true, 8: true, 9: true, 10: true, 11: true, 12: true},
	}
	for _, b := range batches {
		budget := "none"
		if b.Budget.Valid {
			budget = b.Budget.String()
		}
		table.Add(b.Task, b.Batch, b.Label, display.Number(b.Queued), display.Number(b.Pending), display.Number(b.Waiting),
			display.Number(b.Succeeded), display.Number(b.Rejected), display.Number(b.Cancelled),
			display.Percent(float64(b.Fallbacks)/float64(max(1, b.Succeeded))), display.Number(b.Calls), b.Cost.String(), budget)
	}
	if err := table.Write(w); err != nil {
		return err
	}
	inv.printNotes(w, batches)
	return nil
}

// printNotes prints a note that many batches share only once.
func (inv *invocation) printNotes(w io.Writer, batches []app.BatchSummary) {
	const mostNamed = 5
	var notes []string
	batchesWith := map[string][]string{}
	for _, b := range batches {
		for _, note := range inv.project.Notes(b) {
			if batchesWith[note] == nil {
				notes = append(notes, note)
			}
			batchesWith[note] = append(batchesWith[note], app.AddressOf(b).String())
		}
	}
	for _, note := range notes {
		names := batchesWith[note]
		if len(names) > mostNamed {
			names = []string{names[0] + " and " + display.Number(len(names)-1) + " others"}
		}
		for _, name := range names {
			fmt.Fprintln(w, display.Line(name+": "+note))
		}
	}
}
