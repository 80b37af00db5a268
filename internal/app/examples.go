package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/nearest"
	"winnow/internal/source"
	"winnow/internal/worker"
)

// namedBadLines is how many of the lines that are left out get a warning of their own.
const namedBadLines = 5

// readPool returns a pool with the examples of a task's file. One bad line among thousands should not
// stop a night's work, so it is left out with a warning. It is an error if every line is bad.
func readPool(t config.Task) (pool *nearest.Pool, warnings []string, _ error) {
	pool = nearest.NewPool(t.Task)
	if t.ExampleFile == "" {
		return pool, nil, nil
	}
	var good, bad int
	for row, err := range source.WholeRows(t.ExampleFile) {
		if err != nil {
			return nil, nil, Invalidf("the examples of %s: %w", t.Name, err)
		}
		if err := addRow(pool, t.ExampleFile, row); err == nil {
			good++
		} else if bad++; bad <= namedBadLines {
			warnings = append(warnings, fmt.Sprintf("%s, line %d: %v", t.ExampleFile, row.Line, err))
		}
	}
	switch {
	case good == 0 && bad > 0:
		return nil, nil, Invalidf("none of the examples of %s can be used. %s", t.Name, warnings[0])
	case good == 0:
		warnings = append(warnings, t.ExampleFile+" has no examples")
	case bad > 0:
		warnings = append(warnings, fmt.Sprintf("%s: %s of %s cannot be used, and will not be shown",
			t.ExampleFile, display.Number(bad), display.Count(good+bad, "example")))
	}
	if n := pool.CountUnscoped(); n > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: %s with no %s will be shown in every scope",
			t.ExampleFile, display.Count(n, "example"), t.Policy.ScopeField()))
	}
	return pool, warnings, nil
}

func addRow(pool *nearest.Pool, path string, row source.Row) error {
	example, err := exampleOf(row)
	if err = cmp.Or(row.Problem, err); err != nil {
		return err
	}
	example.Origin, example.Recency = fmt.Sprintf("%s:%d", filepath.Base(path), row.Line), int64(row.Line)
	example.Record = slices.Clone(example.Record) // or the pool would keep the whole row
	return pool.Add(example)
}

// exampleOf reads a row. Its other fields are meta, as they are in a row of input.
func exampleOf(row source.Row) (e nearest.Example, err error) {
	var meta []jsonvalue.Member
	var document json.RawMessage
	for _, m := range jsonvalue.Members(row.Fields) {
		switch name, kind := strings.ToLower(strings.TrimSpace(m.Name)), jsonvalue.KindOf(m.Value); {
		case name == "id", name == "record", name == "meta" && kind == jsonvalue.Null:
		case name == "document" || name == "text":
			if document != nil {
				return e, errors.New(`the row has more than one "document" or "text"; keep one`)
			}
			document = m.Value
		case name == "meta" && kind == jsonvalue.Object:
			meta = append(meta, jsonvalue.Members(m.Value)...)
		case name == "meta":
			return e, errors.New(`"meta" must be an object, not in quotes`)
		default:
			meta = append(meta, m)
		}
	}
	if e.ID, e.Text = row.ID, jsonvalue.Text(document); meta != nil {
		e.Meta = jsonvalue.Join(meta)
	}
	switch e.Record, err = recordOf(row); {
	case document == nil:
		return e, errors.New(`the row has no "document" or "text". For a gold file that has them, give --with-documents to winnow export`)
	case jsonvalue.KindOf(document) != jsonvalue.String:
		return e, errors.New("the document must be a string")
	case err == nil && jsonvalue.KindOf(e.Record) == jsonvalue.Null:
		return e, errors.New(`the row has no "record"`)
	default:
		return e, err
	}
}

// openPool is readPool that logs the warnings.
func (p *Project) openPool(t config.Task) (*nearest.Pool, error) {
	pool, warnings, err := readPool(t)
	for _, warning := range warnings {
		p.settings.Log.Warn(warning)
	}
	return pool, err
}

// openExamples returns the pools that a worker needs for some tasks.
func (p *Project) openExamples(tasks ...config.Task) (map[string]*worker.Examples, error) {
	examples := map[string]*worker.Examples{}
	for _, t := range tasks {
		pool, err := p.openPool(t)
		if err != nil {
			return nil, err
		}
		examples[t.Name] = worker.NewExamples(t.Name, pool, p.settings.Log)
	}
	return examples, nil
}

// poolOf lists a task's examples as they now are: those of its file, whose Job is 0, and people's.
func (p *Project) poolOf(ctx context.Context, t config.Task) (all []nearest.Example, _ error) {
	examples, err := p.openExamples(t)
	if err == nil {
		err = examples[t.Name].Read(ctx, p.ledger, func(pool *nearest.Pool) { all = slices.Collect(pool.All()) })
	}
	return all, err
}

// exampleBytes is what a document's examples will typically add to a request, with the pool as it now is.
func (r *Run) exampleBytes(ctx context.Context) (bytes int, err error) {
	if r.task.Version.Nearest > 0 {
		err = r.worker.Examples[r.task.Name].Read(ctx, r.ledger, func(pool *nearest.Pool) { bytes = pool.TypicalBytes() })
	}
	return bytes, err
}
