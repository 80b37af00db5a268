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
)

type answerFlags struct {
	approve, refuse     bool
	edit, reply, reason string
	all, noWait         bool
	by, note, stamp     string
}

// question is a line of `winnow answer --json`.
type question struct {
	ID      string            `json:"id"`
	Kind    extract.EventKind `json:"kind"`
	Prompt  string            `json:"prompt"`
	Tool    string            `json:"tool,omitempty"`
	Subject json.RawMessage   `json:"subject"`
	AskedAt time.Time         `json:"asked_at"`
	Stamp   string            `json:"stamp"`
}

func (inv *invocation) answerCommand() *cobra.Command {
	var f answerFlags
	command := &cobra.Command{
		Use:   "answer TASK [ID... | -]",
		Short: "List the documents that wait for a person, or answer them",
		Long: `With no answer, list the documents that wait for a person.
With one, give it to the documents named, go on with them from where they stopped, and print one JSON line for each.`,
		Example: `  winnow answer invoices
  winnow answer invoices a17 --approve --stamp s5b0e19c4-0c1d77ae
  winnow answer invoices a18 --edit '{"sku": "X-200"}'
  winnow answer invoices a19 --reply "It is in euros."`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return inv.explainStop(inv.answer(inv.address(args[0]), args[1:], f))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&f.approve, "approve", false, "let the call run, the record stand, or the document be sent again")
	flags.StringVar(&f.edit, "edit", "", "approve with this `JSON` in the place of the arguments or the record")
	flags.StringVar(&f.reply, "reply", "", "give the model these `words`")
	flags.BoolVar(&f.refuse, "refuse", false, "reject the record or the document, or have the model do without the call or the answer")
	flags.StringVar(&f.reason, "reason", "", "with --refuse, the `words` that say why")
	flags.StringVar(&f.note, "note", "", "`words` for your colleagues, which no model is shown")
	addStampFlag(flags, &f.stamp)
	flags.BoolVar(&f.all, "all", false, "answer every document of the batch that waits")
	flags.StringVar(&f.by, "by", "", "the `name` to store the answer under (default: your user name)")
	flags.BoolVar(&f.noWait, "no-wait", false, "leave the rest of the work to the workers that are running")
	flags.BoolVar(&inv.asJSON, "json", false, "list as JSON")
	inv.addWorkerFlags(command)
	return command
}

// answer has an empty Result if the flags give none.
func (f answerFlags) answer(ids int) (app.Answer, error) {
	answer := app.Answer{Text: f.edit + f.reply + f.reason, Note: f.note, By: authorName(f.by), Seen: f.stamp}
	if f.all {
		answer.Seen = app.AnyStamp
	}
	for result, given := range map[extract.Result]bool{
		extract.Approved: f.approve, extract.Edited: f.edit != "", extract.Replied: f.reply != "", extract.Denied: f.refuse,
	} {
		if given && answer.Result != "" {
			return answer, app.Invalidf("give one of --approve, --edit, --reply and --refuse")
		} else if given {
			answer.Result = result
		}
	}
	switch {
	case f.reason != "" && !f.refuse:
		return answer, app.Invalidf("--reason goes with --refuse")
	case answer.Result != "" && f.all == (ids > 0):
		return answer, app.Invalidf("name the documents to answer, or give --all")
	case answer.Result == "" && f.note+f.stamp != "":
		return answer, app.Invalidf("--note and --stamp go with an answer")
	case f.namesQuestion() && ids != 1:
		return answer, app.Invalidf("a stamp is for one document")
	case answer.Result == extract.Edited && ids != 1:
		return answer, app.Invalidf("--edit is for one document")
	default:
		return answer, nil
	}
}

func (f answerFlags) namesQuestion() bool { return f.stamp != "" && f.stamp != app.AnyStamp }

func (inv *invocation) answer(address app.Address, ids []string, f answerFlags) (err error) {
	if ids, err = inv.readIDs(ids); err != nil {
		return err
	}
	answer, err := f.answer(len(ids))
	if err != nil {
		return err
	}
	var run *app.Run
	if answer.Result != "" && !f.noWait { // first, so that nothing is answered if a key is missing
		if run, err = inv.project.OpenRun(inv.stop, address, app.Replay{}); err != nil {
			return err
		}
	}
	batch, err := inv.project.Batch(inv.stop, address)
	if err != nil {
		return err
	}
	questions, err := inv.questionsMeant(batch, ids, f)
	if err != nil {
		return err
	} else if answer.Result == "" {
		return inv.printQuestions(address, questions)
	}

	answered, err := inv.project.Answer(inv.stop, batch, questions, answer)
	if len(answered) > 0 {
		inv.sayf("Answered %s.", display.Count(len(answered), "document"))
	}
	if errors.Is(err, app.ErrChanged) {
		return fmt.Errorf("%w\n`%s` lists what waits now, each with the stamp to give", err, app.Command("answer", address)+inv.project.Flags())
	} else if err != nil || run == nil {
		return err
	}
	return inv.finishRun(run, address, func() (app.RunSummary, error) { return run.Continue(inv.stop, inv.abort, answered) })
}

// questionsMeant finds a question by its stamp even if it has been answered, so that the same command can be run twice.
func (inv *invocation) questionsMeant(batch app.BatchSummary, ids []string, f answerFlags) ([]app.Question, error) {
	if f.namesQuestion() {
		if q, err := inv.project.QuestionSeen(inv.stop, batch, ids[0], f.stamp); !errors.Is(err, app.ErrChanged) {
			return []app.Question{q}, err
		}
	}
	return inv.project.Questions(inv.stop, batch, ids, 0)
}

func (inv *invocation) printQuestions(address app.Address, questions []app.Question) error {
	listed := []question{}
	for _, q := range questions {
		listed = append(listed, question{q.Key.ID, q.Kind, q.Prompt, q.Name, json.RawMessage(cmp.Or(q.Input, "null")), q.Started, q.Stamp})
	}
	if inv.asJSON {
		return inv.printJSON(listed)
	}

	p := inv.newPrintout()
	for _, q := range listed {
		if slices.Contains(q.Kind.Answers(), extract.Edited) {
			q.Prompt += "\n" + string(q.Subject)
		}
		p.quotation(fmt.Sprintf("%s: %s, since %s, stamp %s", q.ID, q.Kind, q.AskedAt.Format(time.DateTime), q.Stamp), q.Prompt)
	}
	if err := p.flush(); err != nil {
		return err
	} else if len(listed) == 0 {
		inv.sayf("Nothing in %s is waiting.", address)
		return nil
	}
	inv.sayf("\nName a document and its stamp, and add --approve, --edit JSON, --reply WORDS or --refuse. For the first:\n  %s",
		inv.project.CommandAbout("answer", address, display.Line(listed[0].ID), listed[0].Stamp))
	return nil
}
