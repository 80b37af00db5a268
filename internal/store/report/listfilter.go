package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
)

// MaxSearch is the most characters that can be searched for.
const MaxSearch = 300

// ListFilter picks a list of a batch's jobs: its rejects or its records. Each part that is set narrows the list.
type ListFilter struct {
	// Records picks the records, in the order of their ids. Otherwise it is the rejects, oldest first.
	Records bool
	// Search is text to find in the id, the document, and a record's values or a reject's error.
	Search string
	// Cause applies to rejects, and RecordFilter to records.
	Cause
	RecordFilter
}

// RecordFilter narrows a list of records. Its fields are written as in lines[].qty.
type RecordFilter struct {
	// Tested is the field that must pass the Test, which may compare it with Operand.
	Tested, Test, Operand string
	// Below is a percentage. The confidence of some value of the field Scored, or of any field, must be under it.
	Below, Scored string
	// Order is empty or LeastSureFirst.
	Order string
	State string
	// By is text to find in the name of the person who corrected the record.
	By string
}

// The tests of a field. In a list, one item is enough to pass any but IsEmpty.
const (
	HasValue = "filled"
	IsEmpty  = "empty"
	Contains = "contains"
	Equals   = "equals"
)

// The states of a record. One that is judged right has a verdict on it or on a value, and none that says wrong.
const (
	StateCorrected = "corrected"
	StateHeld      = "held"
	StateRight     = "right"
	StateWrong     = "wrong"
)

// LeastSureFirst orders records by their lowest confidence. Those that have none come last.
const LeastSureFirst = "unsure"

// Validate reports a part that no list can be filtered by.
func (f ListFilter) Validate() error {
	if max(utf8.RuneCountInString(f.Search), utf8.RuneCountInString(f.Operand), utf8.RuneCountInString(f.By)) > MaxSearch {
		return fmt.Errorf("a search can have at most %d characters", MaxSearch)
	}
	if level, err := strconv.ParseFloat(f.Below, 64); f.Below != "" && (err != nil || !(0 <= level && level <= 100)) {
		return fmt.Errorf("the confidence %q is not a number from 0 to 100", f.Below)
	}
	for _, field := range []string{f.Tested, f.Scored} {
		if _, ok := jsonPath(field); !ok {
			return fmt.Errorf("%q is not the name of a field", field)
		}
	}
	switch {
	case !slices.Contains([]string{"", HasValue, IsEmpty, Contains, Equals}, f.Test):
		return fmt.Errorf("%q is not a test of a field", f.Test)
	case f.State != "" && stateConditions[f.State] == "":
		return fmt.Errorf("%q is not a state of a record", f.State)
	case f.Order != "" && f.Order != LeastSureFirst:
		return fmt.Errorf("%q is not an order of records", f.Order)
	}
	return nil
}

// IsRanked reports whether the list's order is known only once every record has been read.
func (f ListFilter) IsRanked() bool { return f.Records && f.Order == LeastSureFirst }

// IsNarrowed reports whether the list leaves out any of the batch's rejects, or of its records.
func (f ListFilter) IsNarrowed() bool {
	if f.Records {
		return f.Search+f.Tested+f.Below+f.State+f.By != ""
	}
	return f.Search != "" || f.Cause != Cause{}
}

// Selection picks for a replay the rejects that the list has.
func (f ListFilter) Selection() Selection {
	selection := f.Cause.Selection()
	selection.Search = f.Search
	return selection
}

// conditions are SQL conditions on the job j, with their arguments.
type conditions struct {
	all  []string
	args pgx.NamedArgs
}

func newConditions(batch db.BatchID) *conditions {
	return &conditions{args: pgx.NamedArgs{"batch": batch}}
}

func (c *conditions) add(condition string) { c.all = append(c.all, "("+condition+")") }

// arg returns the placeholder for a value.
func (c *conditions) arg(value any) string {
	name := "a" + strconv.Itoa(len(c.args))
	c.args[name] = value
	return "@" + name
}

func (c *conditions) String() string { return strings.Join(c.all, " AND ") }

