package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy"
	"winnow/internal/display"
	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

type exportFlags struct {
	report.Filter
	format, output          string
	candidates, bom, asJSON bool
}

func (a *invocation) exportCommand() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export [TASK]",
		Short: "Write a batch's outcomes as JSON Lines, CSV or xlsx",
		Long: `Write a batch's outcomes as JSON Lines, CSV or xlsx, in the order in which they were submitted.
The task can be left out if only one has this batch. ` + "`winnow correct`" + ` takes an edited export back.`,
		Example: `  winnow export products --status succeeded > records.jsonl
  winnow export products --status rejected --candidates -o rejects.xlsx
  winnow export products --replaced -o earlier.csv
  winnow export products --format gold > gold.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.export(optional(args), f) },
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to this `file`, not to standard output")
	flags.StringVar(&f.format, "format", "", "jsonl, csv, xlsx, or gold for people's corrections (default: by the file's name, or jsonl)")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format jsonl")
	flags.StringSliceVar(&f.Statuses, "status", nil, "only the documents with this `status`, such as succeeded, rejected or "+report.JudgedWrong)
	flags.BoolVar(&f.Corrected, "corrected", false, "only the documents that a person has corrected")
	flags.BoolVar(&f.Replaced, "replaced", false, "the earlier revisions that later submissions have replaced, in place of the latest")
	flags.BoolVar(&f.candidates, "candidates", false, "in CSV and xlsx, fill a reject's fields with its nearest record, to be edited")
	flags.BoolVar(&f.bom, "bom", false, "start CSV with a byte-order mark, by which Excel knows UTF-8")
	return command
}

// settle checks the flags, and fills in the format.
func (f *exportFlags) settle(toTerminal bool) error {
	statuses := []extract.Status{extract.Succeeded, report.JudgedWrong, extract.Rejected, extract.Pending, extract.Waiting, extract.Cancelled}
	for _, status := range f.Statuses {
		if !slices.Contains(statuses, extract.Status(status)) {
			return usagef("--status %q is none of %v", status, statuses)
		}
	}
	if f.output == "-" {
		f.output = ""
	}
	extension := strings.ToLower(filepath.Ext(f.output))
	if f.format == "" && !f.asJSON {
		byExtension := map[string]string{"": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".xlsx": "xlsx"}
		if f.format = byExtension[extension]; f.format == "" {
			return usagef("%s names no format: end the name in .jsonl, .csv or .xlsx, or give --format", extension)
		}
	}
	f.format = cmp.Or(f.format, "jsonl")
	f.Corrected = f.Corrected || f.format == "gold"
	switch {
	case !slices.Contains([]string{"jsonl", "csv", "xlsx", "gold"}, f.format):
		return usagef("--format is jsonl, csv, xlsx or gold, not %q", f.format)
	case f.format == "xlsx" && f.output == "" && toTerminal:
		return usagef("xlsx is not text: name a file with --output")
	case f.asJSON && f.format != "jsonl":
		return usagef("give --json or --format, not both")
	case f.bom && f.format != "csv":
		return usagef("--bom is for CSV")
	default:
		return nil
	}
}

func (a *invocation) export(task string, f exportFlags) error {
	if err := f.settle(display.IsTerminal(a.stdout)); err != nil {
		return err
	}
	batch, err := a.batchToRead(task)
	if err != nil {
		return err
	}
	shape, err := a.shapeOf(batch)
	if err != nil {
		return err
	}
	e := exporter{invocation: a, exportFlags: f, shape: shape}
	err = a.writeOutput(f.output, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		err := a.ledger.Reports.Snapshot(a.stop, batch.ID, f.Filter, func(s report.Snapshot) error {
			if err := e.countLeftOut(s); err != nil {
				return err
			}
			return e.write(s, out)
		})
		return cmp.Or(err, out.Flush())
	})
	if err != nil {
		return a.explainStop(err)
	}
	e.report(batch)
	return nil
}

// shapeOf is nil for a batch that has no job yet.
func (a *invocation) shapeOf(batch report.BatchSummary) (*schema.Shape, error) {
	version, err := a.ledger.Reports.BatchVersion(a.stop, batch.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return version.Schema().Shape(), nil
}

type exporter struct {
	*invocation
	exportFlags
	shape *schema.Shape

	written int
	// wrong counts the written records that stand judged wrong, and leftOut those that were not written for that reason.
	wrong, leftOut int64
	notes          []string
}

func (e *exporter) countLeftOut(s report.Snapshot) (err error) {
	if slices.Contains(e.Statuses, string(extract.Succeeded)) && !slices.Contains(e.Statuses, report.JudgedWrong) {
		e.leftOut, err = s.CountJudgedWrong(e.stop)
	}
	return err
}

func (e *exporter) report(batch report.BatchSummary) {
	what := "document"
	if e.Replaced {
		what = "replaced revision"
	}
	e.sayf("Exported %s of %s/%s.", display.Count(e.written, what), batch.Task, batch.Batch)
	if e.wrong > 0 {
		e.sayf("%s", judgedWrongWarning(e.wrong))
	}
	if e.leftOut > 0 {
		e.sayf("Not among them: %s that an audit has judged wrong, which --status %s exports.", display.Count(e.leftOut, "record"), report.JudgedWrong)
	}
	for _, note := range e.notes {
		e.sayf("%s", display.Line(note))
	}
	if batch.Queued > 0 && !e.Replaced {
		e.sayf("Not among them: about %s that no worker has taken from the queue yet.", display.Number(batch.Queued))
	}
}

// goldLine marks a replaced revision as the other formats do, so that `winnow correct` refuses it.
type goldLine struct {
	accuracy.Gold
	ReplacedRevision int64 `json:"replaced_revision,omitempty"`
}

func (e *exporter) write(s report.Snapshot, out io.Writer) error {
	lines := newEncoder(out)
	switch e.format {
	case "jsonl":
		return e.each(s, func(o report.Outcome) error { return lines.Encode(o) })
	case "gold":
		return e.each(s, func(o report.Outcome) error {
			return lines.Encode(goldLine{accuracy.Gold{ID: o.ID, Record: o.Record}, o.ReplacedRevision})
		})
	case "csv":
		if e.bom {
			_, _ = io.WriteString(out, "\ufeff") // the next write reports it
		}
		return e.writeTable(s, out, export.NewCSV)
	default:
		return e.writeTable(s, out, export.NewXLSX)
	}
}

func (e *exporter) each(s report.Snapshot, write func(report.Outcome) error) error {
	return s.Outcomes(e.stop, func(o report.Outcome) error {
		if e.written++; o.Verdict == report.Wrong {
			e.wrong++
		}
		return write(o)
	})
}

func (e *exporter) writeTable(s report.Snapshot, out io.Writer, start func(io.Writer, []export.Column) (export.Writer, error)) error {
	layout, err := e.layoutOf(s, e.shape, export.Options{Candidates: e.candidates, Replaced: e.Replaced})
	if err != nil {
		return err
	}
	table, err := start(out, layout.Columns)
	if err == nil {
		err = e.each(s, func(o report.Outcome) error { return table.Write(layout.Row(o)) })
	}
	if err == nil {
		e.notes, err = table.Finish()
	}
	return errors.Join(err, table.Close())
}

func (a *invocation) layoutOf(s report.Snapshot, shape *schema.Shape, options export.Options) (*export.Layout, error) {
	survey := export.NewSurvey(shape)
	err := s.Contents(a.stop, func(record, candidate, meta json.RawMessage) error {
		if record == nil && options.Candidates {
			record = candidate
		}
		return usage(survey.See(record, meta))
	})
	return survey.Layout(options), err
}
