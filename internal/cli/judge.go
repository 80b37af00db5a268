package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/source"
)

type judgeFlags struct {
	source.Options
	from, by, stamp string
	held, wrong     bool
	limit           int
}

func (inv *invocation) judgeCommand() *cobra.Command {
	var f judgeFlags
	command := &cobra.Command{
		Use:   "judge TASK [ID PATH right|wrong | --from FILE]",
		Short: "Judge single values: a certificate's sample, and then those that it holds",
		Long: `Judge single values: first the sample that ` + "`winnow certify`" + ` has drawn, and then the held values, each of which is released
if it is right. At a terminal, this shows one value at a time. Otherwise it lists them as JSON lines: fill in each
"verdict", and give the file back with --from.`,
		Example: `  winnow judge products
  winnow judge products a17 'lines[0].qty' wrong
  winnow judge products --json > verdicts.jsonl
  winnow judge products --from verdicts.jsonl`,
		Args: func(_ *cobra.Command, args []string) error { return f.check(len(args)) },
		RunE: func(_ *cobra.Command, args []string) error {
			batch, err := inv.project.Batch(inv.stop, inv.address(args[0]))
			switch f.by = authorName(f.by); {
			case err != nil:
			case len(args) > 1:
				err = inv.judgeOne(batch, app.ValueRef{ID: args[1], Path: args[2]}, args[3], f)
			case f.from != "":
				err = inv.judgeFromFile(batch, f)
			case !inv.asJSON && display.IsTerminal(inv.stdin) && inv.console.IsLive():
				err = inv.judgeByKey(batch, f)
			default:
				err = inv.listToJudge(batch, f)
			}
			return inv.explainStop(err)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&f.held, "held", false, "go straight to the held values, though the sample still waits")
	flags.BoolVar(&f.wrong, "wrong", false, "take the values that were judged wrong, to correct them")
	flags.BoolVar(&inv.asJSON, "json", false, "list the values that wait as JSON lines, at a terminal too")
	flags.IntVar(&f.limit, "limit", 5000, "the largest `number` of values to list")
	flags.StringVar(&f.from, "from", "", "take the verdicts in this `file` (JSON Lines, CSV or xlsx), or - for standard input")
	addStampFlag(flags, &f.stamp)
	flags.StringVar(&f.by, "by", "", "the `name` to store the verdicts under (default: your user name)")
	flags.StringVar(&f.Encoding, "encoding", "", "the `name` of the file's encoding (default UTF-8)")
	flags.StringVar(&f.Format, "format", "", "read the file as if it had this `extension`, such as csv")
	return command
}

func (f *judgeFlags) check(args int) error {
	const withVerdict = 4
	switch {
	case args != 1 && (args != withVerdict || f.from != ""):
		return errors.New("give a task, and then nothing more, or an id, a path and right or wrong, or --from with a file of verdicts")
	case f.stamp != "" && args != withVerdict:
		return errors.New("--stamp goes with an id, a path and a verdict")
	case f.held && f.wrong:
		return errors.New("give --held or --wrong, not both")
	case f.limit < 1:
		return errors.New("--limit must be at least 1")
	default:
		return nil
	}
}

// queue is the one to start with.
func (f *judgeFlags) queue() app.Queue {
	switch {
	case f.wrong:
		return app.WrongQueue
	case f.held:
		return app.HeldQueue
	default:
		return app.SampleQueue
	}
}

func (inv *invocation) judgeOne(batch app.BatchSummary, value app.ValueRef, word string, f judgeFlags) error {
	right, err := app.ParseVerdict(word)
	if err != nil {
		return err
	}
	sample, err := inv.project.JudgeValue(inv.stop, batch, app.ValueVerdict{ValueRef: value, Right: right, By: f.by, Seen: f.stamp})
	if err == nil {
		inv.sayf("Judged %s of %s %s.", value.Path, value.ID, strings.ToLower(word))
		inv.sayStanding(batch, sample)
	}
	return inv.explainChanged(err, app.AddressOf(batch), value.ID)
}

func (inv *invocation) judgeFromFile(batch app.BatchSummary, f judgeFlags) error {
	f.Stdin = inv.stdin
	say := inv.sayFirst(50, "There are more, which --verbose shows.")
	counts, sample, err := inv.project.JudgeFile(inv.stop, batch, app.VerdictFile{
		Path: f.from, Source: f.Options, By: f.by,
		Note: func(line int, text string) { say(fmt.Sprintf("%s, line %d: %s", f.from, line, text)) },
	})
	if counts.Stored > 0 {
		inv.sayf("Stored %s, and passed over %s with none.", display.Count(counts.Stored, "verdict"), display.Count(counts.Blank, "row"))
		inv.sayStanding(batch, sample)
	}
	return err
}

func (inv *invocation) listToJudge(batch app.BatchSummary, f judgeFlags) error {
	values, sample, err := inv.project.NewJudging(batch, f.by).Waiting(inv.stop, f.queue(), f.limit)
	if err != nil {
		return err
	}
	lines, listed, what := newEncoder(inv.stdout), 0, "held value"
	for value, err := range values {
		if err == nil {
			err = lines.Encode(value)
		}
		if err != nil {
			return err
		}
		if listed++; value.IsDrawn {
			what = "drawn value"
		}
	}
	switch {
	case f.wrong:
		inv.sayf("Listed %s judged wrong and not corrected.", display.Count(listed, "value"))
	case listed == 0:
		inv.sayf("%s", nothingToJudge)
	default:
		inv.sayf("Listed %s. Set each \"verdict\" to \"right\" or \"wrong\", and give the lines back with --from.", display.Count(listed, what))
	}
	if listed == f.limit {
		inv.sayf("There may be more: see --limit.")
	}
	inv.sayStanding(batch, sample)
	return nil
}

const nothingToJudge = "No value waits for a verdict. One that was judged wrong stays held until it is corrected: see --wrong."

func (inv *invocation) sayStanding(batch app.BatchSummary, sample *app.Sample) {
	if sample != nil {
		inv.sayf("%s: %s.", app.AddressOf(batch), sample.Standing())
	}
}