func (f ListFilter) conditions(batch db.BatchID) *conditions {
	c := newConditions(batch)
	if !f.Records {
		c.add(`j.status = 'rejected'`)
		f.Selection().narrow(c)
		return c
	}
	c.add(`j.status = 'succeeded'`)
	if f.By != "" {
		c.add(db.IsCorrected + ` AND ` + correctedBy + ` ~ ` + c.arg(TextPattern(f.By)))
	}
	if f.Tested != "" {
		c.add(f.testCondition(c))
	}
	if level, err := strconv.ParseFloat(f.Below+"e-2", 64); err == nil {
		c.add(f.leastConfidence(c) + ` < ` + c.arg(level))
	}
	if f.Search != "" {
		// Parsing is dear, so it is left to the records whose JSON has the text, or has escapes that could hide it.
		pattern := c.arg(TextPattern(f.Search))
		c.add(isInIDOrDocument(pattern) + ` OR (j.record::text ~ ` + pattern + ` OR strpos(j.record::text, chr(92)) > 0) AND ` +
			hasValue(`'$'`, `v #>> '{}' ~ `+pattern))
	}
	if f.State != "" {
		c.add(stateConditions[f.State])
	}
	return c
}

const (
	correctedBy  = `(SELECT corrected_by FROM winnow_private.correction WHERE id = j.correction)`
	auditVerdict = `(SELECT audit_verdict FROM winnow_private.job_detail WHERE id = j.id)`
	// valuesAreRight is NULL if no value is judged.
	valuesAreRight = `(SELECT bool_and(is_right) FROM winnow_private.current_verdict WHERE job = j.id)`
	heldPaths      = `CASE WHEN EXISTS (SELECT FROM winnow_private.certificate WHERE batch = @batch) THEN winnow_private.held_paths(j.id) END`
	// isJudgedRight is NULL if nothing is judged.
	isJudgedRight = `least(` + auditVerdict + ` = 'right', ` + valuesAreRight + `)`
)

var stateConditions = map[string]string{
	StateCorrected: db.IsCorrected,
	StateHeld:      heldPaths + ` IS NOT NULL`,
	StateRight:     isJudgedRight,
	StateWrong:     `NOT ` + isJudgedRight,
}

func isInIDOrDocument(pattern string) string {
	return `j.document_id ~ ` + pattern + ` OR (SELECT text ~ ` + pattern + ` FROM winnow_private.document WHERE job = j.id)`
}

// hasValue holds if some value v, at a JSON path or inside what is there, meets a condition.
func hasValue(path, condition string) string {
	return `EXISTS (
		SELECT FROM jsonb_path_query(j.record::jsonb, (` + path + `::text || '.**')::jsonpath) v
		WHERE jsonb_typeof(v) IN ('string', 'number', 'boolean') AND v <> '""' AND ` + condition + `)`
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func (f RecordFilter) testCondition(c *conditions) string {
	steps, _ := jsonPath(f.Tested)
	path := c.arg(steps)
	switch {
	case f.Test == IsEmpty, f.Test == Equals && f.Operand == "":
		return `NOT ` + hasValue(path, `true`)
	case f.Test == HasValue, f.Operand == "":
		return hasValue(path, `true`)
	case f.Test != Equals:
		return hasValue(path, `v #>> '{}' ~ `+c.arg(TextPattern(f.Operand)))
	}
	same := `v #>> '{}' ~ ` + c.arg(`^\s*`+TextPattern(f.Operand)+`\s*$`)
	if plainNumber.MatchString(f.Operand) { // 1.5 is 1.50
		same += ` OR v = ` + c.arg(f.Operand) + `::text::jsonb`
	}
	return hasValue(path, `(`+same+`)`)
}

// leastConfidence is the lowest confidence among the job's values that count, or NULL.
func (f RecordFilter) leastConfidence(c *conditions) string {
	counts := "true"
	if f.Scored != "" {
		steps := fieldStep.ReplaceAllStringFunc(db.Text(f.Scored), func(step string) string {
			if step == "[]" {
				return `\[\d+\]`
			}
			return regexp.QuoteMeta(step)
		})
		counts = `key ~ ` + c.arg(`^`+steps+`($|[.[])`)
	}
	return `(SELECT min(value::double precision) FROM winnow_private.score s, jsonb_each(s.confidence)
		WHERE s.job = j.id AND s.round = j.round AND j.correction IS NULL AND ` + counts + `)`
}

// fieldStep matches one step of a [jsonvalue.Place]'s Field.
var fieldStep = regexp.MustCompile(`\[\]|\["(?:[^"\\]|\\.)*"\]|\.?[^.\[\]]+`)

// jsonPath translates a field for Postgres.
func jsonPath(field string) (path string, ok bool) {
	path = "$" + fieldStep.ReplaceAllStringFunc(field, func(step string) string {
		name := strings.TrimPrefix(step, ".")
		switch {
		case step == "[]":
			return "[*]"
		case step[0] == '[':
			name, _ = jsonvalue.DecodeAs[string]([]byte(step[1 : len(step)-1])) // if it is malformed, no field has it
		}
		return "." + string(jsonvalue.Quote(db.Text(name)))
	})
	return path, fieldStep.ReplaceAllString(field, "") == ""
}
