package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/lists"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// ExportOptions say which of a batch's outcomes to write, and how.
type ExportOptions struct {
	report.Filter
	// Format is jsonl, csv, xlsx, parquet, or gold for the records that people vouch for.
	Format string
	// List names the list whose items are written, in place of the records.
	List string
	// Candidates fills a reject's columns with its nearest record. BOM starts CSV with a byte-order mark.
	Candidates, BOM bool
	// WithoutHeld leaves held values out of their records.
	WithoutHeld bool
	// WithDocuments gives each row its document's text. A line of gold also gets its meta, so that it can be an example.
	WithDocuments bool
	// Since makes the export an increment. It is the cursor of an earlier one, or FromStart.
	Since string
	// SkipPruned goes on although changes after Since have been pruned.
	SkipPruned bool
}

// Validate checks the options against each other.
func (o ExportOptions) Validate() error {
	statuses := []extract.Status{extract.Succeeded, JudgedWrong, extract.Rejected, extract.Pending, extract.Waiting, extract.Cancelled}
	for _, status := range o.Statuses {
		if !slices.Contains(statuses, extract.Status(status)) {
			return Invalidf("--status %q is none of %v", status, statuses)
		}
	}
	switch {
	case !slices.Contains([]string{"jsonl", "csv", "xlsx", "parquet", "gold"}, o.Format):
		return Invalidf("--format is jsonl, csv, xlsx, parquet or gold, not %q", o.Format)
	case o.List != "" && o.Format == "xlsx":
		return Invalidf("--list is not for xlsx, which has a sheet for every list")
	case o.List != "" && (o.Format == "gold" || o.ForReview || o.WithDocuments):
		return Invalidf("--list is for CSV, Parquet and JSON Lines, without --for-review or --with-documents")
	case o.WithDocuments && !o.isSheet() && (o.Format != "gold" || o.Replaced):
		return Invalidf("--with-documents is for CSV, xlsx, or --format gold without --replaced")
	case o.ForReview && (!o.isSheet() || o.Replaced || o.WithoutHeld):
		return Invalidf("--for-review is for CSV and xlsx, without --replaced or --without-held")
	case o.BOM && o.Format != "csv":
		return Invalidf("--bom is for CSV")
	case o.WithoutHeld && o.Format == "gold":
		return Invalidf("--without-held is not for gold, whose records are whole")
	case o.Since != "" && o.Replaced:
		return Invalidf("an increment holds each document's latest revision, so it cannot have --replaced")
	case o.SkipPruned && o.Since == "":
		return Invalidf("--skip-pruned goes with --since or --cursor-file")
	default:
		return nil
	}
}

func (o ExportOptions) isSheet() bool { return o.Format == "csv" || o.Format == "xlsx" }

// Exported counts what an export has written.
type Exported struct {
	Written int64
	// Withdrawn counts the further lines of an increment, for the documents that have changed and are not chosen.
	Withdrawn int64
	// Cursor is where the next increment starts.
	Cursor string
	// Items counts the rows of List, and Unlisted the records that have something else in its place.
	Items, Unlisted int64
	// Wrong counts the written records that an audit has judged wrong, and LeftOut those that were not written for that reason.
	Wrong, LeftOut int64
	// Held counts the held values, and WithHeld the records that they are in. Certified says that a batch has a certificate.
	Held, WithHeld int64
	Certified      bool
	// Uncertified names the batches that have documents and no certificate.
	Uncertified []string
	// Outdated says that held values were left out under a certificate that is outdated.
	Outdated bool
	// Cut counts the rows that have only the start of their document's text.
	Cut int64
	// Unshown counts the rows of waiting jobs whose record is left out, for want of Candidates.
	Unshown int64
	// Notes say where the format could not hold a value as it is.
	Notes []string
}

