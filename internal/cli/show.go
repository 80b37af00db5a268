package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/extract"
)

func (inv *invocation) showCommand() *cobra.Command {
	var (
		task     string
		revision int
		requests bool
	)
	command := &cobra.Command{
		Use:   "show [TASK] ID",
		Short: "Tell one document's story: each request, reply, repair, error and cost",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("revision") && revision < 1 {
				return app.Invalidf("--revision counts from 1")
			}
			if len(args) == 2 {
				task = args[0]
			}
			story, err := inv.project.Story(inv.stop, app.Address{Task: task, Batch: inv.batch}, args[len(args)-1], revision)
			switch {
			case err != nil:
				return err
			case inv.asJSON:
				return inv.printJSON(story)
			default:
				return writeStory(inv.stdout, story, requests)
			}
		},
	}
	command.Flags().StringVar(&task, "task", "", "the `name` of the task, if several have a document with this id")
	command.Flags().IntVar(&revision, "revision", 0, "the `number` of the revision, if the id has come with other content (default: the latest)")
	command.Flags().BoolVar(&requests, "requests", false, "print every request whole, and not only what it adds to the one before")
	command.Flags().BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

// storyWriter prints labelled text, with long or many-lined text indented below its label.
type storyWriter struct{ *bufio.Writer }

func (w storyWriter) field(indent, label, text string) {
	switch text = display.Block(text); {
	case text == "":
	case strings.Contains(text, "\n"):
		fmt.Fprintf(w, "%s%s:\n%s  | %s\n", indent, label, indent, strings.ReplaceAll(text, "\n", "\n"+indent+"  | "))
	default:
		fmt.Fprintf(w, "%s%s: %s\n", indent, label, text)
	}
}

func writeStory(out io.Writer, s *app.Story, wholeRequests bool) error {
	w := storyWriter{bufio.NewWriter(out)}
	status := string(s.Status)
	switch {
	case s.Reason != "":
		status += " (" + string(s.Reason) + ")"
	case s.Cached:
		status += ", from the cache"
	case s.Fallback:
		status += ", from a fallback model"
	case s.CorrectedBy != "":
		status += ", corrected by " + display.Line(s.CorrectedBy)
	}
	if s.Verdict != "" {
		status += ", judged " + string(s.Verdict) + " in an audit"
		if s.Latest && !s.WasJudged() {
			status += " of an identical document"
		}
	}
	fmt.Fprintf(w, "%s in %s/%s: %s\n", display.Line(s.ID), s.Task, s.Batch, status)
	w.field("", "stamp", s.Stamp)
	w.field("", "revision", revisionText(s))
	w.field("", "record", string(s.Record))
	w.field("", "values", valuesText(s))
	w.field("", "error", s.Error)
	w.field("", "nearest record", string(s.Candidate))
	w.readings(s)
	w.field("", "document", s.Document)
	for i, image := range s.Images {
		w.field("", fmt.Sprint("image ", i+1), imageText(image))
	}
	w.field("", "not shown to the model", strings.Join(s.Unread, "; "))
	w.field("", "meta", string(s.Meta))
	w.field("", "evidence", string(s.Evidence))
	w.field("", "not checked, being in an image", string(s.Unchecked))
	w.field("", "task version", s.Version)
	w.field("", "cost", fmt.Sprintf("%s for %s", boundedCost(s.Cost, s.MaxCost), display.Count(len(s.Attempts), "call")))

	w.events(s.EventsAfter(0))
	var previous app.Attempt
	growths := s.Growths
	for i, call := range s.Attempts {
		isGrowth := slices.ContainsFunc(s.Growths, func(g app.Growth) bool { return g.Round == call.Round })
		if growths = w.growths(growths, call.Round); !isGrowth && i > 0 && call.Round != s.Attempts[i-1].Round {
			fmt.Fprint(w, "\nThe job was sent again.\n")
		}
		w.call(call, previous)
		w.events(s.EventsAfter(call.N))
		if !wholeRequests {
			previous = call
		}
	}
	w.growths(growths, math.MaxInt)
	for _, v := range s.Verdicts {
		fmt.Fprintf(w, "\njudged %s by %s at %s\n", v.Verdict, display.Line(v.By), v.At.Format(time.DateTime))
		w.field("  ", "record", string(v.Record))
	}
	for _, c := range s.Corrections {
		fmt.Fprintf(w, "\ncorrected by %s at %s\n", display.Line(c.By), c.At.Format(time.DateTime))
		w.field("  ", "was", cmp.Or(string(c.PreviousRecord), c.PreviousError, string(c.PreviousStatus)))
		w.field("  ", "record", string(c.Record))
	}
	return w.Flush()
}

