package rules

import (
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

func newEnv(more ...cel.EnvOption) (*cel.Env, error) {
	return cel.NewEnv(append(more,
		cel.Variable("record", cel.DynType),
		cel.Variable("document", cel.StringType),
		cel.Variable("meta", cel.MapType(cel.StringType, cel.DynType)),
		cel.OptionalTypes(),
		ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Bindings(), ext.TwoVarComprehensions(),
		cel.Function("sum", cel.MemberOverload("list_sum", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum))),
		cel.Function("math.round", cel.Overload("math_round_places", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType,
			cel.BinaryBinding(func(_, _ ref.Val) ref.Val { return types.NoSuchOverloadErr() }))), // exactCalls sends numbers to round
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)...)
}

// typeCheck parses and checks source with ints and doubles as one type. CEL keeps them
// apart, and would refuse size(record.lines) * 1.5. So a check that it
// refuses for that is tried again with its numbers made dynamic.
func typeCheck(env *cel.Env, source string) (*cel.Ast, *cel.Issues) {
	check := func(dynamic bool) (*cel.Ast, *cel.Issues) {
		parsed, issues := env.Parse(source)
		if issues.Err() != nil {
			return nil, issues
		}
		keepDigits(parsed.NativeRep(), []rune(source))
		if dynamic {
			makeNumbersDynamic(parsed.NativeRep())
		}
		return env.Check(parsed)
	}
	if checked, issues := check(false); !slices.ContainsFunc(issues.Errors(), mixesNumbers) {
		return checked, issues
	}
	return check(true)
}

var doubleLiteral = regexp.MustCompile(`^(-?)\s*([\d.]+(?:[eE][+-]?\d+)?)`)

// keepDigits turns a literal that CEL's parser has rounded into double("…"), which is exact.
func keepDigits(tree *ast.AST, source []rune) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		at, placed := tree.SourceInfo().GetOffsetRange(e.ID())
		if _, isDouble := e.AsLiteral().(types.Double); !isDouble || !placed {
			return
		}
		written := doubleLiteral.FindStringSubmatch(string(source[at.Start:]))
		if written == nil {
			return
		}
		digits := written[1] + written[2]
		exact, ok := toRat(parseNumber(digits))
		if rounded, _ := toRat(e.AsLiteral()); ok && exact.Cmp(rounded) != 0 {
			id++
			e.SetKindCase(factory.NewCall(e.ID(), overloads.TypeConvertDouble, factory.NewLiteral(id, types.String(digits))))
		}
	}))
}

// mixesNumbers recognises "found no matching overload for '_*_' applied to '(int, double)'".
func mixesNumbers(e *cel.Error) bool {
	_, operands, ok := strings.Cut(e.Message, "applied to '(")
	operands = strings.TrimPrefix(operands, "bool, ") // the condition of ?:
	names := strings.FieldsFunc(operands, func(r rune) bool { return strings.ContainsRune("(), '", r) })
	return ok && !slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains([]string{"int", "uint", "double", "dyn", "list"}, name)
	})
}

// givesBool is false for a check that cannot give true or false. Arithmetic on
// a record's fields has no static type, but is known not to.
func givesBool(checked *cel.Ast) bool {
	switch checked.NativeRep().Expr().AsCall().FunctionName() {
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate, "sum":
		return false
	}
	kind := checked.OutputType().Kind()
	return kind == types.BoolKind || kind == types.DynKind
}

// makeNumbersDynamic wraps every expression that may be a typed number in dyn().
func makeNumbersDynamic(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if !isNumeric(e) {
			return
		}
		id++
		inner := factory.NewUnspecifiedExpr(id)
		inner.SetKindCase(e)
		if at, ok := tree.SourceInfo().GetOffsetRange(e.ID()); ok {
			tree.SourceInfo().SetOffsetRange(id, at)
		}
		e.SetKindCase(factory.NewCall(e.ID(), overloads.TypeConvertDyn, inner))
	}))
}

func isNumeric(e ast.Expr) bool {
	switch e.AsLiteral().(type) {
	case types.Int, types.Uint, types.Double:
		return true
	}
	switch e.AsCall().FunctionName() {
	case overloads.Size, overloads.TypeConvertInt, overloads.TypeConvertDouble, operators.Modulo,
		"indexOf", "lastIndexOf", "ceil", "floor", "round", "trunc", "sqrt":
		return true
	}
	return false
}
