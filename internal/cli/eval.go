package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/jsonvalue"
	"winnow/internal/local"
	"winnow/internal/parse"
	"winnow/internal/source"
	"winnow/internal/store"
)

type evalFlags struct {
	accuracy.Matching
	gold, against, encoding string
	mistakes, asJSON        bool
}

func (a *invocation) evalCommand() *cobra.Command {
	var f evalFlags
	command := &cobra.Command{
		Use:   "eval TASK --gold FILE",
		Short: "Score a batch against records that are known to be right",
		Long: `Score a batch against records that are known to be right: one {"id": ..., "record": ...} on each line.
It gives precision, recall and F1 over values, and calls no model.
Where a person has corrected or reviewed a document, it scores what the model had answered by itself.`,
		Example: `  winnow eval products --gold gold.jsonl --mistakes
  winnow eval products --gold gold.jsonl --batch new-prompt --against default`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.eval(args[0], f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.gold, "gold", "", "the `file` of right records, or - for standard input")
	flags.StringVar(&f.against, "against", "", "compare with this `batch`, or TASK/BATCH, on the same documents")
	flags.BoolVar(&f.Loose, "loose", false, "ignore the case and the spacing of strings")
	flags.BoolVar(&f.Ordered, "ordered", false, "compare lists place by place; without it their order does not count")
	flags.BoolVar(&f.mistakes, "mistakes", false, "also list each value that is wrong, invented or missed")
	flags.StringVar(&f.encoding, "encoding", "", "the `name` of the file's encoding (default UTF-8)")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return command
}

func (a *invocation) eval(task string, f evalFlags) error {
	addresses, err := a.addressesToScore(task, f.against)
	if err != nil {
		return err
	}
	if f.gold == "" {
		return usagef("give the file of right records with --gold")
	}
	gold, err := interruptible(a.stop, func() ([]accuracy.Gold, error) {
		gold, err := readGold(f.gold, source.Options{Stdin: a.stdin, Encoding: f.encoding})
		return gold, usage(err)
	})
	if err != nil {
		return err
	}
	if err := a.connectToExisting(local.Need{Postgres: true}); err != nil {
		return err
	}
	batches := make([]accuracy.Batch, len(addresses))
	for i, address := range addresses {
		if batches[i], err = a.answersOf(address, gold); err != nil {
			return err
		}
	}

	report := accuracy.Grade(gold, f.Matching, batches...)
	if report.Scored == 0 {
		return usagef("there is nothing to score.\n%s", strings.Join(evalNotes(report), "\n"))
	}
	if !f.mistakes {
		for i := range report.Batches {
			report.Batches[i].Mistakes = nil
		}
	}
	if f.asJSON {
		return a.printJSON(report)
	}
	return a.newPrintout().evaluation(report).flush()
}

func (a *invocation) addressesToScore(task, against string) ([]jobs.Address, error) {
	first, err := a.address(task)
	if err != nil || against == "" {
		return []jobs.Address{first}, err
	}
	second := jobs.Address{Task: task, Batch: against}
	if otherTask, batch, ok := strings.Cut(against, "/"); ok {
		second = jobs.Address{Task: otherTask, Batch: batch}
	}
	if second == first {
		return nil, usagef("--against names the batch that is scored, %s; name the other with --batch", first)
	}
	return []jobs.Address{first, second}, usage(second.Validate())
}

func readGold(path string, options source.Options) ([]accuracy.Gold, error) {
	type sighting struct{ line, index int }
	var gold []accuracy.Gold
	seen := map[string]sighting{}
	for row, err := range source.Rows(path, options) {
		if err != nil {
			return nil, err
		}
		record, err := recordOf(row)
		switch first, repeated := seen[row.ID]; {
		case err != nil:
		case record == nil:
			err = errors.New(`the row has no "record"; give null for a document that should be rejected`)
		case !repeated:
			seen[row.ID], gold = sighting{row.Line, len(gold)}, append(gold, accuracy.Gold{ID: row.ID, Record: record})
		case !jsonvalue.Equal(record, gold[first.index].Record):
			err = fmt.Errorf("line %d has another record for the id %q; keep one", first.line, row.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, row.Line, err)
		}
	}
	if gold == nil {
		return nil, fmt.Errorf("%s has no rows", path)
	}
	return gold, nil
}

func (a *invocation) answersOf(address jobs.Address, gold []accuracy.Gold) (accuracy.Batch, error) {
	batch, err := a.findBatch(address, false)
	if err != nil {
		return accuracy.Batch{}, err
	}
	ids := make([]string, len(gold))
	for i, g := range gold {
		ids[i] = g.ID
	}
	answers, err := a.ledger.Reports.Answers(a.stop, batch.ID, ids)
	if err == nil && len(answers) > 0 {
		err = a.warnOfUnfitGold(address, batch.ID, gold)
	}
	return accuracy.Batch{Name: address.String(), Answers: answers}, err
}

// warnOfUnfitGold points out gold records that no accepted record could equal, such as with "5" for 5.
func (a *invocation) warnOfUnfitGold(address jobs.Address, batch store.BatchID, gold []accuracy.Gold) error {
	version, err := a.ledger.Reports.BatchVersion(a.stop, batch)
	if err != nil {
		return err
	}
	var (
		unfit   int
		example string
	)
	for _, g := range gold {
		if jsonvalue.KindOf(g.Record) == jsonvalue.Null {
			continue
		}
		if problems := parse.Read(string(g.Record), version.Schema(), parse.Options{NoRepair: true}).Problems; problems != nil {
			if unfit++; unfit == 1 {
				example = g.ID + ": " + problems[0].String()
			}
		}
	}
	if unfit > 0 {
		a.sayf("warning: the schema of %s does not allow %s, such as %s", address, display.Count(unfit, "gold record"), example)
	}
	return nil
}
