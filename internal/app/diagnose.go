package app

import (
	"cmp"
	"context"

	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/worker"
)

// DiagnoseOptions say which rejects a model is asked about.
type DiagnoseOptions struct {
	// Model is the name of the model to ask. The default is the task's first.
	Model string
	// Latest is how many of the latest rejects to look at.
	Latest int
	// DryRun makes the request, and does not send it.
	DryRun bool
	// Asking is told of the model before it is called.
	Asking func(model string)
}

// Diagnosis is what the latest rejects of a batch have in common, and what a model makes of it.
type Diagnosis struct {
	// Rejects is how many were looked at.
	Rejects  int64             `json:"rejects"`
	Symptoms []extract.Symptom `json:"problems"`
	// A dry run has the Request, and any other the Advice. With no rejects, there is neither.
	Request []llm.Message     `json:"request,omitempty"`
	Advice  *worker.TextReply `json:"diagnosis,omitempty"`
	// TaskChanged says that the config has another version of the task than the one that is diagnosed.
	TaskChanged bool `json:"-"`
}

// Diagnose has a model explain a batch's latest rejects. If only that call fails, it returns the symptoms with the error.
func (p *Project) Diagnose(ctx context.Context, address Address, o DiagnoseOptions) (*Diagnosis, error) {
	cfg, t, err := p.loadTask(address.Task)
	if err != nil {
		return nil, err
	}
	model, err := cfg.Model(cmp.Or(o.Model, t.Policy.Models[0].Name))
	if err == nil && !o.DryRun {
		err = model.MissingKey
	}
	if err != nil {
		return nil, Invalid(err)
	}
	batch, err := p.Batch(ctx, address)
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{Rejects: min(batch.Rejected, int64(o.Latest))}
	if d.Symptoms, err = p.ledger.Reports.Symptoms(ctx, batch.ID, o.Latest, extract.DetailLevels[0]); err != nil {
		return nil, err
	} else if len(d.Symptoms) == 0 {
		return d, nil
	}
	// The rejects are explained by the task that gave them, which the config may no longer hold.
	version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID)
	if err != nil {
		return nil, err
	}
	d.TaskChanged = version.ID != t.Version.ID

	requests := extract.Diagnoses(version, model.Limits, d.Symptoms)
	if o.DryRun {
		d.Request = requests[0].Request(llm.Dialect{Mode: llm.Text}).Messages
		return d, nil
	}
	o.Asking(model.Name)
	advice, err := worker.AskForText(ctx, p.ledger, cfg, version.ID, requests)
	if err == nil {
		d.Advice = &advice
	}
	return d, err
}
