package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"winnow/internal/display"
	"winnow/internal/export"
	"winnow/internal/jsonvalue"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// ValueVerdict is what a person finds of one value.
type ValueVerdict struct {
	ValueRef
	Right bool
	By    string
	// Seen and Value, where given, are the stamp and the value that she saw. Only a story's stamp lets her overrule somebody else.
	Seen  string
	Value json.RawMessage
}

// ParseVerdict reads the word right or wrong.
func ParseVerdict(word string) (right bool, err error) {
	switch report.Verdict(strings.ToLower(strings.TrimSpace(word))) {
	case report.Right:
		return true, nil
	case report.Wrong:
		return false, nil
	default:
		return false, Invalidf("a verdict is right or wrong, not %.40q", word)
	}
}

// JudgeValue stores a verdict, and brings the batch's certificate up to date. The sample is nil if the batch has none.
func (p *Project) JudgeValue(ctx context.Context, batch BatchSummary, v ValueVerdict) (*Sample, error) {
	if err := p.saveValueVerdict(ctx, batch, v); err != nil {
		return nil, err
	}
	return p.UpdateCertificate(ctx, batch)
}

func (p *Project) saveValueVerdict(ctx context.Context, batch BatchSummary, v ValueVerdict) error {
	now, err := p.latestOutcome(ctx, batch, v.ID)
	if err != nil {
		return err
	} else if err := v.checkAgainst(now); err != nil {
		return err
	}
	if v.Seen == "" { // the checks above were of this record
		v.Seen = now.Stamp
	}
	judged, err := p.ledger.JudgeValues(ctx, store.ValueVerdicts{Job: now.Job, Paths: []string{v.Path}, Right: v.Right, By: v.By, Seen: v.Seen})
	switch {
	case err != nil || judged > 0:
		return aboutDocument(v.ID, err)
	case now.CorrectedBy != "":
		return Invalidf("%s: %s is a person's value, and needs no verdict; to change it, correct the record again", v.ID, v.Path)
	default:
		return v.outdated()
	}
}

func (p *Project) latestOutcome(ctx context.Context, batch BatchSummary, id string) (Outcome, error) {
	latest, err := p.ledger.Reports.LatestOutcomes(ctx, batch.ID, []string{id})
	found, ok := latest[id]
	if err == nil && !ok {
		err = notFoundf("%s has no document with the id %q", AddressOf(batch), id)
	}
	return found.Outcome, err
}

func (v ValueVerdict) checkAgainst(now Outcome) error {
	values := jsonvalue.Values(now.Record)
	i := slices.IndexFunc(values, func(value jsonvalue.Value) bool { return value.Path == v.Path })
	switch {
	case !store.IsOfRecord(v.Seen, now.Stamp):
		return v.outdated()
	case now.Record == nil:
		return Invalidf("%s has no record to judge: it is %s", v.ID, now.Status)
	case i < 0:
		return Invalidf("%s: the record has no value at %q; `winnow show` gives it, and a path is such as lines[0].qty", v.ID, v.Path)
	case v.Value != nil && !isSameValue(v.Value, values[i].JSON):
		return Invalidf("%s: %s is %.80s, not %.80s; a verdict cannot change a value, but `winnow correct` can", v.ID, v.Path, values[i].JSON, v.Value)
	default:
		return nil
	}
}

// isSameValue allows for a value that has been through a table, where everything is text.
func isSameValue(seen, stored json.RawMessage) bool {
	a, b := export.Unescape(jsonvalue.Text(seen)), jsonvalue.Text(stored)
	switch jsonvalue.KindOf(stored) {
	case jsonvalue.Number:
		return jsonvalue.SameNumber(a, b)
	case jsonvalue.String:
		return a == b || jsonvalue.Equal(seen, stored)
	default:
		return strings.EqualFold(a, b)
	}
}

func (v ValueVerdict) outdated() error {
	return aboutDocument(v.ID, changedError("the record has changed since it was shown, or is of another batch, so the verdict on "+v.Path+" was not stored"))
}

// VerdictFile is a file of rows that each have an id, a path and a verdict.
type VerdictFile struct {
	Path   string
	Source source.Options
	By     string
	// Note is told what is wrong with a row.
	Note func(line int, text string)
}

// Judged counts the rows of a [VerdictFile].
type Judged struct{ Stored, Blank, Faulty int }

// JudgeFile stores a file's verdicts, and brings the certificate up to date. A faulty row does not stop the others.
func (p *Project) JudgeFile(ctx context.Context, batch BatchSummary, file VerdictFile) (Judged, *Sample, error) {
	counts, err := p.saveFileVerdicts(ctx, batch, file)
	sample, updateErr := p.UpdateCertificate(context.WithoutCancel(ctx), batch) // for the rows before an error too
	switch {
	case err != nil:
	case counts.Faulty > 0:
		err = Invalidf("%s could not be taken; mend them, and run the same command again", display.Count(counts.Faulty, "row"))
	case counts.Stored == 0:
		err = Invalidf(`%s has no verdict: set "verdict" to right or wrong in each row that you have judged`, file.Path)
	}
	return counts, sample, errors.Join(err, updateErr)
}

func (p *Project) saveFileVerdicts(ctx context.Context, batch BatchSummary, file VerdictFile) (counts Judged, _ error) {
	for row, err := range source.Rows(file.Path, file.Source) {
		if err != nil {
			return counts, Invalid(err)
		}
		cells := export.NewCells(row.Fields)
		word, _ := cells.Get("verdict")
		if strings.TrimSpace(word) == "" {
			counts.Blank++
			continue
		}
		path, _ := cells.Get("path")
		stamp, _ := cells.Get("stamp")
		v := ValueVerdict{
			ValueRef: ValueRef{ID: export.Unescape(row.ID), Path: export.Unescape(path)}, By: file.By,
			Seen: strings.TrimSpace(stamp), Value: jsonvalue.Find(jsonvalue.Members(row.Fields), "value"),
		}
		if v.Right, err = ParseVerdict(word); err == nil {
			err = p.saveValueVerdict(ctx, batch, v)
		}
		switch {
		case err == nil:
			counts.Stored++
		case errors.As(err, new(InputError)):
			counts.Faulty++
			file.Note(row.Line, err.Error())
		default:
			return counts, err
		}
	}
	return counts, nil
}
