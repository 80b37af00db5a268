package rules

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"winnow/internal/lists"
)

// exactCalls reroutes the calls that compute with numbers. CEL's standard
// functions cannot be redefined, but the steps of a program can be replaced.
func exactCalls(env *cel.Env) interpreter.InterpretableDecoratorV2 {
	exact := exactFunctions()
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := step.(interpreter.InterpretableCall)
		if !ok {
			return step, nil
		}
		name := call.Function()
		sorts := name == "sort" || name == "@sortByAssociatedKeys"
		if exact[name] == nil && !sorts {
			return step, nil
		}
		standard, err := standardFunction(env, name)
		if err != nil {
			return nil, err
		}
		replacement := preferExact(name, exact[name], standard)
		if sorts {
			replacement = sortExactly(standard)
		}
		return interpreter.NewCall(call.ID(), name, call.OverloadID(), call.Args(), replacement), nil
	}
}

// preferExact calls exact on numbers, and standard on anything else.
func preferExact(name string, exact exactFunction, standard functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		operands := args
		if (name == least || name == greatest) && len(args) == 1 && args[0].Type() == types.ListType {
			operands = itemsOf(args[0])
		}
		if x, ok := toRats(operands); ok {
			return exact(x)
		}
		if s, ok := args[0].(types.String); ok && name == overloads.TypeConvertDouble {
			return parseNumber(string(s))
		}
		result := standard(args...)
		if err, ok := result.(*types.Err); ok && strings.HasPrefix(err.Error(), "no such overload") {
			return typeMismatch(name, args)
		}
		return result
	}
}

// sortExactly lets CEL sort [2, 1.5], whose items it would take for two types.
// The last argument holds the keys.
func sortExactly(standard functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		keys, ok := toRats(itemsOf(args[len(args)-1]))
		if !ok {
			return standard(args...)
		}
		items := itemsOf(args[0])
		order := make([]int, len(keys))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return keys[a].Cmp(keys[b]) })
		sorted := make([]ref.Val, len(order))
		for i, from := range order {
			sorted[i] = items[from]
		}
		return types.NewRefValList(types.DefaultTypeAdapter, sorted)
	}
}

// standardFunction is CEL's own function of that name, for any of its overloads.
func standardFunction(env *cel.Env, name string) (functions.FunctionOp, error) {
	switch name { // these two are built into the interpreter
	case operators.Equals:
		return func(args ...ref.Val) ref.Val { return types.Equal(args[0], args[1]) }, nil
	case operators.NotEquals:
		return func(args ...ref.Val) ref.Val { return types.Bool(types.Equal(args[0], args[1]) != types.True) }, nil
	}
	bindings, err := env.Functions()[name].Bindings()
	if err != nil {
		return nil, fmt.Errorf("look up %s: %w", name, err)
	}
	i := slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == name })
	if i < 0 {
		return nil, fmt.Errorf("CEL has no function %s", name)
	}
	b := bindings[i]
	return func(args ...ref.Val) ref.Val {
		switch {
		case b.OperandTrait != 0 && !args[0].Type().HasTrait(b.OperandTrait):
			return types.NoSuchOverloadErr()
		case len(args) == 1 && b.Unary != nil:
			return b.Unary(args[0])
		case len(args) == 2 && b.Binary != nil:
			return b.Binary(args[0], args[1])
		case b.Function != nil:
			return b.Function(args...)
		}
		return types.NoSuchOverloadErr()
	}, nil
}

// typeMismatch is an error that names the types that a function or operator does not take.
func typeMismatch(name string, args []ref.Val) ref.Val {
	if symbol, ok := operators.FindReverse(name); ok {
		name = symbol
	}
	names := lists.Map(args, typeName)
	return types.NewErr("%s does not work on %s", name, strings.Join(names, " and "))
}

func typeName(v ref.Val) string {
	if _, ok := toRat(v); ok {
		return "a number"
	}
	if v == types.NullValue {
		return "null"
	}
	return "a " + v.Type().TypeName()
}

// itemsOf returns nil for anything but a list.
func itemsOf(v ref.Val) []ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return nil
	}
	var items []ref.Val
	for it := list.Iterator(); it.HasNext() == types.True; {
		items = append(items, it.Next())
	}
	return items
}
