// Package rules checks records against a task's business rules, written in CEL.
// Numbers are exact, whichever way they were written. It is pure.
package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"winnow/internal/jsonvalue"
	"winnow/internal/texts"
)

// Violation is a rule that a record breaks, or that cannot be evaluated on it.
type Violation struct {
	// Path is the record's field that the rule names, if it names exactly one.
	Path    string
	Message string
}

// Program is a compiled rule. Goroutines may share it.
type Program struct {
	message   string
	fields    []field
	readsMeta bool
	program   cel.Program
}

// Compile prepares a rule for Check. check is a CEL expression over record, document and meta,
// and message tells the model what is wrong when it is false. The error is one line.
func Compile(check, message string) (*Program, error) { return compile(check, message) }

func compile(check, message string, variables ...cel.EnvOption) (*Program, error) {
	if strings.TrimSpace(check) == "" {
		return nil, errors.New("the check is empty")
	}
	env, err := newEnv(variables...)
	if err != nil {
		return nil, fmt.Errorf("set up CEL: %w", err)
	}
	checked, issues := typeCheck(env, check)
	if issues.Err() != nil {
		return nil, compileError(issues.Errors()[0])
	}
	if !givesBool(checked) {
		return nil, errors.New("the check must give true or false, as a comparison does")
	}
	program, err := env.Program(checked, append(costOptions(env), cel.CustomDecoratorV2(exactCalls(env)))...)
	if err != nil {
		return nil, errors.New(oneLine(err.Error()))
	}
	return &Program{
		message:   cmp.Or(strings.TrimSpace(message), "This must hold: "+oneLine(check)),
		fields:    namedFields(checked.NativeRep()),
		readsMeta: reads(checked.NativeRep(), "meta"),
		program:   program,
	}, nil
}

// ReadsMeta reports whether the rule looks at a document's meta.
func (p *Program) ReadsMeta() bool { return p.readsMeta }

// SameInputs reports whether two decoded records agree on every field that the rule names.
func (p *Program) SameInputs(a, b any) bool {
	if len(p.fields) == 0 {
		return reflect.DeepEqual(a, b)
	}
	return !slices.ContainsFunc(p.fields, func(f field) bool {
		x, _ := f.find(a)
		y, _ := f.find(b)
		return !reflect.DeepEqual(x, y)
	})
}

// Check evaluates every program, and returns the violations in their order.
// The record is decoded JSON with json.Number; meta is a JSON object or empty.
func Check(programs []*Program, record any, document string, meta json.RawMessage) []Violation {
	if len(programs) == 0 {
		return nil
	}
	return evaluate(programs, record, recordVariables(record, document, meta))
}

func recordVariables(record any, document string, meta json.RawMessage) map[string]any {
	return map[string]any{
		"record":   toCEL(record),
		"document": types.String(document),
		"meta":     func() ref.Val { return decodeMeta(meta) }, // decoded only if a rule reads it
	}
}

func evaluate(programs []*Program, record any, variables map[string]any) (violations []Violation) {
	for _, p := range programs {
		result, _, err := p.program.Eval(variables)
		if result == types.True {
			continue
		}
		v := Violation{Message: p.message}
		if len(p.fields) == 1 {
			v.Path = p.fields[0].String()
		}
		if result != types.False {
			v.Message += " (The rule could not be checked: " + p.cause(record, result, err) + ".)"
		}
		violations = append(violations, v)
	}
	return violations
}

// cause says why the program gave neither true nor false. CEL's own words for a
// null are "no such overload", which tell a model nothing.
func (p *Program) cause(record any, result ref.Val, err error) string {
	if _, tooCostly := errors.AsType[interpreter.EvalCancelledError](err); tooCostly {
		return "it takes too many steps"
	}
	var causes []string
	explained := false
	for _, f := range p.fields {
		if _, missing := f.find(record); missing != "" {
			causes = append(causes, missing)
			explained = explained || err != nil && onlySaysMissing(err, f)
		}
	}
	switch {
	case err == nil && len(causes) == 0:
		return fmt.Sprintf("it gives a value of type %s, not true or false", result.Type().TypeName())
	case err != nil && !explained:
		causes = append(causes, oneLine(err.Error()))
	}
	return strings.Join(causes, "; ")
}

// onlySaysMissing reports whether err only repeats that f is null or absent.
func onlySaysMissing(err error, f field) bool {
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
		return slices.Contains(f, any(key))
	}
	return strings.Contains(err.Error(), "null") || strings.Contains(err.Error(), "no such overload")
}

func decodeMeta(meta json.RawMessage) ref.Val {
	fields, err := jsonvalue.DecodeAs[map[string]any](meta)
	if err != nil {
		return types.NewErr("meta is not a JSON object")
	}
	return toCEL(fields)
}

func toCEL(value any) ref.Val {
	switch value := value.(type) {
	case json.Number:
		return parseNumber(string(value))
	case []any:
		items := make([]ref.Val, len(value))
		for i, item := range value {
			items[i] = toCEL(item)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			members[key] = toCEL(member)
		}
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, members)
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
}

// compileError rewrites CEL's error for someone who has not read CEL's manual.
func compileError(e *cel.Error) error {
	message := strings.Replace(oneLine(e.Message), " (in container '')", "", 1)
	if name, ok := strings.CutPrefix(message, "undeclared reference to "); ok && slices.Contains(signalNames, strings.Trim(name, "'")) {
		message = name + " can be used only under `review`"
	} else if ok {
		message += "; a check can use record, document, meta and CEL's functions"
	}
	switch line, column := e.Location.Line(), e.Location.Column()+1; {
	case line > 1:
		return fmt.Errorf("%s (line %d, column %d of the check)", message, line, column)
	case line == 1:
		return fmt.Errorf("%s (column %d of the check)", message, column)
	default:
		return errors.New(message)
	}
}

// oneLine joins the lines of a text. It also shortens the text, since an error may quote the whole document.
func oneLine(text string) string {
	const most = 300
	return strings.Join(strings.Fields(texts.TruncateBytes(text, most, "…")), " ")
}
