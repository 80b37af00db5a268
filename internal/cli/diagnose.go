package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

func (inv *invocation) diagnoseCommand() *cobra.Command {
	var options app.DiagnoseOptions
	command := &cobra.Command{
		Use:   "diagnose TASK",
		Short: "Have a model explain the latest rejects, and propose changes to the task",
		Long: `Group a batch's latest rejects by problem, and have a model explain the causes and propose changes to the task.
The model is sent the task, and the start of a few documents and replies. The call is booked. Nothing is changed.`,
		Example: "  winnow diagnose products --model large",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return inv.explainStop(inv.diagnose(inv.address(args[0]), options))
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Model, "model", "", "ask the model of this `name` in the config (default: the task's first)")
	flags.IntVar(&options.Latest, "latest", 200, "how many of the latest rejects to look at")
	flags.BoolVar(&options.DryRun, "dry-run", false, "print the request, and call no model")
	flags.BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) diagnose(address app.Address, options app.DiagnoseOptions) error {
	if options.Latest < 1 {
		return app.Invalidf("--latest must be at least 1")
	}
	options.Asking = func(model string) { inv.console.Show("asking " + model) }
	d, err := inv.project.Diagnose(inv.stop, address, options)
	inv.console.Show("")
	switch {
	case d == nil:
		return err
	case len(d.Symptoms) == 0:
		inv.sayf("%s has no rejects, so no model was asked.", address)
	case d.TaskChanged:
		inv.sayf("The task has changed since this batch was run. This is about the task as it was.")
	}
	return errors.Join(err, inv.printDiagnosis(d))
}

func (inv *invocation) printDiagnosis(d *app.Diagnosis) error {
	if inv.asJSON {
		return inv.printJSON(d)
	} else if len(d.Symptoms) == 0 {
		return nil
	}
	p := inv.newPrintout()
	p.paragraph(fmt.Sprintf("The commonest problems of the latest %s:", display.Count(d.Rejects, "reject")))
	table := &display.Table{Header: []string{"REJECTS", "REASON", "KIND", "FIELD", "EXAMPLE"}, Right: map[int]bool{0: true}, MaxCell: terminalCell}
	for _, s := range d.Symptoms {
		table.Add(display.Number(s.Rejects), string(s.Reason), s.Kind, s.Field, s.Cases[0].ID+": "+s.Cases[0].Message)
	}
	p.table(table)
	for _, m := range d.Request {
		p.quotation(fmt.Sprintf("The %s message would be:", m.Role), m.Content)
	}
	if advice := d.Advice; advice != nil {
		p.quotation(fmt.Sprintf("%s says (%s, cost %s):", advice.Model, display.Count(advice.Calls, "call"), advice.Cost), advice.Text)
		if advice.CutOff {
			p.paragraph("The answer was cut off at the model's output cap.")
		}
		p.paragraph("That is a model's opinion, and nothing was changed. After editing the task, `winnow replay --dry-run` says what it recovers.")
	}
	return p.flush()
}