// valuesText has a line for each value, with what is known of it.
func valuesText(s *app.Story) string {
	var lines []string
	for _, v := range s.Values {
		lines = append(lines, display.Line(strings.TrimSuffix(fmt.Sprintf("%s = %s: %s", v.Path, v.Value, strings.Join(app.ValueNotes(v), ", ")), ": ")))
	}
	return strings.Join(lines, "\n")
}

// revisionText is empty for a document that has only one revision.
func revisionText(s *app.Story) string {
	if s.Superseded == 0 {
		return ""
	}
	state := "which a later submission has replaced"
	if s.Latest {
		state = "the latest"
	}
	return fmt.Sprintf("%d of %d, %s. Add --revision N to see another.", s.Revision, s.Superseded+1, state)
}

// growths prints those up to a round, and returns the rest.
func (w storyWriter) growths(growths []app.Growth, round int) []app.Growth {
	for ; len(growths) > 0 && growths[0].Round <= round; growths = growths[1:] {
		fmt.Fprintf(w, "\n%s\n  %s\n", display.Line(growths[0].Summary()), growths[0].At.Format(time.DateTime))
		w.field("  ", "was", string(growths[0].PreviousRecord))
	}
	return growths
}

func (w storyWriter) events(events []app.Event) {
	for _, e := range events {
		fmt.Fprintf(w, "\n%s: %s\n  %s\n", display.Line(e.Title()), e.Result, e.StartedAt.Format(time.DateTime))
		w.field("  ", "asked", e.Prompt)
		w.field("  ", "from the document", e.SourceID)
		w.field("  ", "input", e.Input)
		w.field("  ", "output", e.Output)
		w.field("  ", "answered by", e.By)
		w.field("  ", "note", e.Note)
	}
}

// call prints an attempt, leaving out what its request shares with the previous one.
func (w storyWriter) call(c, previous app.Attempt) {
	tokens := fmt.Sprintf("%s tokens in, %s out, cost %s", display.Number(c.InputTokens), display.Number(c.OutputTokens),
		boundedCost(c.Cost, c.MaxCost))
	if c.Estimated {
		tokens += " (estimated)"
	}
	if c.DurationMS != nil {
		tokens += ", " + display.Duration(time.Duration(*c.DurationMS)*time.Millisecond)
	}
	attempt := fmt.Sprint("attempt ", c.N)
	if c.Part > 0 {
		attempt += fmt.Sprint(", part ", c.Part)
	}
	to := display.Line(c.Model)
	if c.IsBatched() {
		to += " in a provider batch"
	}
	fmt.Fprintf(w, "\n%s: %s to %s (%s): %s\n  %s; %s\n", attempt, c.Purpose, to, c.Mode, c.Outcome,
		c.StartedAt.Format(time.DateTime), tokens)

	if c.Patch != nil {
		w.field("  ", "patch", fmt.Sprintf("asks only for %s, to go into the record of attempt %d", strings.Join(c.Patch.Fields, ", "), c.Patch.Of))
	}
	if string(c.Settings) != string(previous.Settings) {
		w.field("  ", "settings", string(c.Settings))
	}
	shared := 0
	for shared < min(len(c.Messages), len(previous.Messages)) && c.Messages[shared].Equal(previous.Messages[shared]) {
		shared++
	}
	if shared > 0 {
		fmt.Fprintf(w, "  (%s as in attempt %d)\n", display.Count(shared, "message"), previous.N)
	}
	for _, m := range c.Messages[shared:] {
		w.field("  ", string(m.Role), m.Content)
		for _, call := range m.Calls {
			w.field("  ", "assistant calls "+display.Line(call.Name), call.Arguments)
		}
	}
	if c.WithImages {
		fmt.Fprintln(w, "  (with the document's images)")
	}
	if c.Reply != nil && c.Outcome != string(extract.Embedded) {
		w.field("  ", "reply", cmp.Or(*c.Reply, "(empty)"))
	}
	w.field("  ", "repairs", strings.Join(c.Repairs, ", "))
	w.field("  ", "error", c.Error)
}
