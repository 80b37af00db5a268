package cli

import (
	"bufio"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

// exampleColumns is the widest that an example's line is printed. JSON has it whole.
const exampleColumns = 160

func (inv *invocation) rejectsCommand() *cobra.Command {
	var examples, limit uint16
	command := &cobra.Command{
		Use:   "rejects [TASK]",
		Short: "Group the rejects by cause, largest first, with examples",
		Long: `Group each batch's rejects by cause, largest first, with examples and the command that replays the group.
A reject with several problems is in several groups.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			batches, err := inv.project.Batches(inv.stop, inv.matching(args))
			if err != nil {
				return err
			}
			all := []app.RejectGroup{}
			for _, batch := range batches {
				causes, err := inv.project.RejectGroups(inv.stop, batch, int(examples))
				if err == nil && !inv.asJSON {
					err = writeRejectCauses(inv.stdout, batch, causes, int(limit))
				}
				if err != nil {
					return err
				}
				all = append(all, causes...)
			}
			if inv.asJSON {
				return inv.printJSON(all)
			}
			return nil
		},
	}
	command.Flags().Uint16Var(&examples, "examples", 3, "show `N` examples of each cause")
	command.Flags().Uint16Var(&limit, "limit", 10, "show each batch's `N` largest causes; 0, like --json, shows all")
	command.Flags().BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func writeRejectCauses(out io.Writer, batch app.BatchSummary, causes []app.RejectGroup, limit int) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "%s: %s of %s\n", display.Line(app.AddressOf(batch).String()),
		display.Count(batch.Rejected, "reject"), display.Count(batch.Succeeded+batch.Rejected, "ended document"))
	width := len(display.Number(batch.Rejected)) + 2
	for i, cause := range causes {
		if i == limit && limit > 0 {
			fmt.Fprintf(w, "\n  and %s; --limit 0 shows all\n", display.Count(len(causes)-limit, "more cause"))
			break
		}
		title := cause.Fault()
		if field := cause.NamedField(); field != "" {
			title = field + ": " + title
		}
		fmt.Fprintf(w, "\n%*s  %s (%s)\n", width, display.Number(cause.Rejects), display.Line(title), cause.Reason)
		for _, example := range cause.Examples {
			fmt.Fprintf(w, "%*s    %s\n", width, "", display.Fit(display.Line(example.ID+"  "+example.Message), exampleColumns))
		}
		if cause.Replay == "" {
			fmt.Fprintf(w, "%*s  The ledger has no readable document for these: mend the input and run it again, under another --batch if it was pruned.\n", width, "")
		} else {
			fmt.Fprintf(w, "%*s  $ %s\n", width, "", display.Line(cause.Replay))
		}
	}
	if len(causes) > 0 {
		fmt.Fprintln(w)
	}
	return w.Flush()
}
