package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

func (a *invocation) statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status [TASK]",
		Short: "Show each batch: its state, its counts and its cost",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if a.hasData() {
				if err := a.connect(local.Need{NATS: a.hasQueue(), Postgres: true}); err != nil {
					return err
				}
			}
			defer a.warnOfStream()
			if !asJSON {
				return a.printStatus(a.stdout, optional(args), a.batch)
			}
			batches, err := a.batches(optional(args), a.batch)
			if err != nil {
				return err
			}
			return a.printJSON(batches)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// warnOfStream says what is wrong with the stream as a whole.
func (a *invocation) warnOfStream() {
	if a.queue == nil {
		return
	}
	if survey, _ := a.queue.Survey(a.stop); len(survey.InvalidSubjects) > 0 {
		a.sayf("warning: %s.", a.queue.ExplainInvalidSubjects(survey.InvalidSubjects))
	}
	if unsafe, ok := errors.AsType[jobs.UnsafeError](a.queue.Check(a.stop)); ok {
		a.sayf("warning: %s.", unsafe)
	}
}

// batches summarises the ledger's batches and those that no worker has seen yet, and says how each stands.
func (a *invocation) batches(task, name string) ([]report.BatchSummary, error) {
	if a.ledger == nil {
		return []report.BatchSummary{}, nil
	}
	batches, err := a.ledger.Reports.Batches(a.stop, task, name)
	if err != nil {
		return nil, err
	}
	if a.queue != nil {
		backlog, err := a.queue.Backlog(a.stop)
		if err != nil {
			return nil, err
		}
		batches = withBacklog(batches, backlog, task, name)
	}
	fleet, err := worker.Running(a.stop, a.ledger)
	if err != nil {
		return nil, err
	}
	missingKeys := sync.OnceValue(a.missingKeys)
	for i, b := range batches {
		c := app.Circumstances{Unserved: !fleet.Serves(jobs.Address{Task: b.Task, Batch: b.Batch}), Flags: a.placeFlags()}
		if c.Unserved && b.Queued+b.Open > 0 {
			c.MissingKey = missingKeys()[b.Task]
		}
		batches[i].Explanation = app.Explain(b, c)
	}
	return batches, nil
}

// withBacklog gives batches the stream's own count of what is queued, and adds those of a task and a name that only the stream has.
func withBacklog(batches []report.BatchSummary, backlog map[jobs.Address]int64, task, name string) []report.BatchSummary {
	for i := range batches {
		address := jobs.Address{Task: batches[i].Task, Batch: batches[i].Batch}
		batches[i].SeeMessages(backlog[address])
		delete(backlog, address)
	}
	free := cost.Dollars(decimal.Zero)
	for _, address := range slices.SortedFunc(maps.Keys(backlog), func(a, b jobs.Address) int { return strings.Compare(a.String(), b.String()) }) {
		if (task == "" || task == address.Task) && (name == "" || name == address.Batch) {
			batches = append(batches, report.BatchSummary{
				Task: address.Task, Batch: address.Batch, State: store.Active, Queued: backlog[address], Cost: free, MaxCost: free,
			})
		}
	}
	return batches
}

// missingKeys says, for each task of the config, which key this environment lacks. Without a config that loads, it knows of none.
func (a *invocation) missingKeys() map[string]string {
	cfg, err := config.Load(a.configPath, os.LookupEnv)
	if err != nil {
		return nil
	}
	missing := map[string]string{}
	for name, task := range cfg.Tasks {
		for _, model := range task.Policy.AllModelNames() {
			if err := cfg.Models[model].MissingKey; err != nil {
				missing[name] = err.Error()
			}
		}
	}
	return missing
}

func (a *invocation) printStatus(w io.Writer, task, name string) error {
	batches, err := a.batches(task, name)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		a.sayf("There are no such batches yet.")
		return nil
	}
	table := display.Table{
		Header: []string{"TASK", "BATCH", "STATE", "QUEUED", "PENDING", "WAITING", "SUCCEEDED", "REJECTED", "CANCELLED", "FALLBACK", "CALLS", "COST", "BUDGET"},
		Right:  map[int]bool{3: true, 4: true, 5: true, 6: true, 7: true, 8: true, 9: true, 10: true, 11: true, 12: true},
	}
	var notes noteList
	for _, b := range batches {
		budget := "none"
		if b.Budget.Valid {
			budget = b.Budget.String()
		}
		table.Add(b.Task, b.Batch, b.Label, display.Number(b.Queued), display.Number(b.Pending), display.Number(b.Waiting),
			display.Number(b.Succeeded), display.Number(b.Rejected), display.Number(b.Cancelled),
			display.Percent(float64(b.Fallbacks)/float64(max(1, b.Succeeded))), display.Number(b.Calls), b.Cost.String(), budget)
		for _, note := range a.batchNotes(b) {
			notes.add(b.Task+"/"+b.Batch, note)
		}
	}
	if err := table.Write(w); err != nil {
		return err
	}
	for _, note := range notes.lines() {
		fmt.Fprintln(w, display.Line(note))
	}
	return nil
}

func (a *invocation) batchNotes(b report.BatchSummary) []string {
	var notes []string
	if note := b.Note(); note != "" {
		notes = append(notes, note)
	}
	if b.Replaced > 0 {
		export := app.Command("export", jobs.Address{Task: b.Task, Batch: b.Batch}) + a.placeFlags()
		notes = append(notes, fmt.Sprintf("later submissions have replaced %s. `%s --replaced` gives the earlier revisions",
			display.Count(b.Replaced, "finished document"), export))
	}
	if b.HasLostAnswers() {
		notes = append(notes, fmt.Sprintf("the cost is %s, at most %s, since the answers of some calls were lost", b.Cost, b.MaxCost))
	}
	if worker.FallbackRateIsHigh(b.Fallbacks, b.Succeeded) {
		notes = append(notes, fallbackWarning(b.Fallbacks, b.Succeeded))
	}
	return notes
}

// noteList keeps a note that many batches share from being printed for each.
type noteList struct {
	notes   []string
	batches map[string][]string
}

func (l *noteList) add(batch, note string) {
	if l.batches == nil {
		l.batches = map[string][]string{}
	}
	if l.batches[note] == nil {
		l.notes = append(l.notes, note)
	}
	l.batches[note] = append(l.batches[note], batch)
}

func (l *noteList) lines() []string {
	const mostNamed = 5
	var lines []string
	for _, note := range l.notes {
		batches := l.batches[note]
		if len(batches) > mostNamed {
			batches = []string{batches[0] + " and " + display.Number(len(batches)-1) + " others"}
		}
		for _, batch := range batches {
			lines = append(lines, batch+": "+note)
		}
	}
	return lines
}
