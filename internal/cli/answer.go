package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/local"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

type answerFlags struct {
	approve, refuse     bool
	edit, reply, reason string
	all, noWait, asJSON bool
	by                  string
	worker              workerFlags
}

// question is a line of `winnow answer --json`.
type question struct {
	ID      string            `json:"id"`
	Kind    extract.EventKind `json:"kind"`
	Prompt  string            `json:"prompt"`
	Tool    string            `json:"tool,omitempty"`
	Subject json.RawMessage   `json:"subject"`
	AskedAt time.Time         `json:"asked_at"`
}

func (a *invocation) answerCommand() *cobra.Command {
	var f answerFlags
	command := &cobra.Command{
		Use:   "answer TASK [ID... | -]",
		Short: "List the documents that wait for a person, or answer them",
		Long: `With no answer, list the documents that wait for a person.
With one, give it to the documents named, go on with them from where they stopped, and print one JSON line for each.`,
		Example: `  winnow answer invoices
  winnow answer invoices a17 --approve
  winnow answer invoices a18 --edit '{"sku": "X-200"}'
  winnow answer invoices a19 --reply "It is in euros."`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.explainStop(a.answer(args[0], args[1:], f)) },
	}
	flags := command.Flags()
	flags.BoolVar(&f.approve, "approve", false, "let the call run, the record stand, or the document be sent again")
	flags.StringVar(&f.edit, "edit", "", "approve with this `JSON` in the place of the arguments or the record")
	flags.StringVar(&f.reply, "reply", "", "give the model these `words`")
	flags.BoolVar(&f.refuse, "refuse", false, "reject the record or the document, or have the model do without the call or the answer")
	flags.StringVar(&f.reason, "reason", "", "with --refuse, the `words` that say why")
	flags.BoolVar(&f.all, "all", false, "answer every document of the batch that waits")
	flags.StringVar(&f.by, "by", "", "the `name` to store the answer under (default: your user name)")
	flags.BoolVar(&f.noWait, "no-wait", false, "leave the rest of the work to the workers that are running")
	flags.BoolVar(&f.asJSON, "json", false, "list as JSON")
	f.worker.addTo(command)
	return command
}

// answer returns an empty result if the flags give none.
func (f answerFlags) answer(ids int) (result extract.Result, text string, err error) {
	for kind, given := range map[extract.Result]bool{
		extract.Approved: f.approve, extract.Edited: f.edit != "", extract.Replied: f.reply != "", extract.Denied: f.refuse,
	} {
		if given && result != "" {
			return "", "", usagef("give one of --approve, --edit, --reply and --refuse")
		} else if given {
			result = kind
		}
	}
	switch {
	case f.reason != "" && !f.refuse:
		err = errors.New("--reason goes with --refuse")
	case result != "" && f.all == (ids > 0):
		err = errors.New("name the documents to answer, or give --all")
	case result == extract.Edited && ids != 1:
		err = errors.New("--edit is for one document")
	}
	return result, f.edit + f.reply + f.reason, usage(err)
}

func (a *invocation) answer(task string, ids []string, f answerFlags) (err error) {
	if ids, err = a.readIDs(ids); err != nil {
		return err
	}
	result, text, err := f.answer(len(ids))
	if err != nil {
		return err
	} else if result == "" {
		return a.listQuestions(task, ids, f.asJSON)
	}
	run, err := a.planReplay(task, replayFlags{worker: f.worker, noWait: f.noWait})
	if err == nil {
		err = a.connectToExisting(local.Need{NATS: !f.noWait, Postgres: true})
	}
	if err != nil {
		return err
	}
	run.Queue, run.Ledger = a.queue, a.ledger
	keys, err := a.giveAnswer(run, ids, result, text, whoIs(f.by))
	if len(keys) > 0 {
		a.sayf("Answered %s.", display.Count(len(keys), "document"))
	}
	if err != nil || f.noWait {
		return err
	}
	return a.workOnLedger(run.Address, func(emit func(report.Outcome) error) (app.Statement, error) {
		run.Print = emit
		return run.Continue(a.stop, a.abort, keys)
	})
}

// giveAnswer answers none of the documents unless the answer suits them all.
func (a *invocation) giveAnswer(run app.Run, ids []string, result extract.Result, text, by string) (answered []store.Key, err error) {
	batch, err := a.findBatch(run.Address, false)
	if err != nil {
		return nil, err
	}
	questions, err := a.questions(batch, ids)
	if err != nil {
		return nil, err
	}
	for _, q := range questions {
		if _, err := q.Answered(result, text, by); err != nil {
			return nil, usagef("%s: %w", q.Key.ID, err)
		}
	}
	corrector, err := app.NewCorrector(a.stop, a.ledger, batch.ID, run.Task.Version)
	if err != nil {
		return nil, err
	}
	for _, q := range questions {
		if err := corrector.Answer(a.stop, q, result, text, by); errors.As(err, new(app.UnfitError)) {
			return answered, usagef("%s: %w", q.Key.ID, err)
		} else if err != nil {
			return answered, fmt.Errorf("%s: %w", q.Key.ID, err)
		}
		answered = append(answered, q.Key)
	}
	return answered, nil
}

func (a *invocation) questions(batch report.BatchSummary, ids []string) ([]store.Question, error) {
	questions, err := a.ledger.Questions(a.stop, batch.ID, ids, 0)
	if err != nil {
		return nil, err
	}
	waits := map[string]bool{}
	for _, q := range questions {
		waits[q.Key.ID] = true
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return !waits[id] }); i >= 0 {
		return nil, usagef("%s/%s has no waiting document with the id %q", batch.Task, batch.Batch, ids[i])
	}
	return questions, nil
}

func (a *invocation) listQuestions(task string, ids []string, asJSON bool) error {
	batch, err := a.batchToRead(task)
	if err != nil {
		return err
	}
	questions, err := a.questions(batch, ids)
	if err != nil {
		return err
	}
	listed := []question{}
	for _, q := range questions {
		listed = append(listed, question{q.Key.ID, q.Kind, q.Prompt, q.Name, json.RawMessage(cmp.Or(q.Input, "null")), q.Started})
	}
	if asJSON {
		return a.printJSON(listed)
	}

	p := a.newPrintout()
	for _, q := range listed {
		if slices.Contains(q.Kind.Answers(), extract.Edited) {
			q.Prompt += "\n" + string(q.Subject)
		}
		p.quotation(fmt.Sprintf("%s: %s, since %s", q.ID, q.Kind, q.AskedAt.Format(time.DateTime)), q.Prompt)
	}
	if err := p.flush(); err != nil || len(listed) > 0 {
		a.sayf("\nName a document, and add --approve, --edit JSON, --reply WORDS or --refuse.")
		return err
	}
	a.sayf("Nothing in %s/%s is waiting.", batch.Task, batch.Batch)
	return nil
}
