package app

import (
	"context"
	"errors"
	"fmt"

	"winnow/internal/accuracy"
	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/source"
	"winnow/internal/task/schema"
)

// ReadGold reads a file of records that are known to be right.
func ReadGold(path string, options source.Options) ([]accuracy.Gold, error) {
	type place struct{ line, index int }
	var gold []accuracy.Gold
	seen := map[string]place{}
	for row, err := range source.Rows(path, options) {
		if err != nil {
			return nil, Invalid(err)
		}
		record, err := recordOf(row)
		switch first, repeated := seen[row.ID]; {
		case err != nil:
		case record == nil:
			err = errors.New(`the row has no "record"; give null for a document that should be rejected`)
		case !repeated:
			seen[row.ID], gold = place{row.Line, len(gold)}, append(gold, accuracy.Gold{ID: row.ID, Record: record})
		case !jsonvalue.Equal(record, gold[first.index].Record):
			err = fmt.Errorf("line %d has another record for the id %q; keep one", first.line, row.ID)
		}
		if err != nil {
			return nil, Invalidf("%s, line %d: %w", path, row.Line, err)
		}
	}
	if gold == nil {
		return nil, Invalidf("%s has no rows", path)
	}
	return gold, nil
}

// Evaluate scores one batch against gold, or compares two. The warnings point out gold that no accepted record could equal.
func (p *Project) Evaluate(ctx context.Context, gold []accuracy.Gold, matching accuracy.Matching, addresses ...Address) (_ accuracy.Report, warnings []string, _ error) {
	var batches []accuracy.Batch
	for _, address := range addresses {
		batch, err := p.Batch(ctx, address)
		if err != nil {
			return accuracy.Report{}, nil, err
		}
		answers, err := p.ledger.Reports.Answers(ctx, batch.ID, idsOf(gold))
		if err != nil {
			return accuracy.Report{}, nil, err
		}
		if batches = append(batches, accuracy.Batch{Name: address.String(), Answers: answers}); len(answers) == 0 {
			continue
		}
		version, err := p.ledger.Reports.BatchVersion(ctx, batch.ID)
		if err != nil {
			return accuracy.Report{}, nil, err
		}
		matching.Shape = version.Schema().Shape()
		if count, example := unfitGold(gold, version.Schema()); count > 0 {
			warnings = append(warnings, fmt.Sprintf("the schema of %s does not allow %s, such as %s", address, display.Count(count, "gold record"), example))
		}
	}
	return accuracy.Grade(gold, matching, batches...), warnings, nil
}

func idsOf(gold []accuracy.Gold) []string {
	ids := make([]string, len(gold))
	for i, g := range gold {
		ids[i] = g.ID
	}
	return ids
}

// unfitGold counts the gold records that a schema does not allow, such as one with "5" for 5.
func unfitGold(gold []accuracy.Gold, s *schema.Schema) (count int, example string) {
	for _, g := range gold {
		if jsonvalue.KindOf(g.Record) == jsonvalue.Null {
			continue
		}
		if problems := parse.Read(string(g.Record), s, parse.Options{NoRepair: true}).Problems; problems != nil {
			if count++; count == 1 {
				example = g.ID + ": " + problems[0].String()
			}
		}
	}
	return count, example
}
