package rules

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// field is a path into the record: each step is a string key or an int index.
type field []any

func (f field) String() string {
	var path strings.Builder
	for _, step := range f {
		if key, ok := step.(string); ok {
			path.WriteString("." + key)
		} else {
			fmt.Fprintf(&path, "[%d]", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// find returns the field's value in a record. If there is none, missing says which part of the path is null or absent.
func (f field) find(record any) (value any, missing string) {
	for i, step := range f {
		var present bool
		switch step := step.(type) {
		case string:
			object, _ := record.(map[string]any)
			record, present = object[step]
		case int:
			items, _ := record.([]any)
			if present = step >= 0 && step < len(items); present {
				record = items[step]
			}
		}
		if !present {
			return nil, f[:i+1].String() + " is absent"
		}
		if record == nil {
			return nil, f[:i+1].String() + " is null"
		}
	}
	return record, ""
}

func (f field) isPrefixOf(other field) bool {
	return len(f) <= len(other) && slices.Equal(f, other[:len(f)])
}

// namedFields lists the fields that an expression names, without those that
// are only the start of another.
func namedFields(tree *ast.AST) []field {
	var fields []field
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		f, ok := fieldOf(e)
		if !ok || len(f) == 0 || slices.ContainsFunc(fields, f.isPrefixOf) {
			return
		}
		fields = append(slices.DeleteFunc(fields, func(known field) bool { return known.isPrefixOf(f) }), f)
	}))
	return fields
}

// fieldOf reads record.a.b, record["a"], record.?a and record.a[0].
func fieldOf(e ast.Expr) (field, bool) {
	switch e.Kind() {
	case ast.IdentKind:
		return nil, e.AsIdent() == "record"
	case ast.SelectKind:
		parent, ok := fieldOf(e.AsSelect().Operand())
		return append(parent, e.AsSelect().FieldName()), ok
	case ast.CallKind:
		call := e.AsCall()
		if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) {
			return nil, false
		}
		parent, ok := fieldOf(call.Args()[0])
		switch step := call.Args()[1].AsLiteral().(type) {
		case types.String:
			return append(parent, string(step)), ok
		case types.Int:
			return append(parent, int(step)), ok
		}
	}
	return nil, false
}
