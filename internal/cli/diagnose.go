package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/worker"
)

type diagnoseFlags struct {
	model          string
	latest         int
	dryRun, asJSON bool
}

// diagnosis is what `winnow diagnose` finds.
type diagnosis struct {
	// Rejects is how many were looked at.
	Rejects  int64             `json:"rejects"`
	Symptoms []extract.Symptom `json:"problems"`
	// A dry run has the Request, and any other the Advice.
	Request []llm.Message     `json:"request,omitempty"`
	Advice  *worker.TextReply `json:"diagnosis,omitempty"`
}

func (a *invocation) diagnoseCommand() *cobra.Command {
	var f diagnoseFlags
	command := &cobra.Command{
		Use:   "diagnose TASK",
		Short: "Have a model explain the latest rejects, and propose changes to the task",
		Long: `Group a batch's latest rejects by problem, and have a model explain the causes and propose changes to the task.
The model is sent the task, and the start of a few documents and replies. The call is booked. Nothing is changed.`,
		Example: "  winnow diagnose products --model large",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.explainStop(a.diagnose(args[0], f)) },
	}
	flags := command.Flags()
	flags.StringVar(&f.model, "model", "", "ask the model of this `name` in the config (default: the task's first)")
	flags.IntVar(&f.latest, "latest", 200, "how many of the latest rejects to look at")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the request, and call no model")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return command
}

func (a *invocation) modelToConsult(name string, f diagnoseFlags) (task config.Task, model config.Model, err error) {
	if task, err = a.loadTask(name); err != nil {
		return task, model, err
	}
	model, err = a.config.Model(cmp.Or(f.model, task.Policy.Models[0].Name))
	switch {
	case f.latest < 1:
		err = errors.New("--latest must be at least 1")
	case err == nil && !f.dryRun:
		err = model.MissingKey
	}
	return task, model, usage(err)
}

func (a *invocation) diagnose(name string, f diagnoseFlags) error {
	task, model, err := a.modelToConsult(name, f)
	if err != nil {
		return err
	}
	batch, err := a.batchToRead(name)
	if err != nil {
		return err
	}
	d := diagnosis{Rejects: min(batch.Rejected, int64(f.latest))}
	if d.Symptoms, err = a.ledger.Reports.Symptoms(a.stop, batch.ID, f.latest, extract.DetailLevels[0]); err != nil {
		return err
	}
	if len(d.Symptoms) == 0 {
		a.sayf("%s/%s has no rejects, so no model was asked.", batch.Task, batch.Batch)
		return a.printDiagnosis(d, f.asJSON)
	}
	// The rejects are explained by the task that gave them, which the config may no longer hold.
	version, err := a.ledger.Reports.BatchVersion(a.stop, batch.ID)
	if err != nil {
		return err
	}
	if version.ID != task.Version.ID {
		a.sayf("The task has changed since this batch was run. This is about the task as it was.")
	}

	asks := extract.Diagnoses(version, model.Limits, d.Symptoms)
	if f.dryRun {
		d.Request = asks[0].Request(llm.Dialect{Mode: llm.Text}).Messages
		return a.printDiagnosis(d, f.asJSON)
	}
	a.console.Show("asking " + model.Name)
	advice, err := worker.AskForText(a.stop, a.ledger, a.config, version.ID, asks)
	if a.console.Show(""); err == nil {
		d.Advice = &advice
	}
	return errors.Join(err, a.printDiagnosis(d, f.asJSON))
}

func (a *invocation) printDiagnosis(d diagnosis, asJSON bool) error {
	if asJSON {
		return a.printJSON(d)
	} else if len(d.Symptoms) == 0 {
		return nil
	}
	p := a.newPrintout()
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
