package rules

import (
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A number has one CEL value, however it was written or computed: an int if it
// is whole and fits; else a double if that prints as exactly this number; else
// a fraction. So CEL's own functions work on all ordinary numbers, while the
// operators read a double as the decimal that it prints as, and never round.

// maxBits bounds a numerator or denominator, and with it the time of one step.
// The longest number that a reply may hold needs under half of it.
const maxBits = 1 << 14

// parseNumber reads decimal notation.
func parseNumber(literal string) ref.Val {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return types.Int(n)
	}
	// Look at the exponent first: 1e999999 would take long to build.
	_, power, _ := strings.Cut(strings.ToLower(literal), "e")
	if len(literal) > maxBits || len(strings.TrimLeft(power, "+-0")) > 4 {
		return types.NewErr("a number is too large")
	}
	if strings.Trim(literal, "0123456789+-.eE") == "" { // big.Rat would also take 1/2 and 0x10
		if r, ok := new(big.Rat).SetString(literal); ok {
			return fromRat(r)
		}
	}
	return types.NewErr("%q is not a number", literal)
}

func fromRat(r *big.Rat) ref.Val {
	if r.Num().BitLen() > maxBits || r.Denom().BitLen() > maxBits {
		return types.NewErr("a number is too large")
	}
	if r.IsInt() && r.Num().IsInt64() {
		return types.Int(r.Num().Int64())
	}
	nearest := fraction{r}.nearest()
	if printed, ok := toRat(nearest); ok && printed.Cmp(r) == 0 {
		return nearest
	}
	return fraction{r}
}

// toRat fails for anything but a finite number. The result must not be changed.
func toRat(v ref.Val) (*big.Rat, bool) {
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v)), true
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(v)), true
	case types.Double:
		return new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'e', -1, 64)) // it refuses Inf and NaN
	case fraction:
		return v.Rat, true
	}
	return nil, false
}

// fraction is a number that neither an int nor a double can hold, such as 1/3
// or one of 30 digits. To CEL it is a double.
type fraction struct{ *big.Rat }

// Type implements ref.Val.
func (f fraction) Type() ref.Type { return types.DoubleType }

// Value implements ref.Val, with the nearest float64.
func (f fraction) Value() any { return float64(f.nearest()) }

// ConvertToNative implements ref.Val.
func (f fraction) ConvertToNative(t reflect.Type) (any, error) {
	value, err := f.nearest().ConvertToNative(t)
	if err != nil {
		return nil, fmt.Errorf("convert a number: %w", err)
	}
	return value, nil
}

// ConvertToType implements ref.Val.
func (f fraction) ConvertToType(t ref.Type) ref.Val { return f.nearest().ConvertToType(t) }

// Equal implements ref.Val.
func (f fraction) Equal(other ref.Val) ref.Val {
	r, ok := toRat(other)
	return types.Bool(ok && f.Cmp(r) == 0)
}

// Compare implements traits.Comparer.
func (f fraction) Compare(other ref.Val) ref.Val {
	if r, ok := toRat(other); ok {
		return types.Int(f.Cmp(r))
	}
	return types.MaybeNoSuchOverloadErr(other)
}

func (f fraction) nearest() types.Double {
	nearest, _ := f.Float64()
	return types.Double(nearest)
}
