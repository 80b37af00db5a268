package rules

import (
	"math"
	"math/big"
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// exactFunction computes a function whose arguments are all numbers.
type exactFunction func(x []*big.Rat) ref.Val

// exactFunctions replace CEL's functions of these names for numbers.
func exactFunctions() map[string]exactFunction {
	return map[string]exactFunction{
		operators.Add:      binary((*big.Rat).Add),
		operators.Subtract: binary((*big.Rat).Sub),
		operators.Multiply: binary((*big.Rat).Mul),
		operators.Divide:   dividing(binary((*big.Rat).Quo)),
		operators.Modulo:   dividing(binary(remainder)),
		operators.Negate:   unary((*big.Rat).Neg),

		operators.Equals:        comparing(0),
		operators.NotEquals:     comparing(-1, 1),
		operators.Less:          comparing(-1),
		operators.LessEquals:    comparing(-1, 0),
		operators.Greater:       comparing(1),
		operators.GreaterEquals: comparing(0, 1),

		overloads.TypeConvertInt:    unary(truncate),
		overloads.TypeConvertDouble: unary((*big.Rat).Set),
		overloads.TypeConvertString: decimalString,

		"math.abs":      unary((*big.Rat).Abs),
		"math.trunc":    unary(truncate),
		"math.floor":    unary(floor),
		"math.ceil":     unary(func(z, x *big.Rat) *big.Rat { return z.Neg(floor(z, z.Neg(x))) }),
		"math.round":    round,
		"math.sqrt":     func(x []*big.Rat) ref.Val { return types.Double(math.Sqrt(float64(fraction{x[0]}.nearest()))) },
		"math.sign":     func(x []*big.Rat) ref.Val { return types.Int(x[0].Sign()) },
		"math.isNaN":    func([]*big.Rat) ref.Val { return types.False },
		"math.isInf":    func([]*big.Rat) ref.Val { return types.False },
		"math.isFinite": func([]*big.Rat) ref.Val { return types.True },

		least:    func(x []*big.Rat) ref.Val { return fromRat(slices.MinFunc(x, (*big.Rat).Cmp)) },
		greatest: func(x []*big.Rat) ref.Val { return fromRat(slices.MaxFunc(x, (*big.Rat).Cmp)) },
	}
}

// The functions that the macros math.least and math.greatest expand to.
const (
	least    = "math.@min"
	greatest = "math.@max"
)

func unary(op func(z, x *big.Rat) *big.Rat) exactFunction {
	return func(x []*big.Rat) ref.Val { return fromRat(op(new(big.Rat), x[0])) }
}

func binary(op func(z, x, y *big.Rat) *big.Rat) exactFunction {
	return func(x []*big.Rat) ref.Val { return fromRat(op(new(big.Rat), x[0], x[1])) }
}

func dividing(divide exactFunction) exactFunction {
	return func(x []*big.Rat) ref.Val {
		if x[1].Sign() == 0 {
			return types.NewErr("division by zero")
		}
		return divide(x)
	}
}

// comparing returns a function that is true when big.Rat.Cmp gives one of orders.
func comparing(orders ...int) exactFunction {
	return func(x []*big.Rat) ref.Val { return types.Bool(slices.Contains(orders, x[0].Cmp(x[1]))) }
}

func truncate(z, x *big.Rat) *big.Rat { return z.SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }
func floor(z, x *big.Rat) *big.Rat    { return z.SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

// remainder has the sign of x, as CEL's has.
func remainder(z, x, y *big.Rat) *big.Rat {
	return z.Sub(x, z.Mul(y, truncate(z, z.Quo(x, y))))
}

// round rounds to a whole number, or to x[1] decimal places. Halves are rounded away from zero.
func round(x []*big.Rat) ref.Val {
	const maxPlaces = 100
	places := 0
	if len(x) > 1 {
		n, ok := fromRat(x[1]).(types.Int)
		if !ok || n < 0 || n > maxPlaces {
			return types.NewErr("math.round takes from 0 to %d places", maxPlaces)
		}
		places = int(n)
	}
	return parseNumber(x[0].FloatString(places))
}

func decimalString(x []*big.Rat) ref.Val {
	const repeatingPlaces = 20 // for a number such as 1/3
	places, finite := x[0].FloatPrec()
	if !finite {
		places = repeatingPlaces
	}
	return types.String(x[0].FloatString(places))
}

// sum adds up a list of numbers, which CEL has no way to do.
func sum(list ref.Val) ref.Val {
	total := ref.Val(types.IntZero)
	for _, item := range itemsOf(list) {
		x, ok := toRats([]ref.Val{total, item})
		if !ok {
			return types.NewErr("sum() cannot add %s", typeName(item))
		}
		if total = binary((*big.Rat).Add)(x); types.IsError(total) {
			break
		}
	}
	return total
}

// toRats succeeds when there are values and all are numbers.
func toRats(values []ref.Val) ([]*big.Rat, bool) {
	rats := make([]*big.Rat, len(values))
	for i, v := range values {
		var ok bool
		if rats[i], ok = toRat(v); !ok {
			return nil, false
		}
	}
	return rats, len(rats) > 0
}