// Export writes outcomes as they stand at one moment, in the order in which they were submitted.
// They are one batch's, or those of [Project.AllBatches].
func (p *Project) Export(ctx context.Context, batch BatchSummary, o ExportOptions, w io.Writer) (_ Exported, err error) {
	o.Gold = o.Format == "gold"
	e := exporter{options: o, allBatches: batch.ID == 0, out: bufio.NewWriterSize(w, 64<<10)}
	if o.isSheet() || o.Format == "parquet" || o.List != "" {
		if e.shape, err = p.shapeOf(ctx, batch); err == nil {
			err = e.findList()
		}
		if err != nil {
			return Exported{}, err
		}
	}
	cursor, err := p.snapshot(ctx, batch, o, func(s report.Snapshot) error {
		if len(s.Batches) == 0 {
			return Invalidf("the task %s has no batch; `winnow status` lists those there are", batch.Task)
		}
		if err := e.write(ctx, s); err != nil {
			return err
		}
		return e.countLeftOut(ctx, s)
	})
	e.counts.Cursor = cursor
	return e.counts, cmp.Or(err, e.out.Flush())
}

// shapeOf allows the records of each of the batches.
func (p *Project) shapeOf(ctx context.Context, batch BatchSummary) (*schema.Shape, error) {
	if batch.ID == 0 {
		versions, err := p.ledger.Reports.TaskVersions(ctx, batch.Task)
		if err != nil {
			return nil, err
		} else if len(versions) == 0 {
			return p.configuredShape(batch.Task), nil
		}
		return schema.Unite(lists.Map(versions, func(v *task.Version) *schema.Shape { return v.Schema().Shape() })...), nil
	}
	version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID)
	if errors.Is(err, ErrNotFound) {
		return p.configuredShape(batch.Task), nil
	} else if err != nil {
		return nil, err
	}
	return version.Schema().Shape(), nil
}

// configuredShape gives the columns to batches that have no job yet, and so no version. It is nil without a config that has the task.
func (p *Project) configuredShape(name string) *schema.Shape {
	if _, t, _ := p.loadTaskIfAny(name); t != nil { // an export does not depend on the config
		return t.Version.Schema().Shape()
	}
	return nil
}

// countLeftOut finds what the user may miss in the export, or take for vouched for.
func (e *exporter) countLeftOut(ctx context.Context, s report.Snapshot) (err error) {
	o := e.options
	for _, b := range s.Batches {
		if !b.Has.Held && !b.IsEmpty {
			e.counts.Uncertified = append(e.counts.Uncertified, b.Name)
		}
	}
	if e.counts.Certified = s.Has.Held; s.Has.Held && o.WithoutHeld && e.counts.Written > 0 {
		if e.counts.Outdated, err = s.IsOutdated(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(o.Statuses, string(extract.Succeeded)) && !slices.Contains(o.Statuses, JudgedWrong) {
		e.counts.LeftOut, err = s.CountJudgedWrong(ctx)
	}
	return err
}

type exporter struct {
	options    ExportOptions
	allBatches bool
	shape      *schema.Shape
	list       *export.List
	out        *bufio.Writer
	counts     Exported
}

func (e *exporter) write(ctx context.Context, s report.Snapshot) error {
	switch e.options.Format {
	case "jsonl", "gold":
		if e.list != nil {
			return e.eachInTable(ctx, s, export.ItemLines(e.out, e.list, e.tableOptions(s)))
		}
		return e.writeLines(ctx, s)
	case "csv":
		return e.writeCSV(ctx, s)
	case "parquet":
		return e.writeParquet(ctx, s)
	default:
		return e.writeSheet(ctx, s, export.NewXLSX, export.Lists(e.shape)...)
	}
}

func (e *exporter) eachWithdrawn(ctx context.Context, s report.Snapshot, write func(Outcome) error) error {
	return s.Withdrawals(ctx, func(o Outcome) error {
		e.counts.Withdrawn++
		return write(o)
	})
}

// each calls write with every line or row of the export.
func (e *exporter) each(ctx context.Context, s report.Snapshot, write func(Outcome) error) error {
	if err := e.eachWithdrawn(ctx, s, write); err != nil {
		return err
	}
	return s.Outcomes(ctx, func(o Outcome) error {
		if e.counts.Written++; o.Verdict == report.Wrong {
			e.counts.Wrong++
		}
		if e.counts.Held += int64(len(o.Held)); o.Held != nil {
			e.counts.WithHeld++
		}
		return write(o)
	})
}
