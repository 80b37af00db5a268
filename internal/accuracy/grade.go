// Package accuracy scores what models answered against gold records. It does no I/O.
//
// Precision, recall and F1 count values, so a field that is rightly empty does not raise them.
// The document is the unit of every interval, since the values of one document are
// right or wrong together far more often than chance would have it.
package accuracy

import (
	"encoding/json"
	"slices"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/stats"
)

// Gold is the right record for a document. A null one says that it should be rejected.
type Gold struct {
	ID     string          `json:"id"`
	Record json.RawMessage `json:"record"`
}

// Answer is what the models made of a document, before any person changed it.
type Answer struct {
	// Answered says that a model has replied, or that the job ended without one. Only then is it scored.
	Answered bool
	// Record is nil if the models gave no valid one.
	Record json.RawMessage
	// Corrected says that a person has since given another record.
	Corrected bool
	// Reviewed says that the record waits for review, or was refused or sent back there.
	Reviewed bool
	// Helped says that a person's words reached the model before it had a record.
	Helped bool
	// Open says that the job had not ended.
	Open bool
	// Pruned says that there was a record, which is no longer stored.
	Pruned bool
	// Replies counts the replies it took. Of a split document, it counts the most that one part took.
	Replies int
	// Repaired says that an accepted reply needed a local repair.
	Repaired bool
	// Reread says that the record is from a reply that was refused when it came.
	Reread bool
	// Replayed says that there were earlier rounds. Other fields count only those with the same task and model.
	Replayed bool
	Calls    int
	Cost     decimal.NullDecimal
	// MaxCost has each call whose answer was lost at its worst case.
	MaxCost decimal.Decimal
}

// Batch is a batch's answers, by id.
type Batch struct {
	Name    string
	Answers map[string]Answer
}

// Report scores one batch, or two on the same documents.
type Report struct {
	// Precision, Recall and F1 are those of the first batch, without their intervals.
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	F1        *float64 `json:"f1"`

	Gold int `json:"gold"`
	// Scored counts the gold documents that every batch has an answer for.
	Scored  int     `json:"scored"`
	Batches []Score `json:"batches"`
	// Paired is set for two batches.
	Paired *Paired `json:"paired,omitempty"`
}

// marked is an answer with the verdicts on its values.
type marked struct {
	Answer
	id     string
	marks  []Mark
	values Values
	fields map[string]Values
	// wanted says that the gold has a record.
	wanted bool
}

func (m marked) valid() bool       { return m.Record != nil }
func (m marked) validAtOnce() bool { return m.valid() && m.Replies <= 1 && !m.Reread }

// correct gives no credit for the lack of a record unless the models' work ended in a reject.
func (m marked) correct() bool {
	if !m.valid() {
		return !m.wanted && !m.Open && !m.Helped && !m.Pruned
	}
	return m.wanted && !slices.ContainsFunc(m.marks, Mark.isMistake)
}

func (m Matching) mark(gold Gold, answer Answer) marked {
	result := marked{
		Answer: answer, id: gold.ID, marks: m.compareRecords(gold.Record, answer.Record),
		fields: map[string]Values{}, wanted: jsonvalue.KindOf(gold.Record) != jsonvalue.Null,
	}
	for _, mark := range result.marks {
		one := oneValue(mark.Verdict)
		result.values, result.fields[mark.Field] = result.values.plus(one), result.fields[mark.Field].plus(one)
	}
	return result
}

// Grade scores one or two batches.
func Grade(gold []Gold, matching Matching, batches ...Batch) Report {
	scored, leftOut := make([][]marked, len(batches)), make([][]marked, len(batches))
	for _, g := range gold {
		into := scored
		if slices.ContainsFunc(batches, func(b Batch) bool { return !b.Answers[g.ID].Answered }) {
			into = leftOut
		}
		for i, b := range batches {
			into[i] = append(into[i], matching.mark(g, b.Answers[g.ID]))
		}
	}
	fields := fieldsOf(slices.Concat(scored...))
	report := Report{Gold: len(gold), Scored: len(scored[0])}
	for i, b := range batches {
		s := score(scored[i], fields)
		s.Batch, s.Absent, s.Unfinished = b.Name, []string{}, []string{}
		s.OfAllGold = Measure(valuesOf(slices.Concat(scored[i], leftOut[i])))
		billed := slices.Clone(scored[i])
		for _, m := range leftOut[i] {
			if _, present := b.Answers[m.id]; !present {
				s.Absent = append(s.Absent, m.id)
			} else if !m.Answered {
				s.Unfinished, billed = append(s.Unfinished, m.id), append(billed, m)
			}
		}
		s.addCost(billed)
		report.Batches = append(report.Batches, s)
	}
	first := report.Batches[0]
	report.Precision, report.Recall, report.F1 = likely(first.Precision), likely(first.Recall), likely(first.F1)
	if len(batches) == 2 {
		report.Paired = pairUp(scored[0], scored[1], fields)
	}
	return report
}

func likely(r *stats.Range) *float64 {
	if r == nil {
		return nil
	}
	return &r.Likely
}

// fieldsOf lists the fields that have a value anywhere, in the order first seen.
func fieldsOf(answers []marked) (fields []string) {
	seen := map[string]bool{}
	for _, m := range answers {
		for _, mark := range m.marks {
			if !seen[mark.Field] {
				fields, seen[mark.Field] = append(fields, mark.Field), true
			}
		}
	}
	return fields
}

// Paired is the first batch's lead over the second. A lead in a measure that either lacks is nil.
type Paired struct {
	Measures
	Correct  Difference `json:"correct"`
	FirstTry Difference `json:"valid_first_try"`
	Valid    Difference `json:"valid"`
	// Fields holds each field's lead in F1.
	Fields map[string]*stats.Range `json:"fields"`
}

func pairUp(first, second []marked, fields []string) *Paired {
	lead := func(passes func(marked) bool) Difference {
		var onlyFirst, onlySecond int
		for i := range first {
			switch a, b := passes(first[i]), passes(second[i]); {
			case a && !b:
				onlyFirst++
			case b && !a:
				onlySecond++
			}
		}
		return difference(onlyFirst, onlySecond, len(first))
	}
	paired := &Paired{
		Measures: measureLead(valuesOf(first), valuesOf(second)),
		Correct:  lead(marked.correct), FirstTry: lead(marked.validAtOnce), Valid: lead(marked.valid),
		Fields: map[string]*stats.Range{},
	}
	for _, field := range fields {
		paired.Fields[field] = measureLead(valuesIn(field, first), valuesIn(field, second)).F1
	}
	return paired
}
