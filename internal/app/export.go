package app

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"winnow/internal/accuracy"
	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

// ExportOptions say which of a batch's outcomes to write, and how.
type ExportOptions struct {
	report.Filter
	// Format is jsonl, csv, xlsx, or gold for the records that people vouch for.
	Format string
	// Candidates fills a reject's columns with its nearest record. BOM starts CSV with a byte-order mark.
	Candidates, BOM bool
	// WithoutHeld leaves held values out of their records.
	WithoutHeld bool
	// WithDocuments gives each row its document's text. A line of gold also gets its meta, so that it can be an example.
	WithDocuments bool
	// ForReview lays a table out for a person who checks it, and shows candidates.
	ForReview bool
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
	case !slices.Contains([]string{"jsonl", "csv", "xlsx", "gold"}, o.Format):
		return Invalidf("--format is jsonl, csv, xlsx or gold, not %q", o.Format)
	case o.WithDocuments && !o.isTable() && (o.Format != "gold" || o.Replaced):
		return Invalidf("--with-documents is for CSV, xlsx, or --format gold without --replaced")
	case o.ForReview && (!o.isTable() || o.Replaced || o.WithoutHeld):
		return Invalidf("--for-review is for CSV and xlsx, without --replaced or --without-held")
	case o.BOM && o.Format != "csv":
		return Invalidf("--bom is for CSV")
	case o.WithoutHeld && o.Format == "gold":
		return Invalidf("--without-held is not for gold, whose records are whole")
	default:
		return nil
	}
}

func (o ExportOptions) isTable() bool { return o.Format == "csv" || o.Format == "xlsx" }

// Exported counts what an export has written.
type Exported struct {
	Written int64
	// Wrong counts the written records that an audit has judged wrong, and LeftOut those that were not written for that reason.
	Wrong, LeftOut int64
	// Held counts the held values, and WithHeld the records that they are in. Certified says that the batch has a certificate.
	Held, WithHeld int64
	Certified      bool
	// Outdated says that held values were left out under a certificate that is outdated.
	Outdated bool
	// Cut counts the rows that have only the start of their document's text.
	Cut int64
	// Unshown counts the rows of waiting jobs whose record is left out, for want of Candidates.
	Unshown int64
	// Notes say where the format could not hold a value as it is.
	Notes []string
}

// Export writes a batch's outcomes as they stand at one moment, in the order in which they were submitted.
func (p *Project) Export(ctx context.Context, batch BatchSummary, o ExportOptions, w io.Writer) (Exported, error) {
	e := exporter{options: o, out: bufio.NewWriterSize(w, 64<<10)}
	if version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID); err == nil {
		e.shape = version.Schema().Shape()
	} else if !errors.Is(err, ErrNotFound) { // a batch with no job yet has no version
		return Exported{}, err
	}
	o.Gold = o.Format == "gold"
	err := p.ledger.Reports.Snapshot(ctx, batch.ID, o.Filter, func(s report.Snapshot) (err error) {
		if slices.Contains(o.Statuses, string(extract.Succeeded)) && !slices.Contains(o.Statuses, JudgedWrong) {
			if e.counts.LeftOut, err = s.CountJudgedWrong(ctx); err != nil {
				return err
			}
		}
		if e.counts.Certified = s.Has.Held; s.Has.Held && o.WithoutHeld {
			if e.counts.Outdated, err = s.IsOutdated(ctx); err != nil {
				return err
			}
		}
		return e.write(ctx, s)
	})
	return e.counts, cmp.Or(err, e.out.Flush())
}

type exporter struct {
	options ExportOptions
	shape   *schema.Shape
	out     *bufio.Writer
	counts  Exported
}

// goldLine marks a replaced revision as the other formats do, so that `winnow correct` refuses it.
type goldLine struct {
	accuracy.Gold
	ReplacedRevision int64 `json:"replaced_revision,omitempty"`
	// Held can be set for a record that was approved in review, since that is no verdict on its values.
	Held []string `json:"held,omitempty"`
}

func (e *exporter) write(ctx context.Context, s report.Snapshot) error {
	lines := json.NewEncoder(e.out)
	lines.SetEscapeHTML(false)
	switch e.options.Format {
	case "jsonl":
		return e.each(ctx, s, func(o Outcome) error {
			if e.options.WithoutHeld {
				o = export.WithoutHeld(o)
			}
			return lines.Encode(o)
		})
	case "gold":
		if e.options.WithDocuments {
			return s.LabelledDocuments(ctx, func(d report.LabelledDocument) error {
				e.counts.Written++
				return lines.Encode(d)
			})
		}
		return e.each(ctx, s, func(o Outcome) error {
			return lines.Encode(goldLine{accuracy.Gold{ID: o.ID, Record: o.Record}, o.ReplacedRevision, o.Held})
		})
	case "csv":
		if e.options.BOM {
			_, _ = e.out.WriteString("\ufeff") // the next write reports it
		}
		return e.writeTable(ctx, s, export.NewCSV)
	default:
		return e.writeTable(ctx, s, export.NewXLSX)
	}
}

func (e *exporter) each(ctx context.Context, s report.Snapshot, write func(Outcome) error) error {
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
